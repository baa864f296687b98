! A task takes a string of fixed length along, beside an allocatable.
program task_firstprivate_string
  implicit none
  character(4) :: tag, seen(3)
  integer, allocatable :: numbers(:)
  integer :: i
  tag = 'abc'
  numbers = [1, 2, 3]
  !$omp parallel num_threads(2)
  !$omp single
  do i = 1, 3
    !$omp task firstprivate(tag, numbers)
    tag(numbers(i):numbers(i)) = '*'
    seen(i) = tag
    !$omp end task
  end do
  !$omp end single
  !$omp end parallel
  if (tag /= 'abc' .or. any(seen /= ['*bc', 'a*c', 'ab*'])) stop 1
  deallocate (numbers)
end program

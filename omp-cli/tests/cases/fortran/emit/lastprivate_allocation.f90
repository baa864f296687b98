! Every thread makes its copy of a lastprivate allocatable before any copies its own out.
program lastprivate_allocation
  use omp_lib
  implicit none
  type :: bag
    integer, allocatable :: items(:)
  end type
  type(bag) :: b
  real(8) :: start
  integer :: i

  !$omp parallel num_threads(2) private(start)
  start = omp_get_wtime()
  do while (omp_get_thread_num() == 0 .and. omp_get_wtime() < start + 0.05d0)
  end do
  !$omp do schedule(static) lastprivate(b)
  do i = 1, 2
    if (allocated(b%items)) error stop 1
    b%items = [i]
  end do
  !$omp end parallel
  if (any(b%items /= 2)) error stop 2
end program

! An atomic read of an array pointer never sees half of another thread's write.
program atomic_pointer_association
  use omp_lib
  implicit none
  integer, target :: short(2) = 2, long(5) = 5
  integer, pointer :: current(:), seen(:)
  integer :: round, team

  current => short
  team = 0
  !$omp parallel num_threads(2) private(seen) reduction(+:team)
  team = team + 1
  do round = 1, 20000
    if (omp_get_thread_num() == 0) then
      !$omp atomic write
      current => short
    else
      !$omp atomic write
      current => long
    end if
    !$omp atomic read
    seen => current
    if (size(seen) /= seen(1)) error stop 1
  end do
  !$omp end parallel
  if (team /= 2) error stop 2
end program

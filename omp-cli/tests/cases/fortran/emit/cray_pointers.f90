! flags: -O2 -fcray-pointer
! A Cray pointee follows its pointer, whether that is shared or private.
program cray_pointers
  use omp_lib
  implicit none
  integer :: pool(2, 0:2), row(2), first
  pointer (at, row), (origin, first)

  pool = 0
  !$omp parallel num_threads(3) private(at)
  at = loc(pool(1, omp_get_thread_num()))
  row = omp_get_thread_num() + 1
  !$omp barrier
  !$omp single
  origin = loc(pool(2, 2))
  first = first + 10
  !$omp end single
  !$omp end parallel
  if (any(pool /= reshape([1, 1, 2, 2, 3, 13], [2, 3]))) error stop 1
end program

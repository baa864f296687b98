! Variables hide the intrinsic functions that lowered code needs, here and in a module.
module clutter
  integer :: mod = 1, merge = 2, allocated = 3
end module

program hidden_intrinsics
  use clutter
  implicit none
  integer :: int, min, max, loc, huge, ubound, lbound, bins(3), i, j
  integer, allocatable :: len(:)

  int = 6; min = 2; max = 0; huge = 1; ubound = 0; lbound = 0; bins = 0
  allocate (len(2:int), source=0)
  !$omp parallel do num_threads(min) collapse(2) private(loc) reduction(ior:huge) reduction(+:len, max)
  do j = 1, 3
    do i = min, int
      loc = j + ubound + lbound
      !$omp atomic
      bins(loc) = bins(loc) + 1
      huge = ior(huge, i)
      len(i) = len(i) + 1
      max = max + 1
    end do
  end do
  if (any(bins /= 5) .or. huge /= 7 .or. any(len /= 3) .or. max /= 15 .or. loc_free() /= 2) error stop 1
contains
  integer function loc_free()
    loc_free = 0
    !$omp parallel num_threads(2) reduction(+:loc_free)
    loc_free = 1
    !$omp end parallel
  end function
end program

! Every element of a striped reduction is combined once, however short its last dimension.
program large_array_reductions
  implicit none
  integer :: grid(-4:5000, 3)
  real(8), allocatable :: bins(:)

  grid = 1
  allocate (bins(2:10008), source=0d0)
  !$omp parallel num_threads(3) reduction(+:grid, bins)
  grid = grid + 1
  bins = bins + 2
  !$omp end parallel
  if (any(grid /= 4) .or. any(bins /= 6)) error stop
end program

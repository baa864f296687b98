! A norm and a scaling in every round of one long region.
program power_iteration
  implicit none
  integer, parameter :: n = 200
  real(8) :: x(n), norm, scale
  integer :: i, round
  x = 1; norm = 0
  !$omp parallel
  do round = 1, 200000
    !$omp do reduction(+:norm)
    do i = 1, n
      x(i) = x(i) * i
      norm = norm + x(i)**2
    end do
    !$omp single
    scale = 1 / sqrt(norm)
    norm = 0
    !$omp end single
    !$omp do
    do i = 1, n
      x(i) = max(x(i) * scale, 1d-100)
    end do
  end do
  !$omp end parallel
  if (abs(x(n) - 1) > 1d-6) error stop
end program

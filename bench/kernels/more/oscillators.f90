! Many time steps on a few oscillators: two short parallel loops a step.
program oscillators
  implicit none
  integer, parameter :: n = 300, steps = 200000
  real(8) :: x(n), v(n), dt
  integer :: i, step
  x = 1; v = 0; dt = 1d-5
  do step = 1, steps
    !$omp parallel do
    do i = 1, n
      v(i) = v(i) - dt * x(i)
    end do
    !$omp parallel do
    do i = 1, n
      x(i) = x(i) + dt * v(i)
    end do
  end do
  if (abs(x(n) - cos(dt * steps)) > 1d-4) error stop
end program

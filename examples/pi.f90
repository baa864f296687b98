! Integrates 4 / (1 + x^2) over [0, 1].
program pi
  use omp_lib
  implicit none
  integer, parameter :: steps = 50000000
  integer :: i, threads
  real(8) :: x, total

  total = 0
  threads = 1
  !$omp parallel do private(x) reduction(+:total) reduction(max:threads)
  do i = 1, steps
    x = (i - 0.5d0) / steps
    total = total + 4 / (1 + x * x)
    if (i == 1) threads = omp_get_num_threads()
  end do
  print '(a, f11.9, a, i0, a)', 'pi = ', total / steps, ' on ', threads, ' threads'
end program pi

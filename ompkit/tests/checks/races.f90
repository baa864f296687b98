subroutine legacy(a, b, n)
  real :: a(100), b(100)
  !$omp parallel do
  do i = 2, n
    a(i) = a(i) + weight(i)
    b(i) = b(i - 1) * weight(i) ! expect: loop-carried-dependence
  end do
  !$omp parallel
  !$omp workshare
  a = 0 ! expect: nowait-race
  !$omp end workshare nowait
  !$omp single
  total = sum(a)
  !$omp end single
  !$omp end parallel
end subroutine

! An internal procedure gives its interface to a shared procedure pointer; a typed intrinsic stays intrinsic.
program internal_interfaces
  implicit none
  double precision dsqrt
  procedure(total), pointer :: chosen
  integer :: n, bias

  chosen => twice
  bias = 1
  n = 0
  !$omp parallel num_threads(2) reduction(+:n)
  n = chosen([1, 2]) + total([3]) + nint(dsqrt(4d0))
  !$omp end parallel
  if (n /= 24) error stop 1
  !$omp single
  n = nint(dsqrt(9d0))
  !$omp end single
  if (n /= 3) error stop 2
contains
  integer function total(a)
    integer, intent(in) :: a(:)
    total = sum(a) + bias
  end function
  integer function twice(a)
    integer, intent(in) :: a(:)
    twice = 2 * sum(a)
  end function
end program

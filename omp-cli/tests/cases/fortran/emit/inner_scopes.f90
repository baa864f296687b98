! A region in an internal procedure takes like-named entities from its own scope, its host and modules.
module one
  integer :: x = 1, y = 2
  integer, parameter :: sp = kind(1.0)
end module
module two
  integer :: z = 30, w = 40
end module

program inner_scopes
  use one
  implicit double precision (d)
  integer :: z, v
  parameter (n = 4)
  dimension d(n)
  common /blk/ c1, c2(2)
  intrinsic dsqrt
  z = 3; v = 5; d = 4; c2 = 1
  call inner(7)
contains
  subroutine inner(x)
    use two
    implicit integer (a-c)
    integer, intent(in) :: x
    integer, parameter :: n = 2
    interface operator(.plus.)
      integer function plus(i, j)
        integer, intent(in) :: i, j
      end function
    end interface
    real(sp) :: v(n)
    square(k) = k * k + x
    a = 0
    v = 1.5_sp
    !$omp parallel num_threads(2) reduction(+:a) private(y)
    y = 1000
    a = (x .plus. z) + outer() + size(d) + nint(sum(v)) + nint(square(2)) + nint(c2(1)) + nint(apply(dsqrt))
    !$omp task shared(a)
    a = a + y
    !$omp end task
    !$omp taskwait
    !$omp end parallel
    if (a /= 2 * (37 + 11 + 4 + 3 + 11 + 1 + 2 + 1000)) error stop 1
  end subroutine
  integer function outer()
    outer = x + y + z + v
  end function
  double precision function apply(df)
    apply = df(d(n))
  end function
end program

integer function plus(i, j)
  integer, intent(in) :: i, j
  plus = i + j
end function

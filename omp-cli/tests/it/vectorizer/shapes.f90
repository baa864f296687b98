! Loops of shapes that the generator does not make. Every sum is exact.
module m
  integer, parameter :: dp=kind(1d0)
  type t
    real(dp), allocatable :: v(:)
    real :: w
  end type
contains
  elemental real(dp) function f(a)
    !$omp declare simd(f)
    real(dp), intent(in) :: a
    real(dp) :: b
    b = 2.0_dp*a**2
    if (a < 0) b = -b + 1.5d0
    f = b
  end function
  pure real(dp) function pm(a)
    real(dp), intent(in) :: a(:)
    integer :: i
    pm = 0
    !$omp simd reduction(+:pm)
    do i = 1, size(a)
      if (a(i) > 0) pm = pm + a(i)
    end do
  end function
  subroutine o(a, s, w, l)
    real :: a(:,:), s
    real, optional :: w
    logical :: l(:)
    integer :: i, j
    !$omp simd reduction(+:s) collapse(2)
    do j = 1, size(a,2)
    do i = 1, size(a,1)
      if (present(w)) then
          s = s + w*a(i,j)
      else
          s = s + merge(a(i,j), 0., l(i))
      end if
    end do
    end do
    !$omp simd reduction(+:s)
    do 10 i = 1, size(a,1)
      if (l(i) .and. a(i,1) > 2) s = s + 1
10 continue
  end subroutine
end module
program p
  use m
  type(t) :: x
  real :: a(37,3), s, tiny(3)
  real(dp) :: d, mx
  complex :: z
  logical :: l(37)
  integer :: i, n
  n = 37 + command_argument_count()
  x%v = [(mod(i,7)-3, i=1,n)]; a = reshape([(i,i=1,111)],[37,3]); l = x%v > 0; tiny = 1
  d = 0; s = 0; mx = 0; z = 0
  !$omp parallel do simd reduction(+:d) reduction(max:mx)
  do i = 1, n
    d = d + f(x%v(i))
    mx = max(mx, abs(x%v(i)), 1d0)
  end do
  call o(a(1:37:2,:), s, l=l)
  call o(a, s, 2., l)
  !$omp simd reduction(+:s)
  do i = 1, n - 34
    s = s + tiny(i)
  end do
  !$omp simd reduction(+:s,z)
  do i = n, 1, -1
    z = z + cmplx(i, 1)
    s = s + a(i,2)
  end do
  !$omp simd reduction(+:s)
  outer: do i = 1, n
    if (a(i,1) < 5) cycle outer
    s = s + sqrt(a(i,1)**2)
  end do outer
  print '(f12.2)', d, mx, s, pm(x%v), z
end

! Internal procedures keep their saved variables and their own regions when a region calls them.
recursive subroutine halve(a)
  implicit none
  integer, intent(inout) :: a(:)
  if (size(a) == 1) then
    a = a + 1
    return
  end if
  !$omp task shared(a)
  call halve(a(:size(a) / 2))
  !$omp end task
  call halve(a(size(a) / 2 + 1:))
  !$omp taskwait
end subroutine

program cloned_procedures
  interface
    recursive subroutine halve(a)
      integer, intent(inout) :: a(:)
    end subroutine
  end interface
  integer :: a(14), n, k

  n = 3
  k = 100
  a = 0
  if (next() /= 11) error stop 1
  !$omp parallel num_threads(3)
  !$omp critical
  a(1) = a(1) + next()
  !$omp end critical
  !$omp barrier
  !$omp single
  a(2) = fib(10)
  call halve(a(3::2))
  !$omp end single
  !$omp end parallel
  if (a(1) /= 39 .or. next() /= 15 .or. a(2) /= 55 * 3) error stop 2
  if (any(a(3::2) /= 1) .or. any(a(4::2) /= 0)) error stop 3
contains
  integer function next()
    integer :: calls = 0, table(2)
    data table /10, 20/
    calls = calls + 1
    next = table(1) + calls
  end function

  recursive integer function fib(k) result(f)
    integer, intent(in) :: k
    if (k < 2) then
      f = k * n
      return
    end if
    !$omp task shared(left)
    left = fib(k - 1)
    !$omp end task
    !$omp task shared(mright)
    mright = fib(k - 2)
    !$omp end task
    !$omp taskwait
    f = left + mright
  end function
end program

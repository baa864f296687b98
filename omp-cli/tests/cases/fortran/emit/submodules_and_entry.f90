! Regions in separate module procedures, after ENTRY, and in a main program with no PROGRAM statement.
module api
  implicit none
  integer, private :: base = 10, mine = 1
  !$omp threadprivate(mine)
  type :: box
    integer :: n = 0
  end type
  interface
    module subroutine fill(a, b)
      integer, intent(out) :: a(0:)
      type(box), intent(inout) :: b
    end subroutine
    module function total(a) result(t)
      integer, intent(in) :: a(:)
      integer :: t
    end function
  end interface
end module

submodule (api) body
  use omp_lib
  integer :: extra = 100
  !$omp threadprivate(extra)
contains
  module procedure fill
    integer :: big(40000)
    big = 1
    !$omp parallel num_threads(size(a)) firstprivate(b)
    mine = mine + omp_get_thread_num(); b%n = b%n + big(7); extra = extra + mine
    !$omp barrier
    a(omp_get_thread_num()) = base + b%n + extra
    !$omp end parallel
  end procedure
  module function total(a) result(t)
    integer, intent(in) :: a(:)
    integer :: t, i
    t = 0
    !$omp parallel do reduction(+:t)
    do i = 1, size(a); t = t + a(i); end do
  end function
end submodule

function first(x, n)
  dimension x(n)
  character(len=3) :: tag
  first = 0
  !$omp parallel do reduction(+:first)
  do 10 i = 1, n
10 first = first + x(i)
  go to 99
  entry other(tag)
  other = 0
  !$omp parallel num_threads(2)
  !$omp atomic
  other = other + len_trim(tag)
  !$omp end parallel
99 end

!$omp parallel num_threads(2) reduction(+:k)
k = 1
!$omp end parallel
call check
contains
subroutine check
  use api
  integer :: a(3)
  type(box) :: b
  call fill(a, b)
  if (any(a /= [112, 113, 114]) .or. total(a) /= 339) error stop 1
  if (nint(first([1.0, 2.0], 2)) /= 3 .or. nint(other('ab ')) /= 4) error stop 2
end subroutine
end

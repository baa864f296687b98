! Types and constants of a procedure mean the same in its regions, for SELECT TYPE and SEQUENCE too.
module base
  implicit none
  integer, parameter :: wide = kind(1d0)
  type :: root
    integer :: id = 1
  end type
  type, private :: secret
    integer :: n = 5
  end type
contains
  subroutine in_module(total)
    use iso_fortran_env, only: int16
    use omp_lib
    integer, intent(out) :: total
    real(wide), parameter :: half = 0.5_wide, weights(2) = [half, 3 * half]
    enum, bind(c)
      enumerator :: red = 2, green
    end enum
    type, extends(root) :: leaf
      integer(int16) :: small(green) = 2_int16
      real(wide) :: weight = weights(2)
      type(secret) :: inner
      type(leaf), pointer :: next => null()
    end type
    class(root), allocatable :: item
    type(leaf) :: mine

    allocate (leaf :: item)
    total = 0
    !$omp parallel num_threads(3) private(mine) reduction(+:total)
    select type (item)
    type is (leaf)
      total = sum(item%small) + int(2 * mine%weight) + mine%root%id + mine%inner%n + omp_get_thread_num()
    end select
    !$omp end parallel
  end subroutine
end module

subroutine shift(p)
  type point
    sequence
    integer :: x, y
  end type
  type(point) :: p
  !$omp atomic
  p%x = p%x + 2
end subroutine

program local_types_and_constants
  use base
  implicit none
  interface
    subroutine shift(p)
      type point
        sequence
        integer :: x, y
      end type
      type(point) :: p
    end subroutine
  end interface
  type point
    sequence
    integer :: x, y
  end type
  type :: first
    integer :: point = 3
  end type
  type, extends(first) :: second
    character(len=2) :: tag = 'ab'
  end type
  character(len=*), parameter :: word = 'four'
  integer :: k
  integer, parameter :: squares(3) = [(k * k, k = 1, 3)]
  type(point) :: p
  type(second) :: s
  integer :: total

  call in_module(total)
  if (total /= 48) error stop 1
  p = point(0, 2)
  total = 0
  !$omp parallel num_threads(3) firstprivate(s) reduction(+:total)
  call shift(p)
  s%first = first(len(word) + squares(3))
  block
    type :: inner
      integer :: n
    end type
    type(inner) :: v
    v = inner(s%point)
    !$omp task shared(total) firstprivate(v, p)
    total = v%n + p%y
    !$omp end task
    !$omp taskwait
  end block
  !$omp end parallel
  if (p%x /= 6 .or. total /= 45 .or. s%point /= 3) error stop 2
end program

! Tasks outlive the calls that describe their arrays, strings and polymorphic objects.
module jobs
  implicit none
  type :: shape
    integer :: n = 1
  end type
  type, extends(shape) :: box
    integer, allocatable :: sides(:)
  end type
  abstract interface
    integer function unary(i)
      integer, intent(in) :: i
    end function
  end interface
contains
  subroutine spawn(gate, out, name, text, item, copy, f, extra, missing)
    integer, target :: gate, out(0:)
    character(len=*), target :: name
    character(len=*) :: text(:)
    class(shape), target :: item
    class(shape) :: copy
    procedure(unary) :: f
    integer, optional :: extra(:), missing
    character(len=:), allocatable :: word
    procedure(unary), pointer :: g
    integer :: automatic(2:size(out))
    type(box) :: scratch

    word = 'seven'
    automatic = 3
    g => f
    allocate (scratch%sides(4))
    scratch%n = 9
    !$omp task depend(in: gate) shared(out, name, item) private(scratch) &
    !$omp firstprivate(text, copy, word, g, automatic, extra, missing)
    out(0) = len(name) + 10 * len(text) + 100 * len(word) + 1000 * index(text(2), 'e')
    name = 'done'
    select type (item)
    type is (box)
      out(1) = sum(item%sides)
    end select
    select type (copy)
    type is (box)
      out(2) = sum(copy%sides)
    end select
    out(3) = f(1) + g(2) + sum(automatic) + lbound(automatic, 1)
    if (present(extra) .and. .not. present(missing)) out(4) = sum(extra)
    out(5) = size(scratch%sides) + 10 * scratch%n
    !$omp end task
    word = ''
    automatic = 0
    nullify (g)
  end subroutine

  integer function twice(i)
    integer, intent(in) :: i
    twice = 2 * i
  end function
end module

program task_descriptors
  use jobs
  implicit none
  integer, target :: gate, out(12), go
  character(len=6), target :: name
  type(box), target :: item, copy
  integer :: seen

  out = 0
  go = 0
  item%sides = [1, 2]
  copy%sides = [3, 4]
  !$omp parallel num_threads(2)
  !$omp single
  !$omp task depend(out: gate) private(seen)
  do
    !$omp atomic read
    seen = go
    if (seen == 1) exit
  end do
  !$omp end task
  call spawn(gate, out(::2), name, ['abc', 'def'], item, copy, twice, [5, 6])
  copy%sides = 0
  item%sides = 10
  !$omp atomic write
  go = 1
  !$omp end single
  !$omp end parallel
  if (any(out(::2) /= [2536, 20, 7, 23, 11, 14]) .or. name /= 'done') error stop 1
end program

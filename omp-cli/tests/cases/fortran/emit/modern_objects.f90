! Associate names, finalizers, type-bound assignment, a bare SAVE and a host whose name starts like a type.
module objects
  implicit none
  integer :: finalized = 0
  type :: guard
    integer :: id = 0
  contains
    final :: release
  end type
  type :: holder
    private
    integer, public :: size = 4
    real, allocatable :: data(:)
    character(len=:), allocatable, public :: name
  contains
    procedure :: fill, total
  end type
contains
  subroutine release(self)
    type(guard), intent(inout) :: self
    !$omp atomic
    finalized = finalized + self%id
  end subroutine

  subroutine fill(self)
    class(holder), intent(inout) :: self
    integer :: i
    allocate (self%data(0:self%size - 1))
    self%name = 'abc'
    associate (d => self%data, n => self%size - 1, name => self%name)
      !$omp parallel do num_threads(2)
      do i = 0, n
        d(i) = i + len(name)
      end do
    end associate
  end subroutine

  integer function total(self)
    class(holder), intent(in) :: self
    total = nint(sum(self%data))
  end function

  integer function real_count(a)
    integer, intent(in) :: a(:)
    integer :: copy(size(a)), calls
    data calls /0/
    save
    copy = a
    !$omp parallel num_threads(2)
    !$omp atomic
    calls = calls + sum(copy)
    !$omp end parallel
    real_count = calls
  end function
end module

program modern_objects
  use objects
  implicit none
  type(holder) :: h, scratch
  type(guard) :: g
  class(*), allocatable :: anything(:)
  integer :: n

  call h%fill()
  allocate (anything, source=[1, 2])
  n = 0
  !$omp parallel num_threads(3) private(g, scratch) firstprivate(h, anything) reduction(+:n)
  g%id = 1
  scratch = h
  n = scratch%total()
  select type (anything)
  type is (integer)
    anything = anything + 1
    !$omp task shared(n)
    n = n + sum(anything)
    !$omp end task
    !$omp taskwait
  end select
  !$omp end parallel
  if (n /= 69 .or. finalized /= 3) error stop 1
  if (real_count([1, 2]) /= 6) error stop 2
  if (real_count([1]) /= 8) error stop 3
end program

! Regions take polymorphic objects, private components, mappers, named constants and procedure pointers.
module shapes
  implicit none
  type :: grid
    real, allocatable :: u(:, :)
    character(:), allocatable :: name
  contains
    procedure :: step
  end type
  type :: vector
    integer :: n
    real, pointer :: data(:)
  end type
  !$omp declare mapper(vector :: v) map(v, v%data(1:v%n))
  type :: opaque
    private
    real, allocatable :: secret(:)
  end type
contains
  subroutine step(self)
    class(grid), intent(inout) :: self
    integer :: j
    !$omp target teams distribute parallel do
    do j = 1, 3
      self%u(:, j) = len(self%name)
    end do
    associate (row => self%u(1, :))
      !$omp target
      row = 0
      !$omp end target
    end associate
  end subroutine

  real function two()
    !$omp declare target
    two = 2
  end function
end module

program objects_constants_and_procedures
  use omp_lib
  use shapes
  implicit none
  real, parameter :: weights(2) = [1, 3]
  type(omp_alloctrait), parameter :: traits(1) = [omp_alloctrait(omp_atk_alignment, 64)]
  integer(omp_allocator_handle_kind) :: aligned
  procedure(two), pointer :: factor
  type(grid) :: g
  type(vector) :: vectors(2)
  type(opaque) :: handle
  real, target :: storage(2, 2)
  integer :: i

  g%name = 'ab'
  allocate (g%u(2, 3))
  call g%step()
  if (any(g%u(1, :) /= 0) .or. any(g%u(2, :) /= 2)) error stop 1

  storage = 1
  vectors = [vector(2, storage(:, 1)), vector(1, storage(:, 2))]
  factor => two
  aligned = omp_null_allocator
  i = -1
  !$omp target map(to: weights, handle) uses_allocators(traits(traits): aligned)
  if (aligned == omp_null_allocator) error stop 2
  do i = 1, 2
    vectors(i)%data(1) = weights(i) * factor()
  end do
  !$omp end target
  if (any(storage(1, :) /= [2, 6]) .or. i /= -1) error stop 3
end program

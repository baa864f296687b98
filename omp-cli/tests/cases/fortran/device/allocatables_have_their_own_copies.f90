! Allocatables, pointers and strided dummies keep their bounds on the device, and move only as their maps say.
program allocatables_have_their_own_copies
  use omp_lib
  implicit none
  integer, allocatable :: input(:, :), scalar
  integer, target :: storage(6)
  integer, pointer :: view(:)
  logical :: on_host

  allocate (input(-1:1, 2), source=3)
  allocate (scalar, source=1)
  storage = 0
  view(0:) => storage(2:4)
  !$omp target map(to: input) map(from: on_host)
  on_host = omp_is_initial_device()
  view(0) = input(-1, 2) + lbound(input, 1)
  scalar = scalar + size(view)
  input = 0
  !$omp end target
  if (on_host .or. any(input /= 3) .or. scalar /= 4 .or. any(storage /= [0, 2, 0, 0, 0, 0])) error stop 1

  call increment(storage(6:1:-2))
  if (any(storage /= [0, 3, 0, 1, 0, 1])) error stop 2
contains
  subroutine increment(values, absent)
    integer :: values(:)
    integer, optional :: absent(2)
    !$omp target
    if (.not. present(absent)) values = values + 1
    !$omp end target
  end subroutine
end program

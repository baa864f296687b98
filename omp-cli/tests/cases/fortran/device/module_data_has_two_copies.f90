! Declare target variables, allocatable ones too, have device copies that procedures reach.
module model
  implicit none
  integer :: steps = 5
  real, allocatable :: field(:)
  real :: undeclared(2) = 1
  !$omp declare target(steps, field)
contains
  subroutine advance()
    !$omp declare target
    if (.not. allocated(field)) return
    steps = steps + 1
    field(lbound(field, 1)) = steps
  end subroutine
end module

program module_data_has_two_copies
  use model
  implicit none

  steps = 100
  allocate (field(0:2), source=0.0)
  !$omp target enter data map(to: field)
  !$omp target map(to: undeclared)
  call advance()
  field(1) = steps + undeclared(1)
  undeclared = 0
  !$omp end target
  if (steps /= 100 .or. any(field /= 0) .or. any(undeclared /= 1)) error stop 1

  !$omp target update from(steps, field)
  if (steps /= 6 .or. any(field /= [6, 7, 0])) error stop 2
  call advance()
  if (steps /= 7 .or. field(0) /= 7) error stop 3
end program

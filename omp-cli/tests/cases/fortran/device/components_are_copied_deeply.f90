! Allocatable components go with their parent at any depth, and a pointer component is attached when it is mapped.
program components_are_copied_deeply
  implicit none
  type :: row
    integer, allocatable :: cells(:)
  end type
  type :: table
    integer :: count
    type(row), allocatable :: rows(:)
    real, pointer :: weights(:) => null()
  end type
  type(table) :: t
  integer :: total

  allocate (t%rows(3))
  t%rows(1)%cells = [1, 2]
  t%rows(3)%cells = [3, 4, 5]
  t%count = 1
  !$omp target enter data map(to: t)
  t%rows(3)%cells = 0
  allocate (t%weights(2:3), source=2.0)
  !$omp target enter data map(to: t%weights)
  t%weights = 0

  !$omp target map(from: total)
  total = sum(t%rows(1)%cells) + sum(t%rows(3)%cells) * int(t%weights(3)) + lbound(t%weights, 1)
  t%rows(1)%cells(2) = 20
  t%count = 2
  !$omp end target
  if (total /= 29 .or. t%rows(1)%cells(2) /= 2) error stop 1

  !$omp target exit data map(release: t%weights)
  !$omp target exit data map(from: t)
  if (t%count /= 2 .or. t%rows(1)%cells(2) /= 20 .or. t%rows(3)%cells(1) /= 3 .or. t%weights(2) /= 0) error stop 2
  deallocate (t%weights, t%rows)
end program

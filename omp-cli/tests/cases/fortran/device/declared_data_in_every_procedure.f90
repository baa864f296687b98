! Host procedures still allocate declare target data, and pure, internal and threaded ones find the device's copy.
module mesh
  implicit none
  type :: settings
    real :: scale = 2
  end type
  type(settings) :: options
  real, allocatable :: volumes(:)
  integer :: cells, calls
  common /counters/ calls
  !$omp declare target(options, volumes, cells, /counters/)
contains
  subroutine create(count)
    integer, intent(in) :: count
    cells = count
    allocate (volumes(1))
    call regrow()
  end subroutine

  subroutine regrow()
    volumes = spread(1.0, 1, cells)
  end subroutine

  elemental real function scaled(cell)
    integer, intent(in) :: cell
    !$omp declare target
    scaled = options%scale * volumes(cell)
  end function

  subroutine grow()
    integer :: cell
    integer, save :: rounds = 10
    !$omp declare target
    rounds = rounds + 1
    !$omp parallel do
    do cell = 1, cells
      volumes(cell) = scaled(cell)
    end do
    call count_call()
10  format(i0)
  contains
    subroutine count_call()
      !$omp declare target
      calls = rounds
    end subroutine
  end subroutine
end module

program declared_data_in_every_procedure
  use mesh
  implicit none

  call create(3)
  if (size(volumes) /= 3) error stop 1
  !$omp target update to(cells)
  !$omp target enter data map(to: volumes)
  options%scale = 5
  call grow()
  !$omp target
  call grow()
  !$omp end target
  if (any(volumes /= 5)) error stop 2
  calls = 0
  !$omp target update from(volumes, /counters/)
  if (any(volumes /= 2) .or. calls /= 11) error stop 3
end program

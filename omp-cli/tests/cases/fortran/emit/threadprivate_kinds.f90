! Threadprivate structures, strings, pointers and module common blocks, also in declarations.
module state
  implicit none
  private
  public :: rows, config, label, cursor, shared_count, table, width, settings
  type :: settings
    integer :: depth = 2
    integer, allocatable :: list(:)
  end type
  integer :: rows = 1, hidden = 7, shared_count
  type(settings), save :: config
  character(len=4) :: label = 'none'
  integer, pointer :: cursor => null()
  real, allocatable, target :: table(:, :)
  common /counts/ shared_count
  !$omp threadprivate(rows, hidden, config, label, cursor, table, /counts/)
contains
  pure integer function width()
    real :: work(rows, config%depth + hidden)
    width = size(work)
  end function
end module

program threadprivate_kinds
  use omp_lib
  use state
  implicit none
  integer :: got(0:2)
  integer, save :: own(2)
  data own /4, 5/
  !$omp threadprivate(own)

  config%list = [1, 2]
  label = 'main'
  !$omp parallel num_threads(3) copyin(config)
  rows = omp_get_thread_num() + 1
  shared_count = 10 * rows
  own(1) = own(1) + rows
  allocate (table(rows, 2))
  allocate (cursor, source=rows)
  config%list = config%list * rows
  !$omp barrier
  got(rows - 1) = width() + sum(config%list) + shared_count + sum(own) + cursor + columns() + index(label, 'a')
  deallocate (table, cursor)
  !$omp end parallel
  if (any(got /= [37, 61, 87])) error stop 1
contains
  integer function columns()
    integer :: work(size(table))
    columns = size(work)
  end function
end program

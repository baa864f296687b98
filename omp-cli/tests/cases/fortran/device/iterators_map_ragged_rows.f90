! Iterators map and move only the rows that they select, with steps of either sign and with empty ranges.
program iterators_map_ragged_rows
  implicit none
  type :: row
    integer, pointer :: cells(:)
  end type
  type(row) :: rows(2, 3)
  integer :: i, j, none

  none = 0
  do j = 1, 3
    do i = 1, 2
      allocate (rows(i, j)%cells(i + j), source=0)
    end do
  end do
  !$omp target enter data map(iterator(i = 1:2, j = 3:1:-2), to: rows(i, j)%cells) map(to: rows) &
  !$omp map(iterator(i = 1:none), present, to: rows(i, 2)%cells)
  !$omp target
  do i = 1, 2
    rows(i, 1)%cells = i
    rows(i, 3)%cells = 10 * i
  end do
  !$omp end target
  if (rows(1, 1)%cells(1) /= 0) error stop 1

  !$omp target update from(iterator(integer :: k = 2:4:2): rows(2, 3)%cells(k))
  if (any(rows(2, 3)%cells /= [0, 20, 0, 20, 0])) error stop 2
  !$omp target exit data map(release: rows) map(iterator(i = 1:2), from: rows(i, 1)%cells) &
  !$omp map(iterator(i = 1:2), delete: rows(i, 3)%cells)
  if (any(rows(2, 1)%cells /= 2) .or. any(rows(1, 3)%cells /= 0)) error stop 3
  do j = 1, 3
    deallocate (rows(1, j)%cells, rows(2, j)%cells)
  end do
end program

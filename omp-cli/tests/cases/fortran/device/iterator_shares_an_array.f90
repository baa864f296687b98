! The instances of a map list item may not lie in one array.
subroutine send(rows)
  type :: row
    integer, allocatable :: cells(:)
  end type
  integer :: rows(4)
  type(row) :: table(4)
  !$omp target enter data map(iterator(i = 1:4), to: table(i)%cells) map(iterator(i = 1:1), to: rows(i))



  !$omp target enter data map(iterator(i = 4:1:-3), to: table(1)%cells(i)) ! error here
end subroutine

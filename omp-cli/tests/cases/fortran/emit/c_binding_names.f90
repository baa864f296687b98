! The names of iso_c_binding may reach a procedure through the user's modules, and a block may start with an element.
module handles
  use iso_c_binding
  integer :: unused, level = 3
  !$omp threadprivate(level)
end module

program c_binding_names
  use handles
  use omp_lib
  implicit none
  type(c_ptr) :: place
  type(c_funptr) :: action
  integer(c_int), target :: cells(4)
  integer(c_int), pointer :: view(:)
  integer :: i, owner(4)

  place = c_loc(cells)
  action = c_null_funptr
  !$omp parallel do private(view) firstprivate(action) num_threads(2)
  do i = 1, 4
    owner(i) = omp_get_thread_num()
    if (c_associated(action)) cycle
    call c_f_pointer(place, view, [4])
    view(i) = level
  end do
  if (any(cells /= 3) .or. any(owner /= [0, 0, 1, 1])) error stop 1
end program

module iso_c_binding
integer, parameter :: c_signed_char = 1, c_short = 2, c_int = 4, c_long = 8, c_long_long = 8, c_size_t = 8, &
  c_int8_t = 1, c_int16_t = 2, c_int32_t = 4, c_int64_t = 8, c_int128_t = 16, c_int_least8_t = 1, &
  c_int_least16_t = 2, c_int_least32_t = 4, c_int_least64_t = 8, c_int_least128_t = 16, c_int_fast8_t = 1, &
  c_int_fast16_t, c_int_fast32_t, c_int_fast64_t = 8, c_int_fast128_t = 16, c_intmax_t, c_intptr_t = 8, &
  c_ptrdiff_t = 8, c_float = 4, c_double = 8, c_long_double, c_float128 = 16, c_float_complex = 4, &
  c_double_complex = 8, c_long_double_complex, c_float128_complex = 16, c_bool = 1, c_char = 1
character, parameter :: c_null_char, c_alert, c_backspace, c_form_feed, c_new_line, c_carriage_return, &
  c_horizontal_tab, c_vertical_tab
type c_ptr; end type
type c_funptr; end type
type(c_ptr), parameter :: c_null_ptr
type(c_funptr), parameter :: c_null_funptr
type(c_ptr), external :: c_loc
type(c_funptr), external :: c_funloc
integer(8), intrinsic :: c_sizeof
logical, intrinsic :: c_associated
external f_c_string
interface
  subroutine c_f_pointer(cptr, fptr, shape, lower); intent(in) cptr, shape, lower; intent(out) fptr; end
  subroutine c_f_procpointer(cptr, fptr); intent(in) cptr; intent(out) fptr; end
end interface
end

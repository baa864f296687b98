module ieee_exceptions
type ieee_flag_type; end type
type ieee_status_type; end type
type ieee_modes_type; end type
type(ieee_flag_type), parameter :: ieee_invalid, ieee_overflow, ieee_divide_by_zero, ieee_underflow, ieee_inexact, &
  ieee_usual(3), ieee_all(5)
external ieee_get_flag, ieee_set_flag, ieee_get_halting_mode, ieee_set_halting_mode, ieee_get_status, &
  ieee_set_status, ieee_get_modes, ieee_set_modes
intrinsic ieee_support_flag, ieee_support_halting
end

module ieee_arithmetic
use, intrinsic :: ieee_exceptions
type ieee_class_type; end type
type ieee_round_type; end type
type(ieee_class_type), parameter :: ieee_signaling_nan, ieee_quiet_nan, ieee_negative_inf, ieee_negative_normal, &
  ieee_negative_denormal, ieee_negative_subnormal, ieee_negative_zero, ieee_positive_zero, ieee_positive_denormal, &
  ieee_positive_subnormal, ieee_positive_normal, ieee_positive_inf, ieee_other_value
type(ieee_round_type), parameter :: ieee_nearest, ieee_to_zero, ieee_up, ieee_down, ieee_away, ieee_other
external ieee_get_rounding_mode, ieee_set_rounding_mode, ieee_get_underflow_mode, ieee_set_underflow_mode
intrinsic ieee_class, ieee_copy_sign, ieee_fma, ieee_int, ieee_is_finite, ieee_is_nan, ieee_is_negative, &
  ieee_is_normal, ieee_logb, ieee_max, ieee_max_mag, ieee_max_num, ieee_max_num_mag, ieee_min, ieee_min_mag, &
  ieee_min_num, ieee_min_num_mag, ieee_next_after, ieee_next_down, ieee_next_up, ieee_quiet_eq, ieee_quiet_ge, &
  ieee_quiet_gt, ieee_quiet_le, ieee_quiet_lt, ieee_quiet_ne, ieee_real, ieee_rem, ieee_rint, ieee_scalb, &
  ieee_selected_real_kind, ieee_signaling_eq, ieee_signaling_ge, ieee_signaling_gt, ieee_signaling_le, &
  ieee_signaling_lt, ieee_signaling_ne, ieee_signbit, ieee_support_datatype, ieee_support_denormal, &
  ieee_support_divide, ieee_support_inf, ieee_support_io, ieee_support_nan, ieee_support_rounding, &
  ieee_support_sqrt, ieee_support_standard, ieee_support_subnormal, ieee_support_underflow_control, ieee_unordered, &
  ieee_value
end

module ieee_features
type ieee_features_type; end type
type(ieee_features_type), parameter :: ieee_datatype, ieee_denormal, ieee_divide, ieee_halting, ieee_inexact_flag, &
  ieee_inf, ieee_invalid_flag, ieee_nan, ieee_rounding, ieee_sqrt, ieee_subnormal, ieee_underflow_flag
end

module iso_fortran_env
integer, parameter :: int8 = 1, int16 = 2, int32 = 4, int64 = 8, real16, real32 = 4, real64 = 8, real128 = 16, &
  logical8 = 1, logical16 = 2, logical32 = 4, logical64 = 8, input_unit = 5, output_unit = 6, error_unit = 0, &
  iostat_end = -1, iostat_eor = -2, iostat_inquire_internal_unit, character_storage_size = 8, file_storage_size = 8, &
  numeric_storage_size = storage_size(0), atomic_int_kind, atomic_logical_kind, stat_locked, stat_locked_other_image, &
  stat_stopped_image, stat_failed_image, stat_unlocked, stat_unlocked_failed_image, current_team, initial_team, &
  parent_team, character_kinds(*), integer_kinds(*), logical_kinds(*), real_kinds(*)
type lock_type; end type
type event_type; end type
type team_type; end type
character(:), intrinsic :: compiler_options, compiler_version
end

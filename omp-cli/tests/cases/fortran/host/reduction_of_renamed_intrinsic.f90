! A reduction follows what its name means in the scope, even when that is another intrinsic's name.
module intrinsics
  intrinsic :: max
end module

program reduction_of_renamed_intrinsic
  use omp_lib
  use intrinsics, min => max
  integer :: highest
  highest = -1
  !$omp parallel num_threads(3) reduction(min:highest)
  highest = min(highest, omp_get_thread_num())
  !$omp end parallel
  if (highest /= 2) error stop
end program

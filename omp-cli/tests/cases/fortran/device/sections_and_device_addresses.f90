! An update moves a strided section, and use_device_addr exposes the device's storage.
program sections_and_device_addresses
  use, intrinsic :: iso_c_binding
  use omp_lib
  implicit none
  integer, target :: grid(4, 3), copy(2)
  type(c_ptr) :: address
  integer :: device

  grid = 0
  device = omp_get_default_device()
  !$omp target data map(alloc: grid)
  !$omp target
  grid = 1
  !$omp end target
  !$omp target update from(grid(2:4:2, 2:))
  if (sum(grid) /= 4 .or. grid(2, 2) /= 1 .or. grid(4, 3) /= 1) error stop 1

  !$omp target data use_device_addr(grid)
  address = c_loc(grid)
  !$omp target has_device_addr(grid)
  grid(2, 1) = 9
  !$omp end target
  !$omp end target data
  if (omp_target_memcpy(c_loc(copy), address, 2 * c_sizeof(device), 0_c_size_t, 0_c_size_t, &
                        omp_get_initial_device(), device) /= 0) error stop 2
  !$omp end target data
  if (any(copy /= [1, 9]) .or. grid(2, 1) /= 0) error stop 3
end program

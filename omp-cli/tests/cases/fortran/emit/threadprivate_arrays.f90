! A region and the procedures that are inlined into it see each other's writes to threadprivate arrays.
module buffers
  implicit none
  real(8) :: work(4) = 0, scale = 1
  !$omp threadprivate(work, scale)
contains
  subroutine bump(k)
    integer, intent(in) :: k
    work(1) = work(1) + scale
    if (k > 2) return
    work(2) = work(1)
  end subroutine

  subroutine spread_over(values, extra)
    real(8), intent(in) :: values(:)
    real(8), intent(in), optional :: extra
    integer :: i
    do i = 1, size(values)
      work(i) = values(i) * scale
      call bump(3)
      if (.not. present(extra)) return
    end do
  end subroutine
end module

program threadprivate_arrays
  use omp_lib
  use buffers
  implicit none
  integer :: k, got(0:2)

  !$omp parallel num_threads(3)
  scale = omp_get_thread_num() + 1
  do k = 1, 4
    work(1) = 2 * work(1)
    call bump(k)
    work(3) = work(3) + work(1) + work(2)
  end do
  call spread_over([1d0, 2d0], 0d0)
  got(omp_get_thread_num()) = nint(sum(work))
  !$omp end parallel
  if (any(got /= [41, 82, 123])) error stop 1
end program

module physics
  implicit none
  real :: column(50), table(50, 100), budget
  integer :: slot
  !$omp threadprivate(slot)
interface mix
    module procedure radiate, convect
  end interface
contains
  subroutine radiate(j)
    integer, intent(in) :: j
    integer :: k
    do k = 1, 50
      table(k, j) = k
    end do
    slot = j
  end subroutine

  subroutine convect(t)
    real :: t(:)
    column = t
    t = column * 2
  end subroutine

  subroutine account(x, verbose)
    real, intent(in) :: x
    logical, intent(in) :: verbose
    if (verbose) budget = x
  end subroutine
end module

subroutine legacy(x)
  common /scratch/ w
  w = x
  x = w * w
end subroutine

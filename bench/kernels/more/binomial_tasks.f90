! Two tasks for each entry of Pascal's triangle, with no cut-off written by hand.
module pascal
  implicit none
contains
  recursive subroutine choose(n, k, ways)
    integer, intent(in) :: n, k
    integer, intent(out) :: ways
    integer :: with, without
    ways = 1
    if (k == 0 .or. k == n) return
    !$omp task shared(with)
    call choose(n - 1, k - 1, with)
    !$omp end task
    !$omp task shared(without)
    call choose(n - 1, k, without)
    !$omp end task
    !$omp taskwait
    ways = with + without
  end subroutine
end module

use pascal
integer :: ways
!$omp parallel
!$omp single
call choose(24, 12, ways)
!$omp end single
!$omp end parallel
if (ways /= 2704156) error stop
end

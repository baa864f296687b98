! Inlined tasks get their own copies, and stolen chunks cover the loop. runtimes: gomp kmp
module trees
  implicit none
contains
  recursive integer function leaves(depth, path) result(total)
    integer, intent(in) :: depth, path(2)
    integer :: own(2), left, right
    own = path + [1, 0]
    total = own(2)
    if (depth <= 0) return
    !$omp task shared(left) firstprivate(own)
    left = leaves(depth - 1, own)
    own = -1
    !$omp end task
    !$omp task shared(right) firstprivate(own)
    right = leaves(depth - 2, own)
    !$omp end task
    !$omp taskwait
    if (any(own /= path + [1, 0])) error stop 1
    total = left + right
  end function
end module

use trees
integer :: found, i
integer(8) :: total
total = 0
!$omp parallel num_threads(3)
!$omp single
found = leaves(22, [0, 1])
!$omp end single
!$omp do schedule(dynamic) reduction(+:total)
do i = 1, 100000
  total = total + i
end do
!$omp end parallel
if (found /= 46368 .or. total /= 5000050000_8) error stop 2
end

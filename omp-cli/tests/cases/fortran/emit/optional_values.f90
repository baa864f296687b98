! Optional dummies stay absent when they are values, private or explicit in shape, and in nested regions.
module options
  implicit none
contains
  integer function probe(n, scale, list, total)
    integer, intent(in) :: n
    integer, optional, value :: scale
    integer, optional :: list(n), total
    probe = 0
    !$omp parallel num_threads(2) firstprivate(list) reduction(+:probe, total)
    !$omp single
    if (present(scale)) scale = scale + 1
    !$omp end single
    if (present(total)) total = 1
    !$omp task shared(probe)
    if (present(list)) probe = probe + sum(list)
    if (present(scale)) probe = probe + 100 * scale
    !$omp end task
    !$omp taskwait
    !$omp end parallel
    if (present(scale)) probe = probe + 1000 * scale
  end function
end module

program optional_values
  use options
  implicit none
  integer :: total = 5
  if (probe(2) /= 0) error stop 1
  if (probe(2, list=[1, 2], total=total) /= 6 .or. total /= 7) error stop 2
  if (probe(2, scale=1) /= 2400) error stop 3
end program

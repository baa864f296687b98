! Prefix sums, the last assignment, and a product that follows the iteration. runtimes: gomp kmp
program scan_conditional_and_induction
  use omp_lib
  implicit none
  integer :: i, total, prefix(37), found, team, power, powers(20)

  total = 0
  !$omp parallel do num_threads(4) reduction(inscan, +:total)
  do i = 1, 37
    total = total + i
    !$omp scan inclusive(total)
    prefix(i) = total
  end do
  if (any(prefix /= [(i * (i + 1) / 2, i = 1, 37)])) error stop 1

  found = -1
  team = 0
  !$omp parallel do num_threads(3) schedule(static, 1) lastprivate(conditional: found) reduction(max:team)
  do i = 0, 29
    team = omp_get_num_threads()
    if (i == 3 .or. i == 12) found = 5
    if (i == 10) found = 7
  end do
  if (team /= 3 .or. found /= 5) error stop 2

  power = 3
  !$omp parallel do num_threads(4) schedule(dynamic) induction(step(2), *: power)
  do i = 1, 20
    powers(i) = power
    power = power * 2
  end do
  if (any(powers /= [(3 * 2**(i - 1), i = 1, 20)])) error stop 3
end program

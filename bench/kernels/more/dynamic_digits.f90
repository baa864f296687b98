! A dynamic schedule over iterations that take a few nanoseconds.
program dynamic_digits
  implicit none
  integer :: i, total
  total = 0
  !$omp parallel do schedule(dynamic) reduction(+:total)
  do i = 1, 10000000
    total = total + mod(i, 10)
  end do
  if (total /= 45000000) error stop
end program

subroutine step(t, n)
  use physics
  implicit none
  integer :: n, j, k
  real :: t(50, n), work(50), bias, last
  !$omp parallel do
  do j = 1, n
    call mix(j)
    call account(t(1, j), j == 1)
    call mix(t(:, j)) ! expect: race-in-callee
    call legacy(t(1, j)) ! expect: race-in-callee
    do k = 1, 50
      work(k) = t(k, j) ! expect: missing-private
    end do
    t(1, j) = sum(work)
  end do
  !$omp parallel do private(bias, last)
  do j = 2, n
    t(:, j) = t(:, j - 1) ! expect: loop-carried-dependence
    last = bias ! expect: uninitialized-private
    call note() ! expect: data-race
  end do
  ! $omp parallel do ! expect: misspelt-sentinel
  do j = 1, n
    t(1, j) = last ! expect: lost-private-value
  end do
contains
  subroutine note()
    bias = 1
  end subroutine
end subroutine

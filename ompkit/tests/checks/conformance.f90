subroutine crossed(n)
  !$omp parallel
  if (n > 0) then
    !$omp end parallel ! expect: unmatched-end
  end if
  !$omp single
  !$omp critical
  !$omp end single
  !$omp end critical ! expect: unmatched-end
  !$omp end do ! expect: unmatched-end
end subroutine

subroutine optional_ends(a, n, v)
  real :: a(n)
  !$omp parallel
  !$omp do
  do 10 i = 1, n
10 a(i) = 0
  !$omp do
  do i = 1, n
  end do
  !$omp end do nowait
  !$omp masked
  block
  end block
  !$omp end parallel
  !$omp atomic capture
  v = a(1)
  a(1) = max(2.0, a(1), 3.0)
  !$omp end atomic
  !$omp atomic
  v = v + 1 - n
  !$omp atomic
  v = v * 2 + n ! expect: atomic-form
end subroutine

subroutine jumps(a, n)
  real :: a(n, n)
  !$omp do collapse(2)
  outer: do j = 1, n
    do i = 1, n
      if (a(i, j) > 0) cycle
      if (a(i, j) < 0) cycle outer ! expect: illegal-branch
      read (*, *, err=20) a(i, j) ! expect: illegal-branch
    end do
  end do outer
20 continue
end subroutine

subroutine operands(n, flag)
  integer, intent(in) :: n
  logical :: flag
  common /c/ x, y
  !$omp threadprivate(x) ! expect: threadprivate-use
  !$omp parallel if(n) reduction(+: n) reduction(max: flag) ! expect: invalid-operand invalid-list-item undeclared-operation
  !$omp end parallel
end subroutine

subroutine names(a)
  dimension max(2)
  common /t/ b
  associate (c => a)
    !$omp parallel private(c) reduction(max: m) ! expect: invalid-list-item undeclared-operation
    !$omp atomic capture
    a = a + 1; b = a
    !$omp end parallel
  end associate
contains
  subroutine inner
    !$omp parallel shared(/t/) ! expect: invalid-list-item
    !$omp single copyprivate(k) ! expect: invalid-operand outer-sharing
    !$omp end single nowait
    !$omp end parallel
  end subroutine
end subroutine

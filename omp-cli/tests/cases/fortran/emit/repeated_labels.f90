! Labels, construct names and formats survive when a statement is emitted more than once.
program repeated_labels
  implicit none
  integer :: i, j, n, hits(10)
  character(len=4) :: text

  hits = 0
  do n = 1, 2
    !$omp metadirective when(user={condition(n > 1)}: parallel do private(text) num_threads(2)) otherwise(simd private(text))
    rows: do i = 1, 10
      inner: do j = 1, 3
        if (j == 2) cycle inner
        if (i == 5) cycle rows
        if (j == 3) go to 7
        hits(i) = hits(i) + 1
7     end do inner
    end do rows
  end do
  !$omp parallel num_threads(2) private(text)
  !$omp do
  !$omp unroll partial(2)
  do 20 i = 1, 9
    write (text, 30) i
    if (text == '0003') go to 20
    hits(i) = hits(i) + 10
30  format (i4.4)
20 continue
  !$omp end parallel
  if (any(hits /= [12, 12, 2, 12, 10, 12, 12, 12, 12, 2])) error stop 1
end program

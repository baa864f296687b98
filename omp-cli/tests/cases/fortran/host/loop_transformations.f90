! Each transformation visits the iterations in its own order. runtimes: gomp kmp serial
program loop_transformations
  implicit none
  character(20) :: trail
  integer :: i, j, n

  n = 6
  trail = ''
  !$omp reverse
  do i = 1, n, 2
    call visit(i)
  end do
  call expect('531')
  !$omp interchange
  do i = 0, 1
    do j = 0, 2
      call visit(3 * i + j)
    end do
  end do
  call expect('031425')
  !$omp stripe sizes(3)
  do i = 0, n
    call visit(i)
  end do
  call expect('0361425')
  !$omp fuse
  do i = 0, 2
    call visit(i)
  end do
  do j = 9, 5, -1
    call visit(j)
  end do
  !$omp end fuse
  call expect('09182765')
  !$omp split counts(2, omp_fill, 2) apply(split: reverse, nothing, reverse)
  do i = 0, n
    call visit(i)
  end do
  call expect('1023465')
  !$omp tile sizes(3) apply(intratile: reverse)
  do i = 0, n
    call visit(i)
  end do
  call expect('2105436')
  !$omp reverse
  !$omp unroll partial(3)
  do i = 0, n
    call visit(i)
  end do
  call expect('6345012')
contains
  subroutine visit(value)
    integer, intent(in) :: value
    trail = trim(trail) // achar(48 + value)
  end subroutine

  subroutine expect(expected)
    character(*), intent(in) :: expected
    if (trail /= expected) error stop expected
    trail = ''
  end subroutine
end program

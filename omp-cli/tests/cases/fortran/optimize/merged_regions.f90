! Merged and hoisted regions keep their own copies, and the code between them runs once. runtimes: gomp kmp
program merged_regions
  use omp_lib
  implicit none
  integer :: a(60), b(60), step, steps, rounds, i, j, team, shift

  a = 0; steps = 10; rounds = 0; team = 0
  do step = 1, steps
    shift = step
    !$omp parallel do num_threads(3)
    do i = 1, 60
      b(i) = a(mod(i, 60) + 1) + shift
    end do
    !$omp parallel do num_threads(3) reduction(max:team)
    do i = 1, 60
      team = omp_get_num_threads()
      do j = 1, 2
        a(i) = b(i)
      end do
    end do
    rounds = rounds + 1
  end do
  if (step /= 11 .or. rounds /= 10 .or. team /= 3 .or. any(a /= 55)) error stop
end program

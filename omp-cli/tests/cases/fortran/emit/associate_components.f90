! An associate name for a component of an array shares its storage with the array, in regions and in tasks.
program associate_components
  use omp_lib
  implicit none
  type :: particle
    real(8) :: mass
    integer :: charge
  end type
  type(particle) :: beam(0:5)
  integer :: first, seen(3)

  beam = particle(1, 0)
  first = 1
  associate (charges => beam(first:3)%charge)
    first = 0
    !$omp parallel num_threads(3)
    charges(omp_get_thread_num() + 1) = 5
    !$omp barrier
    seen(omp_get_thread_num() + 1) = sum(beam%charge)
    !$omp barrier
    !$omp single
    beam(2)%charge = 7
    !$omp task
    charges(3) = charges(2) + 1
    !$omp end task
    !$omp end single
    !$omp end parallel
  end associate
  if (any(seen /= 15) .or. any(beam%charge /= [0, 5, 7, 8, 0, 0])) error stop 1
end program

subroutine scratch(n, total)
  real, allocatable :: work(:), kept(:)
  allocate (work(n), kept(n))
  !$omp target map(alloc: work, kept)
  work = 1
  kept = 2 ! expect: lost-device-write
  !$omp end target
  total = sum(kept)
  deallocate (work, kept)
end subroutine

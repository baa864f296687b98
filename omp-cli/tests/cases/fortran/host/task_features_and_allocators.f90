! Events, depend objects, task graphs and allocators. runtimes: gomp kmp
program task_features_and_allocators
  use omp_lib
  implicit none
  integer :: x, seen, fulfilled, chain(0:8), i, team
  integer(omp_event_handle_kind) :: event
  integer(omp_depend_kind) :: object

  x = 0; fulfilled = 0; chain = 1
  !$omp depobj(object) depend(inout: x)
  !$omp parallel num_threads(3)
  !$omp single
  team = omp_get_num_threads()
  !$omp task detach(event) depend(depobj: object)
  x = 1
  !$omp end task
  !$omp task depend(in: x)
  seen = x + fulfilled
  !$omp end task
  fulfilled = 10
  !$omp flush
  call omp_fulfill_event(event)
  !$omp taskyield
  !$omp taskwait
  !$omp taskgraph
  !$omp task shared(x)
  x = 2
  !$omp end task
  !$omp end taskgraph
  if (x /= 2) error stop 1
  !$omp taskloop grainsize(1)
  do i = 1, 8
    !$omp task_iteration depend(out: chain(i)) depend(in: chain(i - 1))
    chain(i) = 2 * chain(i - 1)
  end do
  !$omp end single
  !$omp end parallel
  !$omp depobj(object) destroy
  if (team /= 3 .or. seen /= 11 .or. chain(8) /= 256) error stop 2
  call aligned()
contains
  subroutine aligned()
    real :: cells(10)
    !$omp allocate(cells) align(1024)
    real, allocatable :: heap(:)
    cells = 1
    if (mod(loc(cells), 1024_8) /= 0) error stop 3
    !$omp allocators allocate(omp_default_mem_alloc: heap)
    allocate (heap(3))
    heap = cells(:3)
    if (sum(heap) /= 3) error stop 4
  end subroutine
end program

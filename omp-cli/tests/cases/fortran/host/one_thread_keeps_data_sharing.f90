! Even on one thread, each construct gives its variables the copies that its clauses ask for. runtimes: gomp kmp serial
module helpers
  implicit none
  !$omp requires atomic_default_mem_order(acq_rel)
  !$omp assumes absent(target)
  !$omp declare reduction(twice : integer : omp_out = omp_out + 2 * omp_in)
  !$omp declare induction(shift : (integer, integer)) inductor(omp_var = ishft(omp_var, omp_step)) &
  !$omp collector(omp_step * omp_idx)
  integer :: own = 4
  !$omp threadprivate(own)
contains
  integer function dispatched()
    dispatched = 2
  end function

  integer function plain()
    !$omp declare variant(dispatched) match(construct = {dispatch})
    plain = 1
  end function

  integer function square(x)
    integer, value :: x
    !$omp declare simd
    square = x * x
  end function
end module

program one_thread_keeps_data_sharing
  use omp_lib
  use helpers
  implicit none
  integer :: x, total, last, prefix(4), bit, i
  integer(omp_depend_kind) :: object

  x = 1; total = 0; last = 0; bit = 1
  !$omp parallel num_threads(1) firstprivate(x) copyin(own)
  if (omp_get_level() /= 1 .or. x /= 1 .or. own /= 4) error stop 1
  x = 2
  !$omp do private(x) reduction(twice:total) ordered schedule(dynamic) induction(step(1), shift: bit)
  do i = 1, 4
    x = bit
    !$omp ordered
    total = total + x
    !$omp end ordered
  end do
  !$omp sections private(x) lastprivate(last)
  x = 10
  !$omp section
  last = 5
  !$omp end sections
  !$omp single
  if (x /= 2) error stop 2
  !$omp end single copyprivate(x)
  !$omp scope private(x)
  x = 11
  !$omp end scope
  !$omp master
  !$omp critical
  total = total + 1
  !$omp end critical
  !$omp end master
  !$omp masked filter(1)
  total = -1
  !$omp end masked
  !$omp barrier
  !$omp flush
  !$omp atomic
  total = total + x
  !$omp workshare
  prefix = 0
  !$omp end workshare
  !$omp cancel parallel if(.false.)
  !$omp cancellation point parallel
  !$omp end parallel
  if (x /= 1 .or. total /= 33 .or. last /= 5) error stop 3

  !$omp depobj(object) depend(inout: last)
  !$omp taskgroup task_reduction(+:total)
  !$omp task firstprivate(x) in_reduction(+:total) depend(depobj: object)
  x = x + 1
  total = total + x
  !$omp end task
  !$omp taskyield
  !$omp taskwait
  !$omp end taskgroup
  !$omp depobj(object) destroy
  !$omp taskgraph
  !$omp taskloop firstprivate(x) num_tasks(2)
  do i = 1, 2
    !$omp task_iteration affinity(x)
    if (x /= 1) error stop 4
    x = 2
  end do
  !$omp end taskgraph
  !$omp teams distribute num_teams(1) reduction(+:total) private(x)
  do i = 1, 3
    x = 1
    total = total + x
  end do
  !$omp teams workdistribute num_teams(1)
  prefix = prefix + 1
  !$omp end teams workdistribute
  !$omp loop bind(thread) private(x)
  do i = 1, 3
    x = i
  end do
  if (x /= 1 .or. total /= 38 .or. any(prefix /= 1)) error stop 5

  total = 0
  !$omp simd reduction(inscan, +:total)
  do i = 1, 4
    prefix(i) = total
    !$omp scan exclusive(total)
    total = total + square(i - 1)
  end do
  !$omp begin metadirective when(user = {condition(total == 14)}: parallel num_threads(1) private(x))
  x = 12
  !$omp end metadirective
  !$omp assume holds(x == 1)
  !$omp dispatch
  last = plain()
  !$omp end assume
  !$omp nothing
  if (prefix(4) /= 5 .or. x /= 1 .or. last /= 2) then
    !$omp error at(execution) message('wrong result')
  end if
end program

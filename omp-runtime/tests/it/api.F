! The kinds and entry points of omp_lib and omp_lib.h agree with the linked runtime.
      program api
#ifdef MODULE
      use omp_lib
      implicit none
#else
      implicit none
      include 'omp_lib.h'
#endif
      integer(omp_nest_lock_kind) :: locks(2)
      integer(omp_sched_kind) :: kind
      integer(omp_allocator_handle_kind) :: allocator
      type(omp_alloctrait) :: traits(1)
      integer :: chunk
      character(8) :: text

      locks(2) = 7
      call omp_init_nest_lock_with_hint(locks(1), omp_sync_hint_none)
      call omp_set_nest_lock(locks(1))
      if (omp_test_nest_lock(locks(1)) /= 2) error stop 1
      if (locks(2) /= 7) error stop 2

      chunk = -1
      call omp_set_schedule(omp_sched_guided, 5)
      call omp_get_schedule(kind, chunk)
      if (kind /= omp_sched_guided .or. chunk /= 5) error stop 3

      traits(1) = omp_alloctrait(omp_atk_alignment, 64)
      allocator = omp_init_allocator(omp_default_mem_space, 1, traits)
      call omp_set_default_allocator(allocator)
      if (allocator == omp_null_allocator) error stop 4
      if (omp_get_default_allocator() /= allocator) error stop 5

      call omp_set_dynamic(.false.)
      if (omp_in_explicit_task()) error stop 6
      if (omp_get_team_size(0) /= 1) error stop 7
      if (omp_capture_affinity(text, '<%0.3n>') /= 5) error stop 8
      if (text /= '<000>') error stop 9
      end

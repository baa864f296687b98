/* The sizes, constants and entry points of omp.h agree with the linked runtime. */
#include <assert.h>
#include <omp.h>
#include <string.h>

int main(void)
{
    struct { omp_nest_lock_t lock; int after; } guarded;
    omp_alloctrait_t trait = {omp_atk_alignment, 512};
    omp_allocator_handle_t allocator = omp_init_allocator(omp_default_mem_space, 1, &trait);
    void *block = omp_alloc(10, allocator);
    omp_sched_t kind;
    char text[8];
    int chunk;

    assert(block && (omp_uintptr_t)block % 512 == 0);
    omp_free(block, allocator);

    guarded.after = 7;
    omp_init_nest_lock_with_hint(&guarded.lock, omp_sync_hint_contended);
    omp_set_nest_lock(&guarded.lock);
    assert(omp_test_nest_lock(&guarded.lock) == 2 && guarded.after == 7);

    omp_set_schedule(omp_sched_guided, 5);
    omp_get_schedule(&kind, &chunk);
    assert(kind == omp_sched_guided && chunk == 5);

    assert(omp_capture_affinity(text, sizeof text, "<%0.3n>") == 5 && strcmp(text, "<000>") == 0);
    assert(!omp_in_explicit_task() && !omp_is_free_agent());
    return 0;
}

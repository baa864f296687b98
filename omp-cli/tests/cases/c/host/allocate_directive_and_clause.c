// Allocators give variables their alignment, and get the memory back on every way out. runtimes: gomp kmp serial
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

static omp_allocator_handle_t pool;

static long fill(int early)
{
    int cells[100] = {7};
#pragma omp allocate(cells) allocator(pool)
    CHECK((uintptr_t)cells % 512 == 0 && sizeof cells == 100 * sizeof(int));
    if (early)
        return cells[0] + 1;
    cells[1] = 2;
    return cells[0] + cells[1];
}

int main(void)
{
    omp_alloctrait_t traits[] = {{omp_atk_alignment, 512}, {omp_atk_pool_size, 1 << 14}, {omp_atk_fallback, omp_atv_abort_fb}};
    pool = omp_init_allocator(omp_default_mem_space, 3, traits);
    for (int round = 0; round < 200; round++)
        CHECK(fill(round % 2) == 9 - round % 2);

    int seed = 5, good = 1;
#pragma omp parallel num_threads(3) firstprivate(seed) allocate(allocator(pool), align(1024): seed) reduction(&&: good)
    good = seed == 5 && (uintptr_t)&seed % 1024 == 0;
    CHECK(good);
    omp_destroy_allocator(pool);
    return 0;
}

// Each team has its own groupprivate variable, and uses_allocators makes an allocator for the region.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

static int team_total;
#pragma omp groupprivate(team_total)

static void add(int amount)
{
#pragma omp atomic
    team_total += amount;
}

int main(void)
{
    int *where[2] = {0, 0}, totals[2] = {0, 0}, aligned = 0;
#pragma omp target teams num_teams(2)
    {
        team_total = 0;
#pragma omp parallel for
        for (int k = 0; k < 4; k++)
            add(omp_get_team_num() + 1);
        totals[omp_get_team_num()] = team_total;
        where[omp_get_team_num()] = &team_total;
    }
    assert(totals[0] == 4 && totals[1] == 8 && where[0] != where[1]);

    const omp_alloctrait_t traits[1] = {{omp_atk_alignment, 4096}};
    omp_allocator_handle_t pages = omp_null_allocator;
#pragma omp target uses_allocators(traits(traits): pages) map(from: aligned)
    {
        void *block = omp_alloc(1, pages);
        aligned = (omp_uintptr_t)block % 4096 == 0;
        omp_free(block, pages);
    }
    assert(aligned && pages == omp_null_allocator);
    return 0;
}

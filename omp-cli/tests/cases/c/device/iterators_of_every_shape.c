// Several iterators, steps of either sign and empty ranges, in any order of clauses.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

struct cell { int count; int *values; };

int main(void)
{
    int device = omp_get_default_device(), none = 0, i = 7;
    struct cell cells[2][3];
    for (int k = 0; k < 6; k++)
        cells[k / 3][k % 3] = (struct cell){k + 1, calloc(k + 1, sizeof(int))};

#pragma omp target enter data \
    map(iterator(i = 0:2, long j = 2:-1:-2), to: cells[i][j].values[:cells[i][j].count]) \
    map(iterator(i = 0:none), to: cells[i][1].values[:1]) map(to: cells)
    assert(omp_target_is_present(cells[1][2].values + 5, device) && !omp_target_is_present(cells[0][1].values, device));
#pragma omp target
    for (int row = 0; row < 2; row++)
        cells[row][0].values[0] = cells[row][2].values[2] = i + row;

#pragma omp target update from(iterator(i = 1:0:-1): cells[i][0].values[0])
    assert(cells[1][0].values[0] == 8 && cells[0][0].values[0] == 0);
#pragma omp target exit data map(release: cells) \
    map(iterator(i = 0:2, j = 0:3:2), from: cells[i][j].values[:cells[i][j].count])
    assert(cells[0][2].values[2] == 7 && i == 7 && !omp_target_is_present(cells[0][0].values, device));

    int *rows[2] = {cells[0][1].values, cells[1][1].values};
#pragma omp target map(iterator(r = 0:2), from: rows[r][1:1])
    rows[0][1] = rows[1][1] = 5;
    assert(cells[0][1].values[1] == 5 && cells[1][1].values[1] == 5);
    for (int k = 0; k < 6; k++)
        free(cells[k / 3][k % 3].values);
    return 0;
}

// An update moves exactly the elements of a strided or many-dimensional section.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

int main(void)
{
    int grid[4][5] = {{0}}, line[8] = {0}, moved = 0;
    struct { int x, y; } points[3] = {{0, 0}};
#pragma omp target data map(alloc: grid, line, points)
    {
#pragma omp target
        for (int k = 0; k < 20; k++)
            grid[k / 5][k % 5] = line[k % 8] = points[k % 3].x = points[k % 3].y = 1;
#pragma omp target update from(grid[1:2][1:2:3], line[1::3], points[:].y)
    }
    for (int k = 0; k < 20; k++)
        moved += grid[k / 5][k % 5];
    assert(moved == 4 && grid[1][1] && grid[2][4]);
    assert(line[1] && line[4] && line[7] && !line[0] && !line[2]);
    assert(points[2].y && !points[2].x);
    return 0;
}

// flags: -O2 -Wall -Wextra -Werror
// Copies of variable-length and nameless arrays keep their sizes in allocated storage, in sections and in tasks.
#include "check.h"

int main(int count, char **words)
{
    int n = count + 4, line[n], grid[n][3], (*rows)[3] = grid, good = 0, scratch;
    struct { int x; } cells[2] = {{1}, {2}};
    (void)words;
    for (int i = 0; i < n; i++)
        line[i] = grid[i][0] = grid[i][1] = grid[i][2] = i;
#pragma omp parallel num_threads(2) firstprivate(line, cells) allocate(line, cells) reduction(+: good, rows[1:n - 2])
    {
        good += sizeof line == 5 * sizeof(int) && line[4]++ == 4 && sizeof cells == 2 * sizeof(int) && cells[1].x == 2;
#pragma omp task shared(rows)
        rows[3][2] += 10;
#pragma omp taskwait
    }
    CHECK(good == 2 && line[4] == 4 && grid[3][2] == 23 && grid[4][2] == 4);
#pragma omp parallel num_threads(2) private(scratch)
    {
#pragma omp for reduction(+: line, grid[2][1:])
        for (int i = 0; i < 4; i++)
            line[i]++, grid[2][2]++;
#pragma omp single
#pragma omp task firstprivate(grid, cells)
        {
            scratch = grid[4][0] + cells[0].x;
            good = scratch + (int)sizeof grid;
        }
    }
    CHECK(line[3] == 4 && grid[2][2] == 6 && good == 65);
    return 0;
}

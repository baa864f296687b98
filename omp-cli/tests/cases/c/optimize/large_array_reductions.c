// Every element of a striped reduction is combined once, whatever its size.
#include <stdlib.h>

int main(void)
{
    enum { N = 10007 };
    static int grid[3][N];
    long *bins = calloc(N, sizeof *bins);
#pragma omp parallel num_threads(3) reduction(+: grid, bins[5:N - 9])
    for (int i = 5; i < N - 4; i++)
        grid[i % 3][i]++, bins[i] += i;
    for (int i = 0; i < N; i++) {
        int inside = i >= 5 && i < N - 4;
        if (grid[0][i] + grid[1][i] + grid[2][i] != 3 * inside || bins[i] != 3 * i * inside)
            return 1;
    }
    free(bins);
    return 0;
}

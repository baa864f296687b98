// flags: -O3 -Wall -Wextra -Werror
// Arrays count as unaliased only where they are: not beside a pointer into them, and not across a barrier.
#include "check.h"

static void add(int n, int *restrict to, const int *restrict from)
{
    const int *into = to;
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < n; i++)
        to[i] += from[i] + from[0];
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < n; i++) {
        to[i] = 1 + into[i];
        to[i] += into[i];
    }
}

int main(void)
{
    static int first[64], second[64];
    int flags[2] = {0}, seen[2], *alias = first, trips = 0;
#pragma omp parallel for num_threads(2) reduction(+: trips)
    for (int i = 0; i < 64; i++) {
        first[i] = second[i] = i;
        alias[i]++;
        trips += first[i] - i;
    }
    add(64, first, second);
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(static, 1)
        for (int i = 0; i < 2; i++)
            flags[i] = i + omp_get_num_threads();
#pragma omp for schedule(static, 1)
        for (int i = 0; i < 2; i++)
            seen[i] = flags[1 - i];
    }
    CHECK(trips == 64 && first[10] == 44 && seen[0] == 3 && seen[1] == 2);
    return 0;
}

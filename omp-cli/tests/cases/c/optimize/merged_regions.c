// Merged and hoisted regions keep their own copies, and the code between them runs once. runtimes: gomp kmp serial
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

enum { N = 90 };

int main(void)
{
    double first[N], second[N], *now = first, *next = second, scale = 1, total = 0;
    int step, rounds = 0, seed = 3, members = 0, team = 0;
    for (int i = 0; i < N; i++)
        first[i] = i;
    for (step = 0; step < 10; step++) {
        scale = step % 2 ? 0.5 : 2;
#pragma omp parallel for num_threads(3)
        for (int i = 0; i < N; i++)
            next[i] = scale * now[(i + 1) % N];
#define LATER 2
        double *old = now;
        now = next;
        next = old;
#pragma omp parallel num_threads(3) firstprivate(seed) reduction(+: members) reduction(max: team)
        {
            seed += LATER;
            members += seed;
            team = omp_get_num_threads();
        }
        rounds++;
    }
#pragma omp parallel for num_threads(3) reduction(+: total)
    for (int i = 0; i < N; i++)
        total += now[i] * (i == 0);
    CHECK(step == 10 && rounds == 10 && seed == 3 && members == 50 * team && total == 10);
    return 0;
}

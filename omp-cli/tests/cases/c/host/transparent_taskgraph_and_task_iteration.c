// OpenMP 6.0's task features keep the order that they promise. runtimes: gomp kmp
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

int main(void)
{
    int x = 0, seen = 0, grouped = 0, chain[9] = {1}, team = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        team = omp_get_num_threads();
#pragma omp task transparent(omp_impex) threadset(omp_team)
        {
#pragma omp task depend(out: x)
            usleep(10000), x = 1;
        }
#pragma omp task depend(in: x)
        seen = x;
        for (int round = 1; round <= 2; round++) {
#pragma omp taskgraph
            {
#pragma omp task shared(grouped)
                usleep(5000), grouped++;
            }
            CHECK(grouped == round);
        }
#pragma omp taskloop grainsize(1)
        for (int i = 1; i < 9; i++) {
#pragma omp task_iteration depend(out: chain[i]) depend(in: chain[i - 1])
            usleep(1000), chain[i] = 2 * chain[i - 1];
        }
    }
    CHECK(team == 3 && seen == 1 && chain[8] == 256);
    return 0;
}

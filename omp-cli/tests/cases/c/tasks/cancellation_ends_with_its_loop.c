// A cancelled loop leaves later ones whole, and a region may be cancelled by one thread alone. env: OMP_CANCELLATION=true
#include <omp.h>
#include <stdio.h>

int main(void)
{
    int finished = 0;
#pragma omp parallel num_threads(3)
    for (int round = 0; round < 10; round++) {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 100; i++) {
#pragma omp cancel for
        }
#pragma omp for reduction(+: finished)
        for (int i = 0; i < 30; i++) {
#pragma omp cancel for if(i < 0)
            finished += omp_get_num_threads();
        }
    }
    for (int round = 0; round < 20; round++) {
#pragma omp parallel num_threads(3)
        {
#pragma omp barrier
            if (omp_get_thread_num() == round % 3) {
#pragma omp cancel parallel
#pragma omp atomic
                finished++;
            }
        }
    }
    if (finished != 900)
        printf("finished: %d\n", finished);
    return finished != 900;
}

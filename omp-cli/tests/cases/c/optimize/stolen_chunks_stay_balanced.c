// Slow iterations that sit together are shared, and monotonic loops keep their order. runtimes: gomp kmp
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

int main(void)
{
    int slow[3] = {0}, ordered = 1, last = -1;
    long sum = 0;
#pragma omp parallel num_threads(3) firstprivate(last) reduction(&&: ordered)
    {
#pragma omp for schedule(dynamic) reduction(+: sum)
        for (int i = 0; i < 3000; i++) {
            if (i < 60)
                usleep(2000), slow[omp_get_thread_num()]++;
            sum += i;
        }
#pragma omp for schedule(monotonic: dynamic)
        for (int i = 0; i < 3000; i++)
            ordered = ordered && i > last, last = i;
    }
    CHECK(sum == 2999 * 3000 / 2 && ordered && slow[0] > 0 && slow[1] > 0 && slow[2] > 0);
    return 0;
}

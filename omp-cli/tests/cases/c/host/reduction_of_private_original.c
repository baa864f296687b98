// A loop that reduces a private variable gives every thread the total. runtimes: gomp kmp
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

static int total(void)
{
    int sum = omp_get_thread_num();
#pragma omp for reduction(+: sum)
    for (int i = 1; i <= 100; i++)
        sum += i;
    return sum;
}

int main(void)
{
    int sums[3] = {0};
#pragma omp parallel num_threads(3)
    sums[omp_get_thread_num()] = total();
    CHECK(sums[0] == 5050 && sums[1] == 5051 && sums[2] == 5052);
    return 0;
}

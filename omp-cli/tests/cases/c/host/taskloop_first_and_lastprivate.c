// Every task starts from the value before the loop, though the last writes it back. runtimes: gomp kmp serial
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

int main(void)
{
    int value = 100, starts[40], i;
#pragma omp parallel num_threads(3)
#pragma omp single
#pragma omp taskloop firstprivate(value) lastprivate(value, i) grainsize(strict: 4)
    for (i = 0; i < 40; i++)
        starts[i] = value++;
    for (int n = 0; n < 40; n++)
        CHECK(starts[n] == 100 + n % 4);
    CHECK(value == 104 && i == 40);
    return 0;
}

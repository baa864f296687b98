// A task that sets a control variable or takes a nest lock stays a task, however full the queue. libomp gives a nest lock to the thread instead, so only libgomp can show it. runtimes: gomp
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

static omp_nest_lock_t lock;
static int leaks;

static void configure(int threads) { omp_set_num_threads(threads); }

static void spread(int depth)
{
    if (depth == 0)
        return;
    configure(depth);
#pragma omp task
    spread(depth - 1);
#pragma omp task
    {
        if (omp_test_nest_lock(&lock))
            exit(1);
        spread(depth - 1);
    }
#pragma omp taskwait
#pragma omp atomic
    leaks += omp_get_max_threads() != depth;
}

int main(void)
{
    omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        omp_set_nest_lock(&lock);
        spread(12);
        omp_unset_nest_lock(&lock);
    }
    omp_destroy_nest_lock(&lock);
    CHECK(leaks == 0);
    return 0;
}

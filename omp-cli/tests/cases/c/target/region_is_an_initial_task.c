// A region starts a new contention group, wherever it is met, and leaves its caller as it was.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

int main(void)
{
    int threads = omp_get_max_threads(), limit = 0, offload = 0, copy = 1;
#pragma omp parallel num_threads(2)
    {
        int level = -1, number = -1;
#pragma omp target map(from: level, number)
        level = omp_get_level(), number = omp_get_thread_num();
        assert(level == 0 && number == 0);
    }
#pragma omp target if(offload++) firstprivate(copy)
    omp_set_num_threads(threads + ++copy);
    assert(omp_get_max_threads() == threads && offload == 1 && copy == 1);
#pragma omp target thread_limit(1) map(from: limit)
#pragma omp parallel num_threads(3)
    limit = omp_get_num_threads();
    assert(limit == 1);
    return 0;
}

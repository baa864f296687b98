// Deferred regions share present data and map their own at the same time.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

int main(void)
{
    enum { N = 64 };
    int shared[N], results[N];
    for (int k = 0; k < N; k++)
        shared[k] = k;
#pragma omp parallel num_threads(4)
#pragma omp single
    for (int k = 0; k < N; k++) {
#pragma omp target nowait map(to: shared) map(from: results[k:1])
        results[k] = shared[k] + !omp_is_initial_device();
    }
    for (int k = 0; k < N; k++)
        assert(results[k] == k + 1);
    assert(!omp_target_is_present(shared, 0));
    return 0;
}

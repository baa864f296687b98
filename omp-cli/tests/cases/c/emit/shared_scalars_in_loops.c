// flags: -O2 -Wall -Wextra -Werror
// A loop reloads a shared scalar that an alias, a lock's holder or the loop itself may change.
#include "check.h"

int main(void)
{
    int factor = 0, aliased = 0, *alias = &aliased, ready = 0, out[4] = {0}, seen = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        factor = omp_get_num_threads();
#pragma omp for
        for (int i = 0; i < 4; i++)
            out[i] = factor * i;
#pragma omp for schedule(static, 4)
        for (int i = 0; i < 4; i++) {
            ++*alias;
            out[i] += aliased;
        }
        if (omp_get_thread_num() == 1) {
            omp_set_lock(&lock);
            ready = 1;
            omp_unset_lock(&lock);
        }
#pragma omp for schedule(static, 1)
        for (int i = 0; i < 1; i++)
            while (!seen) {
                omp_set_lock(&lock);
                seen = ready;
                omp_unset_lock(&lock);
            }
    }
    CHECK(out[0] == 1 && out[3] == 10 && seen);
    return 0;
}

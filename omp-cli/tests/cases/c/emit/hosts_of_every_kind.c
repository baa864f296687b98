// flags: -O2 -Wall -Wextra -Werror
// The host is inline, recursive or compiled for another processor, and the user's names look like generated ones.
#include "check.h"

inline int team(void)
{
    int n = 0;
#pragma omp parallel num_threads(2) reduction(+: n)
    n++;
    return n;
}
extern inline int team(void);

#ifdef __x86_64__
#include <immintrin.h>
__attribute__((target("sse4.1"))) static int widest(void);
static int widest(void)
{
    int n = 0;
#pragma omp parallel num_threads(2) reduction(+: n)
    n += _mm_cvtsi128_si32(_mm_max_epi32(_mm_set1_epi32(1), _mm_set1_epi32(-1)));
    return n;
}
#else
#define widest team
#endif

static int main_omp_parallel = 1, GOMP_barrier_count;

static int depth(int n)
{
    int below = 0;
    if (n > 0) {
#pragma omp task shared(below)
        below = depth(n - 1);
#pragma omp taskwait
    }
    return below + 1;
}

int main(void)
{
    int omp_data = 1, omp_low = 2, free = 3, n = 2, total = 0, unused_outside;
#pragma omp parallel num_threads(2) private(unused_outside)
    {
#pragma omp for schedule(dynamic, n) reduction(+: total)
        for (int n = 0; n < 4; n++)
            total += n * omp_get_num_threads() + omp_data + omp_low + free + main_omp_parallel + GOMP_barrier_count;
#pragma omp unroll partial(2)
        for (int i = 0; i < 3; i++) {
            if (i)
                goto skip;
#pragma omp atomic
            total++;
        skip:;
        }
    }
    CHECK(total == 42 && team() == 2 && widest() == 2 && depth(3) == 4);
    return 0;
}

/* flags: -O2 -std=c89 -pedantic -Wall -Wextra -Werror */
/* Generated code is valid C89. */
#include "check.h"

static int kept;
#pragma omp threadprivate(kept)

int main(void)
{
    int i, j, last = 0, part[4] = {0}, n = 4;
    double sum = 0;
    struct pair { int a, b; } pair = {1, 2};
#pragma omp parallel num_threads(2) copyin(kept)
    {
#pragma omp for collapse(2) schedule(dynamic) reduction(+: sum, part[0:n]) lastprivate(last)
        for (i = 0; i < n; i++)
            for (j = 0; j < 2; j++) {
                sum += last = omp_get_num_threads();
                part[i]++;
            }
#pragma omp single copyprivate(kept)
        {
#pragma omp task firstprivate(pair) depend(out: sum)
#pragma omp atomic
            sum += pair.b;
        }
    }
    CHECK(sum == 18 && last == 2 && part[3] == 2);
    return 0;
}

// flags: -O2 -Wall -Wextra -Werror
// Macros yield whole functions, take directives as arguments, and use one argument in two ways.
#include "check.h"
#include <string.h>

#define COUNTER(name, team) \
    static int name##_calls; \
    static int name(void) { int n = 0; _Pragma(team) n++; return n + name##_calls++; } \
    static int name##_twice(void) { return 2 * name(); }
COUNTER(pair, "omp parallel num_threads(2) reduction(+: n)")

#define BOTH(x) (x += box.x)
#define NAMED(x) (x += (int)strlen(#x))
#define ONCE(...) do { __VA_ARGS__ } while (0)
#define UNROLLED(x) _Pragma("GCC unroll 2") for (int k = 0; k < 2; k++) x += seen
#define EMPTY

int main(void)
{
    struct { int seen; } box = {5};
    int seen = 0, extra = 0, i;
    ONCE(_Pragma("omp parallel num_threads(2)") { _Pragma("omp critical") BOTH(seen); });
#ifdef _OPENMP
#pragma omp parallel num_threads(2) EMPTY
#endif
    {
#pragma omp critical
        NAMED(seen);
#pragma omp barrier
#pragma omp single
        UNROLLED(extra);
#if 1
    }
    CHECK(seen == 18 && extra == 36);
#else
    }
#endif
#define long int
#pragma omp parallel for num_threads(2) reduction(+: extra)
#pragma push_macro("EMPTY")
#undef EMPTY
#define EMPTY 1 +
    for (i = 0; i < 4; i++) // a comment
#pragma GCC unroll 2
        for (long j = 0; j < 2; j++)
            extra += EMPTY (int)sizeof j;
#pragma pop_macro("EMPTY")
    CHECK(EMPTY extra == 76 && pair() == 2 && pair_twice() == 6);
    return 0;
}

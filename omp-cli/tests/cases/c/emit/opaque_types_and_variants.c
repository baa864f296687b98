// flags: -O2 -Wall -Wextra -Werror
// A va_list parameter and a packed local structure keep their layout; functions that only directives name draw no warning.
#include "check.h"
#include <stdarg.h>

static int never_chosen(void) { return 2; }
#pragma omp declare variant(never_chosen) match(device = {arch(nvptx)})
static int one(void) { return 1; }

static int first_of(va_list arguments)
{
    int sum = 0;
#pragma omp parallel num_threads(2) reduction(+: sum)
    {
        va_list mine;
        va_copy(mine, arguments);
        sum += va_arg(mine, int);
        va_end(mine);
    }
    return sum;
}

static int twice(int unused, ...)
{
    va_list arguments;
    va_start(arguments, unused);
    int sum = first_of(arguments);
    va_end(arguments);
    return sum;
}

int main(void)
{
#pragma pack(push, 1)
    struct tight { char c; int i; } tight = {1, 20};
#pragma pack(pop)
    struct loose { char c; int i; } loose = {1, 300};
    int sum = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma omp parallel num_threads(2) reduction(+: sum)
    sum += tight.i + loose.i + 5 * (sum + 5 == sizeof tight);
#pragma GCC diagnostic pop
    CHECK(sum == 650 && twice(0, 21) == 42 && one() == 1);
    return 0;
}

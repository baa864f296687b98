// flags: -O2 -Wall -Wextra -Werror -Wno-pointer-arith
// Regions use types that are local, nameless, hidden by other names or known only through typeof.
#include "check.h"

static struct { int hits; struct { short x; } inner; } nameless;
typedef long wide;
struct node { char unrelated; };

static int rows_of(int n, int m)
{
    int grid[n][m], (*row)[m], (*measured)[m] = grid, sum = 0;
    typedef int (*line)[m];
    m = 1000;
#pragma omp parallel for num_threads(2) private(measured) reduction(+: sum)
    for (row = grid; row < grid + n; row++) {
        line same = row;
        (*same)[0] = omp_get_num_threads();
        sum += (*row)[0] * (sizeof *measured == sizeof *same) * (int)(sizeof *row / sizeof(int));
    }
    return sum;
}

int main(void)
{
    struct node *outer = NULL;
    int good = 0;
    {
        struct node;
        typedef struct node *link;
        struct node { link next; long value; } __attribute__((aligned(32))) second = {NULL, 7}, first = {&second, 1};
        typedef struct { char bytes[sizeof good]; } *handle;
        enum { LOW = 2, HIGH = LOW * sizeof first } level = HIGH;
        wide wide = 5, other = 6;
        __typeof__(nameless) twin = {1, {2}};
        __typeof__(nameless.inner) part = {3};
        __auto_type deduced = &twin;
        float lanes __attribute__((vector_size(16))) = {1, 2, 3, 4};
        int abs(int), (*magnitude)(int) = abs;
        handle none = NULL;
#pragma omp parallel num_threads(3) firstprivate(first, level, other, twin, nameless, lanes) private(part) reduction(+: good)
        {
            __typeof__(*none) local = {{1}};
            part.x = 4;
            nameless.hits++;
            twin.hits += part.x;
            lanes += lanes;
            good += first.next->value == 7 && level == 64 && sizeof *outer == 1 && sizeof local == sizeof(int);
            good += wide + other == 11 && twin.hits == 5 && deduced->hits == 1 && nameless.hits == 1;
            good += lanes[3] == 8 && abs(-1) == magnitude(1) && local.bytes[0];
#pragma omp task firstprivate(first, level) shared(second)
#pragma omp atomic
            second.value += 0 * first.value * level;
        }
        CHECK(good == 9 && nameless.hits == 0);
    }
    CHECK(rows_of(4, 3) == 24);
    return 0;
}

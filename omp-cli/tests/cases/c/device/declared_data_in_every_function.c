// Macros, static locals, pointers and indirect calls all reach the device's copy of declare target data.
#include <assert.h>
#include <stdlib.h>

#define BUMP() (table[0] += step)

#pragma omp begin declare target
int table[3] = {1, 2, 3}, step = 1, *rows;
static int next(void)
{
    static int calls = 10;
    if (step < 0)
        goto out;
    BUMP();
    rows[0] = sizeof table / sizeof *table;
out:
    return ++calls;
}
#pragma omp end declare target

static int *host_table(void)
{
    static int *const first = table;
    return first;
}

int main(void)
{
    int (*call)(void) = next, seen = 0;
    rows = calloc(1, sizeof *rows);
    step = 100;
    assert(next() == 11 && host_table()[0] == 101);
    rows[0] = 0;
#pragma omp target map(from: seen) map(rows[:1])
    seen = call();
    assert(seen == 11 && rows[0] == 3 && table[0] == 101);
#pragma omp target update from(table)
    assert(table[0] == 2);
    free(rows);
    return 0;
}

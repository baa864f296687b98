// A pointer follows its own list item, keeps what the device gave it, and may start out in a declare target variable.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

int cell = 1, *to_cell = &cell;
#pragma omp declare target enter(cell, to_cell)

int main(void)
{
    int a[12] = {0}, *p = a, *end = a + 4, *made = NULL, seen = 0;
#pragma omp target data map(a[0:4])
#pragma omp target map(p[7:4]) map(a[0:4])
    {
        p[8] = 1;
        for (int *q = a; q != end; q++)
            *q = 2;
    }
    assert(a[8] == 1 && a[3] == 2 && a[4] == 0);

#pragma omp target map(from: made)
    *(made = malloc(sizeof *made)) = 40;
#pragma omp target map(from: seen)
    {
        seen = *made + ++*to_cell + cell;
        free(made);
    }
    assert(seen == 44 && cell == 1);

    struct { int first, second, rest[8]; } record = {0};
#pragma omp target enter data map(alloc: record.first, record.second)
#pragma omp target exit data map(release: record)
    assert(!omp_target_is_present(&record, 0));

#pragma omp taskgroup task_reduction(+: a[1:2], p[8:1])
#pragma omp target in_reduction(+: a[1:2], p[8:1])
    a[2] += 5, p[8] += 5;
    assert(a[1] == 2 && a[2] == 7 && a[8] == 6);
    return 0;
}

// Mappers nest, apply to each element, and decay with the map type of the clause.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

typedef struct { int length; int *items; } vector;
typedef struct { vector input, output; int unmapped; } job;
#pragma omp declare mapper(vector v) map(v, v.items[:v.length])
#pragma omp declare mapper(run: job j) map(to: j.input) map(from: j.output.items[:j.output.length]) map(to: j.output.items)

int main(void)
{
    int in[2][2] = {{1, 2}, {3, 4}}, out[2][1] = {{0}, {0}};
    job jobs[2] = {{{2, in[0]}, {1, out[0]}, 0}, {{2, in[1]}, {1, out[1]}, 0}};
#pragma omp target map(mapper(run), tofrom: jobs[:2])
    for (int k = 0; k < 2; k++) {
        jobs[k].output.items[0] = jobs[k].input.items[0] + jobs[k].input.items[1];
        jobs[k].input.items[0] = -1;
    }
    assert(out[0][0] == 3 && out[1][0] == 7 && in[0][0] == 1 && in[1][0] == 3);

    vector alone = {2, in[0]};
#pragma omp target data map(to: alone)
    {
#pragma omp target
        alone.items[1] = 9;
        assert(in[0][1] == 2);
#pragma omp target update from(alone)
        assert(in[0][1] == 9 && alone.items == in[0]);
    }
    return 0;
}

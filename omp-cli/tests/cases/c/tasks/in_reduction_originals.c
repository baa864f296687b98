// omp_orig in a nested task is the original item, a section is measured when its task is created, and reproducible
// loops map iterations alike.
#include "../emit/check.h"

struct tally { int sum, is_original; };

static void start(struct tally *copy, const struct tally *original)
{
    CHECK(original->is_original);
    *copy = (struct tally){0, 0};
}
#pragma omp declare reduction(+: struct tally: omp_out.sum += omp_in.sum) initializer(start(&omp_priv, &omp_orig))

int main(void)
{
    struct tally tally = {0, 1};
    int cells[4] = {0}, length = 2, gate = 0, owners[2][16];
#pragma omp parallel num_threads(2)
    {
#pragma omp single
#pragma omp taskgroup task_reduction(+: tally, cells[1:length])
        {
#pragma omp task in_reduction(+: tally)
#pragma omp task in_reduction(+: tally)
            tally.sum += 1 + tally.is_original;
            omp_event_handle_t event;
#pragma omp task detach(event) depend(out: gate)
            gate++;
#pragma omp task in_reduction(+: cells[1:length]) depend(in: gate)
            cells[2] += 5;
            length = 0;
            omp_fulfill_event(event);
        }
        for (int pass = 0; pass < 2; pass++)
#pragma omp for schedule(dynamic, 1) order(reproducible: concurrent) nowait
            for (int i = 0; i < 16; i++)
                owners[pass][i] = (int)(long)&pass;
    }
    CHECK(tally.sum == 1 && cells[2] == 5);
    for (int i = 0; i < 16; i++)
        CHECK(owners[0][i] == owners[1][i] && owners[0][0] != owners[0][1]);
    return 0;
}

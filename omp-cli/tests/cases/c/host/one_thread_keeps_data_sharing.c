// Even on one thread, each construct gives its variables the copies that its clauses ask for. runtimes: gomp kmp serial
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

#pragma omp requires atomic_default_mem_order(acq_rel)
#pragma omp assumes absent(target)
#pragma omp declare reduction(twice: int: omp_out += 2 * omp_in)
#pragma omp declare induction(shift: (int, int)) inductor(omp_var <<= omp_step) collector(omp_step * omp_idx)

static int own = 4;
#pragma omp threadprivate(own)

static int dispatched(void) { return 2; }
#pragma omp declare variant(dispatched) match(construct = {dispatch})
static int plain(void) { return 1; }

#pragma omp declare simd
static int square(int x) { return x * x; }

int main(void)
{
    int x = 1, sum = 0, last = 0, prefix[4], bit = 1;
    omp_depend_t object;
#pragma omp parallel num_threads(1) firstprivate(x) copyin(own)
    {
        CHECK(omp_get_level() == 1 && x++ == 1 && own == 4);
#pragma omp for private(x) reduction(twice: sum) ordered schedule(dynamic) induction(step(1), shift: bit)
        for (int i = 0; i < 4; i++) {
#pragma omp ordered
            sum += x = bit;
        }
#pragma omp sections private(x) lastprivate(last)
        {
            x = 10;
#pragma omp section
            last = 5;
        }
#pragma omp single copyprivate(x)
        CHECK(x == 2);
#pragma omp scope private(x)
        x = 11;
#pragma omp master
#pragma omp critical
        sum++;
#pragma omp masked filter(1)
        sum = -1;
#pragma omp barrier
#pragma omp flush
#pragma omp atomic
        sum += x;
#pragma omp cancel parallel if(0)
#pragma omp cancellation point parallel
    }
    CHECK(x == 1 && sum == 33 && last == 5);

#pragma omp depobj(object) depend(inout: last)
#pragma omp taskgroup task_reduction(+: sum)
    {
#pragma omp task firstprivate(x) in_reduction(+: sum) depend(depobj: object)
        CHECK(sum == 0), sum += ++x;
#pragma omp taskyield
#pragma omp taskwait
    }
#pragma omp depobj(object) destroy
#pragma omp taskgraph
#pragma omp taskloop firstprivate(x) num_tasks(2)
    for (int i = 0; i < 2; i++) {
#pragma omp task_iteration affinity(x)
        CHECK(x++ == 1);
    }
#pragma omp teams distribute num_teams(1) reduction(+: sum) private(x)
    for (int i = 0; i < 3; i++)
        sum += x = 1;
#pragma omp loop bind(thread) private(x)
    for (int i = 0; i < 3; i++)
        x = i;
    CHECK(x == 1 && sum == 38);

    sum = 0;
#pragma omp simd reduction(inscan, +: sum)
    for (int i = 0; i < 4; i++) {
        prefix[i] = sum;
#pragma omp scan exclusive(sum)
        sum += square(i);
    }
#pragma omp metadirective when(user = {condition(sum == 14)}: parallel num_threads(1) private(x))
    x = 12;
#pragma omp assume holds(x == 1)
#pragma omp dispatch
    last = plain();
#pragma omp nothing
    if (prefix[3] != 5 || x != 1 || last != 2) {
#pragma omp error at(execution) message("wrong result")
    }
    return 0;
}

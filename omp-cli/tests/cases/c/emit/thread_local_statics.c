// flags: -O2 -Wall -Wextra -Werror
// Every declaration of a threadprivate variable is thread-local, wherever it stands and whatever it shares a line with.
#include "check.h"

#define DECLARE(name) static int name##_a = 1, name##_b = 2;
DECLARE(pair)
#pragma omp threadprivate(pair_b)

extern int late;
static struct { int n; } common = {1}, own = {2}, *view = &common;
int late = 3;
#pragma omp threadprivate(own, late)

static void set_late(int value)
{
    extern int late;
    late = value;
}

int main(void)
{
    enum { START = 40 };
    static struct counter { int n; } counter = {START};
    static int list[3] = {1, 2, 3}, plain;
    static __thread int native = 9;
#pragma omp threadprivate(counter, list)
    int good = 0;
    omp_set_dynamic(0);
    list[2] = 30;
#pragma omp parallel num_threads(3) copyin(list) reduction(+: good)
    {
        int id = omp_get_thread_num();
        counter.n += id;
        native += id;
        own.n = pair_b = id;
        set_late(id);
#pragma omp atomic
        plain += pair_a * view->n;
#pragma omp barrier
        good += counter.n == START + id && native == 9 + id && own.n == id && pair_b == id && late == id;
        good += list[2] == 30 && sizeof list == 3 * sizeof(int);
    }
    CHECK(good == 6 && plain == 3 && counter.n == START);
    return 0;
}

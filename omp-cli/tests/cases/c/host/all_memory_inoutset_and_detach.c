// Dependences that libgomp 12 lacks still order tasks, and so does an event. runtimes: gomp kmp
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

int main(void)
{
    int a = 0, b = 0, seen = 0, after = 0, set = 0, team = 0, fulfilled = 0, waited = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        team = omp_get_num_threads();
#pragma omp task depend(out: a)
        usleep(20000), a = 1;
#pragma omp task depend(out: b)
        usleep(10000), b = 2;
#pragma omp task depend(inout: omp_all_memory)
        seen = a + b, usleep(10000), a = 10;
#pragma omp task depend(in: a)
        after = a;
        for (int n = 0; n < 2; n++) {
#pragma omp task depend(inoutset: set)
            {
                usleep(5000);
#pragma omp atomic
                set++;
            }
        }
#pragma omp task depend(in: set)
        b = set;

        omp_event_handle_t event;
#pragma omp task detach(event) depend(out: waited)
        waited = 0;
#pragma omp task depend(inout: waited)
        waited = fulfilled;
        usleep(10000);
        fulfilled = 1;
        omp_fulfill_event(event);
    }
    CHECK(team == 3 && seen == 3 && after == 10 && b == 2 && waited == 1);
    return 0;
}

// A static variable is one object, however often its loop's body is written out.
#include "check.h"

int main(void)
{
    int last = 0, team = 0;
#pragma omp parallel num_threads(2) reduction(+: team)
    {
        team++;
#pragma omp single
#pragma omp tile sizes(2)
        for (int i = 0; i < 5; i++) {
            static int calls;
            last = ++calls;
        }
    }
    CHECK(last == 5 && team == 2);
    return 0;
}

// flags: -O2 -Wall -Wextra -Werror
// Headers with directives keep their guards, their neighbours and their lines; text is included inside a region.
#include "check.h"
#include "include/state.h"
#include "include/again.h"
#include "include/deep/size.h"

#define STEP 1

int main(void)
{
    int total = 0;
#pragma omp parallel num_threads(2)
#pragma omp critical
    {
#include "include/step.inc"
#include "include/step.inc"
        total += 100 * state++;
    }
    CHECK(total == 622 && STEP == 10 && team_size() == 3 && __LINE__ == 20);
#line 500 "grammar.y"
#pragma omp parallel num_threads(2) reduction(+: total)
    total += __LINE__ + (strcmp(__FILE__, "grammar.y") == 0);
    CHECK(total == 622 + 2 * 502);
    return 0;
}

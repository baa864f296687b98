// The last assignment wins even if it repeats a value, and inductions follow the iteration. runtimes: gomp kmp
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

int main(void)
{
    int found = -1, never = 42, team = 0;
#pragma omp parallel for num_threads(3) schedule(static, 1) lastprivate(conditional: found, never) reduction(max: team)
    for (int i = 0; i < 30; i++) {
        team = omp_get_num_threads();
        if (i == 3 || i == 12)
            found = 5;
        else if (i == 10)
            found = 7;
        if (i < 0)
            never = 0;
    }
    CHECK(team == 3 && found == 5 && never == 42);

    long power = 3, sum = 10, powers[20], sums[20];
#pragma omp parallel for num_threads(4) schedule(dynamic) induction(step(2), *: power) induction(step(5), +: sum)
    for (int i = 0; i < 20; i++) {
        powers[i] = power;
        sums[i] = sum;
        power *= 2;
        sum += 5;
    }
    for (int i = 0; i < 20; i++)
        CHECK(powers[i] == 3L << i && sums[i] == 10 + 5 * i);
    CHECK(power == 3L << 20 && sum == 110);
    return 0;
}

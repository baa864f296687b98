// A scan has an initialization phase and a plain reduction beside it; `ordered` without a depth allows `doacross`.
#include "../emit/check.h"

int main(void)
{
    int values[40], running = 0, team = 0, sum = 0, saved;
    for (int k = 0; k < 40; k++)
        values[k] = k + 1;
#pragma omp parallel for num_threads(3) reduction(inscan, +: running) reduction(+: sum) private(saved)
    for (int k = 0; k < 40; k++) {
        saved = values[k];
#pragma omp scan init_complete
        values[k] = running;
        sum += omp_get_num_threads();
#pragma omp scan exclusive(running)
        running += saved;
    }
    CHECK(running == 820 && values[0] == 0 && values[39] == 780 && sum == 120);
#pragma omp parallel for num_threads(3) schedule(static, 1) ordered reduction(max: team)
    for (int k = 1; k < 40; k++) {
#pragma omp ordered doacross(sink: k - 1)
        values[k] = values[k - 1] + 2;
#pragma omp ordered doacross(source:)
        team = omp_get_num_threads();
    }
    CHECK(values[39] == 78 && team == 3);
    return 0;
}

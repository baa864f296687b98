// A directive around `reverse` or `interchange` may affect the loops below theirs.
#include <stdio.h>
#include <string.h>

int main(void)
{
    char order[16] = "", *next = order;
#pragma omp interchange
#pragma omp reverse
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            *next++ = 'a' + 2 * i + j;
    int i, j;
#pragma omp parallel for collapse(2) ordered num_threads(3)
#pragma omp reverse
    for (i = 0; i < 2; i++)
        for (j = 0; j < 2; j++) {
#pragma omp ordered
            *next++ = 'a' + 2 * i + j;
        }
    if (strcmp(order, "cadbcdab") == 0)
        return 0;
    puts(order);
    return 1;
}

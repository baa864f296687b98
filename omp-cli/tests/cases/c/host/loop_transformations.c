// Each transformation visits the iterations in its own order. runtimes: gomp kmp serial
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

static char trail[200];

static void visit(int value) { trail[strlen(trail)] = "0123456789abcdefghij"[value]; }

static int visited(const char *expected)
{
    int same = strcmp(trail, expected) == 0;
    if (!same)
        puts(trail);
    memset(trail, 0, sizeof trail);
    return same;
}

int main(void)
{
    int i, n = 7;
#pragma omp reverse
    for (i = 1; i < n; i += 2)
        visit(i);
    CHECK(visited("531") && i == 7);
#pragma omp interchange
    for (int a = 0; a < 2; a++)
        for (int b = 0; b < 3; b++)
            visit(3 * a + b);
    CHECK(visited("031425"));
#pragma omp stripe sizes(3)
    for (int a = 0; a < n; a++)
        visit(a);
    CHECK(visited("0361425"));
#pragma omp fuse
    {
        for (int a = 0; a < 3; a++)
            visit(a);
        for (int b = 9; b > 4; b--)
            visit(b);
    }
    CHECK(visited("09182765"));
#pragma omp split counts(2, omp_fill, 2) apply(split: reverse, nothing, reverse)
    for (int a = 0; a < n; a++)
        visit(a);
    CHECK(visited("1023465"));
#pragma omp tile sizes(3) apply(intratile: reverse)
    for (int a = 0; a < n; a++)
        visit(a);
    CHECK(visited("2105436"));
#pragma omp tile sizes(2) apply(intratile: interchange)
    for (int a = 0; a < 4; a++)
        for (int b = 0; b < 2; b++)
            visit(2 * a + b);
    CHECK(visited("02134657"));
#pragma omp reverse
#pragma omp unroll partial(3)
    for (int a = 0; a < n; a++)
        visit(a);
    CHECK(visited("6345012"));

    int owner[4][4], team = 0;
#pragma omp parallel for num_threads(4) collapse(2) schedule(static, 1) reduction(max: team)
#pragma omp tile sizes(2, 2)
    for (int a = 0; a < 4; a++)
        for (int b = 0; b < 4; b++)
            owner[a][b] = omp_get_thread_num(), team = omp_get_num_threads();
    for (int a = 0; a < 4; a++)
        for (int b = 0; b < 4; b++)
            CHECK(owner[a][b] == (a / 2 * 2 + b / 2) % team);
    return 0;
}

// Inlined tasks get their own copies, and an unbalanced tree reaches every thread. runtimes: gomp kmp
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

static int workers[3];

static long count(int depth, int path[2])
{
    int own[2] = {path[0] + 1, path[1]};
    long left = 0, right = 0;
    if (depth <= 0) {
#pragma omp atomic write
        workers[omp_get_thread_num()] = 1;
        return own[1];
    }
#pragma omp task shared(left) firstprivate(own, depth)
    own[1] = 1, depth--, left = count(depth, own);
#pragma omp task shared(right) firstprivate(own)
    right = count(depth - 3, own), own[0] = -1;
#pragma omp taskwait
    if (depth == 25)
        usleep(200);
    CHECK(own[0] == path[0] + 1 && own[1] == path[1]);
    return left + right;
}

struct link { struct link *next; int value; };

static void walk(struct link *link)
{
    if (!link)
        return;
#pragma omp task
    link->value = 1;
#pragma omp task
    walk(link->next);
}

int main(void)
{
    enum { LINKS = 100000 };
    long leaves = 0, sum = 0;
    struct link *links = calloc(LINKS, sizeof *links);
    for (int n = 1; n < LINKS; n++)
        links[n - 1].next = &links[n];
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        leaves = count(38, (int[]){0, 1});
        walk(links);
    }
    for (int n = 0; n < LINKS; n++)
        sum += links[n].value;
    CHECK(leaves == 2670964 && sum == LINKS && workers[0] + workers[1] + workers[2] == 3);
    free(links);
    return 0;
}

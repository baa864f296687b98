#pragma once
#include "deep/size.h"
#if !__has_include("deep/size.h")
#error the header has lost its folder
#endif
static int state = SIZE;
#pragma omp threadprivate(state)
static const int never_used = 1;
static inline int team_size(void)
{
    int size = 0;
#pragma omp parallel num_threads(SIZE) reduction(+: size)
    size += __LINE__ == 13 && strstr(__FILE__, "state.h");
    return size;
}
static inline void never_called(void) {}

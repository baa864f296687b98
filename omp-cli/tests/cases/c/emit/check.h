#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d: %s\n", __LINE__, #c), exit(1)))

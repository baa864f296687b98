// Two tasks for every split, down to single elements.
#include <stdlib.h>
#include <string.h>
enum { N = 1 << 21 };

static void sort(int *values, int *scratch, int count) {
  if (count < 2) return;
  int half = count / 2;
#pragma omp task
  sort(values, scratch, half);
#pragma omp task
  sort(values + half, scratch + half, count - half);
#pragma omp taskwait
  for (int at = 0, left = 0, right = half; at < count; at++)
    scratch[at] = right == count || (left < half && values[left] <= values[right]) ? values[left++] : values[right++];
  memcpy(values, scratch, count * sizeof *values);
}

int main(void) {
  int *values = malloc(N * sizeof *values), *scratch = malloc(N * sizeof *scratch);
  for (unsigned i = 0; i < N; i++) values[i] = i * 2654435761u % N;
#pragma omp parallel
#pragma omp single
  sort(values, scratch, N);
  for (int i = 0; i < N; i++)
    if (values[i] != i) return 1;
  return 0;
}

// One thread creates a task for each element.
enum { N = 3000000 };
static int squares[N];

int main(void) {
#pragma omp parallel
#pragma omp single
  for (int i = 0; i < N; i++) {
#pragma omp task
    squares[i] = i % 1000 * (i % 1000);
  }
  return squares[N - 1] != 999 * 999;
}

// A task for each node of a tree whose left side is far deeper than its right.
static long nodes(int depth) {
  long left, right;
  if (depth <= 0) return 1;
#pragma omp task shared(left)
  left = nodes(depth - 1);
#pragma omp task shared(right)
  right = nodes(depth - 5);
#pragma omp taskwait
  return left + right;
}

int main(void) {
  long expected[56] = {1}, found = 0;
  for (int depth = 1; depth < 56; depth++) expected[depth] = expected[depth - 1] + (depth < 5 ? 1 : expected[depth - 5]);
#pragma omp parallel
#pragma omp single
  found = nodes(52);
  return found != expected[52];
}

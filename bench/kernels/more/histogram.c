// A large array reduced after a short loop, many times.
enum { BINS = 16384, ROUNDS = 20000 };
static int counts[BINS];

int main(void) {
  for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel for reduction(+ : counts)
    for (int i = 0; i < 256; i++) counts[i * 64 + round % 64]++;
  }
  return counts[BINS - 1] != ROUNDS / 64;
}

// A dynamic loop whose heavy iterations all sit at its start.
int main(void) {
  unsigned long total = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : total)
  for (int i = 0; i < 2000000; i++) {
    unsigned long state = i + 1;
    for (int round = 0; round < (i < 400 ? 400000 : 1); round++) state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    total += state != 0;
  }
  return total != 2000000;
}

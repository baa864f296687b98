int g, tp, v[8][8], fn(int);
#pragma omp threadprivate(tp)
struct s { int a, bits : 3; } s;

void branches(int n) {
  goto inside; // expect: illegal-branch
  for (;;) {
#pragma omp parallel
    {
    inside:
      if (n) continue; // expect: illegal-branch
      if (n) goto out; // expect: illegal-branch
      switch (n) { case 1: break; }
      while (n) break;
    }
  }
  switch (n) {
#pragma omp single
    {
    case 2:; // expect: illegal-branch
    }
  }
out:;
}

void nests(int n) {
#pragma omp for collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i * i; j++); // expect: loop-nest
#pragma omp for collapse(2)
  for (int i = 0; i < n; i++) {
    int row = i + 1;
    for (int j = 2 * i - 1; j <= n; j = 2 + j) fn(row);
  }
#pragma omp tile sizes(2, 2)
  for (int i = 0; i < n; i++) {
    fn(i); // expect: loop-nest
    for (int j = 0; j < n; j++);
  }
#pragma omp for
#pragma omp unroll full // expect: loop-nest
  for (int i = 0; i < 4; i++);
#pragma omp for collapse(n) // expect: invalid-operand
  for (int i = 0; i < n; i++);
#pragma omp simd
  for (int i = 0; i != n; i += 2); // expect: noncanonical-loop
#pragma omp for ordered(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
#pragma omp ordered doacross(sink: i - 1) doacross(sink: j, i) // expect: invalid-operand invalid-operand
#pragma omp ordered doacross(source:)
    }
}

void nesting(void) {
#pragma omp critical(a)
#pragma omp parallel
#pragma omp critical(a) // expect: illegal-nesting
  ;
#pragma omp target
  {
    fn(0); // expect: illegal-nesting
#pragma omp teams
#pragma omp single // expect: illegal-nesting
    ;
  }
#pragma omp task
  {
#pragma omp cancel parallel // expect: illegal-nesting
#pragma omp cancel taskgroup
#pragma omp masked // expect: illegal-nesting
    ;
  }
#pragma omp loop // expect: illegal-nesting
  for (int i = 0; i < 4; i++);
}

void atomics(int x, int e, int r) {
#pragma omp atomic
  x = e - x;
#pragma omp atomic
  x %= e; // expect: atomic-form
#pragma omp atomic capture
  { e = x; x = 3; }
#pragma omp atomic capture
  { e = r; x++; } // expect: atomic-form
#pragma omp atomic compare capture
  { r = x == 1; if (r) { x = 2; } else { e = x; } }
#pragma omp atomic compare
  x = e > x ? e : x;
#pragma omp atomic compare
  if (x < e) { x = r; } // expect: atomic-form
#pragma omp atomic write
  s = s; // expect: atomic-form
}

void clauses(int n, int *p, double d) {
#pragma omp parallel private(tp) copyin(g) // expect: threadprivate-use threadprivate-use
  ;
#pragma omp parallel for firstprivate(n) lastprivate(n) reduction(&: d) // expect: undeclared-operation
  for (int i = 0; i < 4; i++);
#pragma omp simd simdlen(8) safelen(4) linear(d) // expect: invalid-operand invalid-list-item
  for (int i = 0; i < 4; i++);
#pragma omp for firstprivate(n) // expect: conflicting-sharing
  for (n = 0; n < 4; n++);
#pragma omp target map(v[0:2][0:4], v[7:2], s.bits) // expect: array-section array-section invalid-list-item
  ;
#pragma omp target map(n) private(n) // expect: conflicting-sharing
  ;
#pragma omp target defaultmap(none: scalar) map(p[:1])
  *p = n; // expect: missing-sharing
#pragma omp parallel allocate(n) // expect: conflicting-sharing
  ;
#pragma omp parallel default(none) shared(p)
#pragma omp for private(d)
  for (n = 0; n < sizeof g; n++) d = p[n];
#pragma omp parallel
#pragma omp single copyprivate(n) // expect: outer-sharing
  ;
}

#pragma omp declare target
int on_device;
#pragma omp end declare target
#pragma omp end declare target // expect: unmatched-end
#pragma omp begin assumes no_openmp // expect: unmatched-end

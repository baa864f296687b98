void use(int), wait_elsewhere(void);
int a[100];

void siblings(int n) {
  int x = 0, y = 0, z = 0;
#pragma omp task shared(x) depend(out: x)
  x = 1;
#pragma omp task shared(x, y) depend(in: x) depend(out: y)
  y = x;
#pragma omp task shared(x, z) depend(in: y)
  z = x; // expect: task-race
#pragma omp task shared(z) depend(in: y)
  z = 2;
#pragma omp taskwait depend(in: y)
  use(y);
#pragma omp taskwait
  use(z);
}

void instances(int n) {
  int i, sum = 0;
  for (i = 0; i < n; i++)
#pragma omp task
    a[i] = i;
#pragma omp taskwait
  for (i = 0; i < n; i++)
#pragma omp task shared(sum)
    sum += i; // expect: task-race
#pragma omp taskwait
  for (i = 0; i < n; i++)
#pragma omp task shared(sum) depend(mutexinoutset: sum)
    sum += i;
#pragma omp taskwait
  for (i = 0; i < n; i++) {
#pragma omp task shared(sum) if(0)
    sum += i;
  }
}

void shared_index(int n) {
  int i;
#pragma omp parallel
#pragma omp single
  for (i = 0; i < n; i++)
#pragma omp task
    use(i); // expect: task-race
}

int grandchildren(void) {
  int x = 0, y = 0;
#pragma omp taskgroup
  {
#pragma omp task shared(x, y)
    {
#pragma omp task shared(x, y)
      x = y = 1; // expect: task-race
    }
#pragma omp taskwait
    x = 2;
  }
  return y;
}

void lifetimes(int n) {
  int outer = n;
  for (int i = 0; i < n; i++) {
    int inner = i;
#pragma omp task shared(inner, outer)
    use(inner + outer); // expect: dangling-task-variable
  }
  wait_elsewhere();
}

int copies(int n) {
  int result;
#pragma omp task
  result = n;
#pragma omp taskwait
  return result; // expect: lost-private-value
}

void rows(int n, int *(*row)(int)) {
  int *p;
  for (int i = 0; i < n; i++) {
    p = row(i);
    *p = i;
#pragma omp task
    use(*p);
  }
#pragma omp taskwait
}

int arms(int n) {
  int x;
  if (n > 9) {
#pragma omp task shared(x)
    x = 1;
  } else
    x = 2;
#pragma omp taskwait
  return x;
}

void ordered_through_transparent_parents(void) {
  int x = 0;
#pragma omp parallel
#pragma omp single
  for (int round = 0; round < 2; round++) {
#pragma omp task transparent
#pragma omp task depend(inout: x)
    x++;
  }
}

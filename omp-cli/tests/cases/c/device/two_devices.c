// env: OMPKIT_NUM_DEVICES=2 Each device has its own data, and the threads of a region know where they run.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

int total = 10;
#pragma omp declare target enter(total)
int table[2] = {1, 2};
#pragma omp declare target link(table)

static void add(void)
{
#pragma omp parallel num_threads(2)
#pragma omp task
#pragma omp atomic
    total += table[omp_get_device_num()];
}

int main(void)
{
    assert(omp_get_num_devices() == 2 && omp_get_device_num() == 2);
#pragma omp parallel for num_threads(2)
    for (int device = 0; device < 2; device++) {
#pragma omp target device(device) map(to: table)
        add();
    }
    assert(total == 10);
#pragma omp target update from(total)
    assert(total == 12);
    omp_set_default_device(1);
#pragma omp target update from(total)
    assert(total == 14);
    return 0;
}

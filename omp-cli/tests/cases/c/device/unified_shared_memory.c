// Under unified shared memory the device follows pointers that nothing maps.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

#pragma omp requires unified_shared_memory

int main(void)
{
    int value = 1, *pointer = &value, copied[1] = {0};
    assert(omp_target_is_accessible(pointer, sizeof value, 0));
#pragma omp target map(to: copied)
    copied[0] = *pointer += !omp_is_initial_device();
    assert(value == 2 && copied[0] == 2);
    return 0;
}

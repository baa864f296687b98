// Selectors tell the host from a device, and dispatch converts pointers for the variant that wants them.
#include <assert.h>
#include <omp.h>

static int on_device(void) { return 1; }
#pragma omp declare variant(on_device) match(device = {kind(nohost)})
static int where(void) { return 0; }
static int indirectly(void) { return where(); }

static void fill_device(int *data, int value)
{
#pragma omp target is_device_ptr(data)
    data[0] = value;
}
#pragma omp declare variant(fill_device) match(construct = {dispatch}) adjust_args(need_device_ptr: data)
static void fill(int *data, int value) { data[0] = -value; }

int main(void)
{
    int seen = -1, host = omp_get_initial_device(), data[1] = {0}, *pointer = data;
#pragma omp metadirective when(target_device = {kind(nohost)}: target map(from: seen))
    seen = indirectly();
    assert(seen == 1 && indirectly() == 0);
#pragma omp metadirective when(target_device = {kind(nohost), device_num(host)}: target map(to: seen))
    seen = 2;
    assert(seen == 2);

    omp_set_default_device(host);
#pragma omp target data map(data) device(0)
    {
#pragma omp dispatch device(0)
        fill(pointer, 7);
        assert(data[0] == 0 && omp_get_default_device() == host);
    }
    assert(data[0] == 7);
    return 0;
}

/* Built twice: as a library that is loaded privately, and as the program that loads it. */
#include <assert.h>
#include <dlfcn.h>
#include <omp.h>

#ifdef LIBRARY
int is_present(void *address) { return omp_target_is_present(address, 0); }
#else
int main(void)
{
    int data, other;
    int (*is_present)(void *) = (int (*)(void *))dlsym(dlopen("./plugin.so", RTLD_NOW | RTLD_LOCAL), "is_present");
    assert(omp_target_associate_ptr(&data, omp_target_alloc(sizeof data, 0), sizeof data, 0, 0) == 0);
    assert(is_present(&data) && !is_present(&other));
    return 0;
}
#endif

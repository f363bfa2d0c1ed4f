#include "src/cuda/driver.h"

#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>

static Driver driver;

/* The driver is not linked, so that a program starts without it. The runtime has loaded it. */
static void find_calls(void)
{
#ifdef CUDA_SIM
    driver = (Driver){cuCtxGetCurrent, cuCtxSetCurrent, cuPointerGetAttributes};
#else
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    driver = (Driver){dlsym(library, "cuCtxGetCurrent"), dlsym(library, "cuCtxSetCurrent"),
                      dlsym(library, "cuPointerGetAttributes")};
#endif
    assert(driver.get_context && driver.set_context && driver.get_pointer_attributes);
}

const Driver *cuda_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_calls);
    return &driver;
}

#include "src/codec/heif/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include "src/base/error.h"

static HeifLibrary library;
static char cause[ERROR_SIZE / 2]; /* empty if it is loaded */

static bool find_functions(void *handle)
{
#define X(result, name, ...) &&(library.name = dlsym(handle, "heif_" #name))
    return handle HEIF_FUNCTIONS(X);
#undef X
}

static void load(void)
{
    void *handle = dlopen("libheif.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!find_functions(handle)) {
        (void)snprintf(cause, sizeof(cause), "%s", dlerror());
        return;
    }
    library.context_set_max_decoding_threads =
        dlsym(handle, "heif_context_set_max_decoding_threads");
    /* It loads the decoders that are plugins. If it fails, decoding tells. */
    HeifError (*init)(void *) = dlsym(handle, "heif_init");
    if (init)
        init(NULL);
}

const HeifLibrary *heif_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (*cause)
        error_set("to read HEIC, " HEIF_ADVICE ": %s", cause);
    return *cause ? NULL : &library;
}

/* Video codecs need far more stack than the 128 KB that a caller's thread may have. */
#ifndef CODEC_HEIF_STACK_H
#define CODEC_HEIF_STACK_H

#include <pthread.h>

#include "src/base/error.h"

/* Waits for the call, which runs on another thread, and so can't set this one's message. */
static inline imgpipe_status call_on_large_stack(void *(*function)(void *), void *argument)
{
    enum { STACK_SIZE = 4 << 20 };
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes))
        return fail_memory();
    const int failure = pthread_attr_setstacksize(&attributes, STACK_SIZE) ||
                        pthread_create(&thread, &attributes, function, argument) ||
                        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return failure ? fail(IMGPIPE_ERROR_MEMORY, "no memory for a codec's thread") : IMGPIPE_OK;
}

#endif

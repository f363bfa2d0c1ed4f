#include "tests/harness/alloc_fail.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The allocation that finds 0 here fails. */
static atomic_long countdown = -1;

static bool is_refused(void)
{
    if (countdown < 0 || countdown-- != 0)
        return false;
    errno = ENOMEM;
    return true;
}

__typeof__(malloc) __wrap_malloc, __real_malloc;
__typeof__(calloc) __wrap_calloc, __real_calloc;
__typeof__(realloc) __wrap_realloc, __real_realloc;
__typeof__(reallocarray) __wrap_reallocarray, __real_reallocarray;
__typeof__(aligned_alloc) __wrap_aligned_alloc, __real_aligned_alloc;
__typeof__(strdup) __wrap_strdup, __real_strdup;
__typeof__(strndup) __wrap_strndup, __real_strndup;
__typeof__(open_memstream) __wrap_open_memstream, __real_open_memstream;
__typeof__(pthread_create) __wrap_pthread_create, __real_pthread_create;

void *__wrap_malloc(size_t size)
{
    return is_refused() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return is_refused() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return is_refused() ? NULL : __real_realloc(memory, size);
}

void *__wrap_reallocarray(void *memory, size_t count, size_t size)
{
    return is_refused() ? NULL : __real_reallocarray(memory, count, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return is_refused() ? NULL : __real_aligned_alloc(alignment, size);
}

char *__wrap_strdup(const char *text)
{
    return is_refused() ? NULL : __real_strdup(text);
}

char *__wrap_strndup(const char *text, size_t length)
{
    return is_refused() ? NULL : __real_strndup(text, length);
}

FILE *__wrap_open_memstream(char **text, size_t *size)
{
    return is_refused() ? NULL : __real_open_memstream(text, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *user)
{
    return is_refused() ? EAGAIN : __real_pthread_create(thread, attributes, start, user);
}

void assert_survives_failed_allocations(AllocatingJob *job, const void *user)
{
    uint64_t expected = 0;
    ASSERT_OK(job(user, &expected));
    int failures = 0;
    for (long n = 0;; n++) {
        uint64_t digest = 0;
        countdown = n;
        const imgpipe_status status = job(user, &digest);
        const bool was_refused = atomic_exchange(&countdown, -1) < 0;
        if (status && (status != IMGPIPE_ERROR_MEMORY || !was_refused))
            ck_abort_msg("without allocation %ld: status %d, %s", n, status, imgpipe_error());
        if (!status && digest != expected)
            ck_abort_msg("without allocation %ld, the job passed with other results", n);
        failures += status != IMGPIPE_OK;
        if (!was_refused)
            break;
    }
    ck_assert_int_gt(failures, 0);
}

/* The transforms that are in use, and the latest few that are not. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/codec/icc/icc.h"

enum { MOST_SPARE = 16 };

typedef struct CachedTransform {
    IccTransform transform;
    struct CachedTransform *older;
    size_t users;
    IccSpace space;
    bool is_16bit;
    size_t size;
    uint8_t profile[];
} CachedTransform;

/* It is held while a transform is built, since the other threads most likely want the same one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CachedTransform *newest;

static void discard(CachedTransform *entry)
{
    icc_release(&entry->transform);
    free(entry);
}

static imgpipe_status take_or_build(const Buffer *profile, IccSpace space, bool is_16bit,
                                    CachedTransform **taken)
{
    for (CachedTransform **link = &newest, *entry; (entry = *link); link = &entry->older)
        if (entry->space == space && entry->is_16bit == is_16bit && entry->size == profile->size &&
            !memcmp(entry->profile, profile->data, profile->size)) {
            *link = entry->older;
            *taken = entry;
            return IMGPIPE_OK;
        }
    CachedTransform *entry = malloc(sizeof(*entry) + profile->size);
    if (!entry)
        return fail_memory();
    *entry = (CachedTransform){.space = space, .is_16bit = is_16bit, .size = profile->size};
    memcpy(entry->profile, profile->data, profile->size);
    const imgpipe_status status = icc_build(&entry->transform, profile, space, is_16bit);
    if (status)
        discard(entry);
    else
        *taken = entry;
    return status;
}

static void discard_oldest(void)
{
    int spare = 0;
    for (CachedTransform **link = &newest, *entry; (entry = *link);)
        if (!entry->users && ++spare > MOST_SPARE) {
            *link = entry->older;
            discard(entry);
        } else {
            link = &entry->older;
        }
}

imgpipe_status icc_open(const Buffer *profile, IccSpace space, bool is_16bit,
                        const IccTransform **transform)
{
    CachedTransform *entry = NULL;
    pthread_mutex_lock(&lock);
    const imgpipe_status status = take_or_build(profile, space, is_16bit, &entry);
    if (entry) {
        entry->users++;
        entry->older = newest;
        newest = entry;
        discard_oldest();
    }
    pthread_mutex_unlock(&lock);
    *transform = entry ? &entry->transform : NULL;
    return status;
}

void icc_close(const IccTransform *transform)
{
    if (!transform)
        return;
    pthread_mutex_lock(&lock);
    ((CachedTransform *)transform)->users--;
    pthread_mutex_unlock(&lock);
}

imgpipe_status icc_consume(Buffer *profile, IccSpace space, bool is_16bit, Warnings *warnings,
                           const IccTransform **transform)
{
    *transform = NULL;
    if (!profile->size) {
        if (space == ICC_CMYK)
            warnings_add(warnings, "it is CMYK with no colour profile, so its colours are a guess");
        return IMGPIPE_OK;
    }
    TRY(icc_open(profile, space, is_16bit, transform));
    profile->size = 0;
    if ((*transform)->fault) {
        warnings_add(warnings, "the colour profile %s, so the plain formula was used",
                     (*transform)->fault);
        icc_close(*transform);
        *transform = NULL;
    }
    return IMGPIPE_OK;
}

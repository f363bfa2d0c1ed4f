/* The transforms that are in use, and the latest few that are not. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/codec/icc/icc.h"

enum { MOST_SPARE = 16 };

/* What a transform is made from. */
typedef struct TransformKey {
    Buffer source; /* a profile, or code points */
    bool is_cicp;
    IccSpace space;
    bool is_16bit;
} TransformKey;

typedef struct CachedTransform {
    IccTransform transform;
    struct CachedTransform *older;
    size_t users;
    TransformKey key;
    uint8_t source[];
} CachedTransform;

/* It is held while a transform is built, since the other threads most likely want the same one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CachedTransform *newest;

static void discard(CachedTransform *entry)
{
    icc_release(&entry->transform);
    free(entry);
}

static bool is_same(const TransformKey *a, const TransformKey *b)
{
    return a->is_cicp == b->is_cicp && a->space == b->space && a->is_16bit == b->is_16bit &&
           a->source.size == b->source.size &&
           !memcmp(a->source.data, b->source.data, a->source.size);
}

static imgpipe_status take_or_build(TransformKey key, CachedTransform **taken)
{
    for (CachedTransform **link = &newest, *entry; (entry = *link); link = &entry->older)
        if (is_same(&entry->key, &key)) {
            *link = entry->older;
            *taken = entry;
            return IMGPIPE_OK;
        }
    CachedTransform *entry = malloc(sizeof(*entry) + key.source.size);
    if (!entry)
        return fail_memory();
    *entry = (CachedTransform){.key = key};
    entry->key.source.data = memcpy(entry->source, key.source.data, key.source.size);
    const imgpipe_status status =
        key.is_cicp ? icc_build_cicp(&entry->transform, key.source.data, key.space, key.is_16bit)
                    : icc_build(&entry->transform, &key.source, key.space, key.is_16bit);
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

static imgpipe_status open_transform(TransformKey key, const IccTransform **transform)
{
    CachedTransform *entry = NULL;
    pthread_mutex_lock(&lock);
    const imgpipe_status status = take_or_build(key, &entry);
    if (!status) {
        entry->users++;
        entry->older = newest;
        newest = entry;
        discard_oldest();
    }
    pthread_mutex_unlock(&lock);
    *transform = status ? NULL : &entry->transform;
    return status;
}

imgpipe_status icc_open(const Buffer *profile, IccSpace space, bool is_16bit,
                        const IccTransform **transform)
{
    return open_transform((TransformKey){*profile, false, space, is_16bit}, transform);
}

imgpipe_status icc_open_cicp(const uint8_t *cicp, IccSpace space, bool is_16bit,
                             const IccTransform **transform)
{
    const Buffer source = {(uint8_t *)cicp, .size = 2}; /* the primaries and the curve */
    return open_transform((TransformKey){source, true, space, is_16bit}, transform);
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

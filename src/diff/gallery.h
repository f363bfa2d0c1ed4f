/* The folder that diff's option "out" names: the failures' pictures, and a page to see them on. */
#ifndef DIFF_GALLERY_H
#define DIFF_GALLERY_H

#include "src/diff/judge.h"

typedef struct Gallery {
    Buffer index, pictures; /* paths */
    pthread_mutex_t lock;
    Buffer rows;        /* JavaScript, a line for each pair */
    bool has_lost_rows; /* for want of memory */
} Gallery;

/* Sets the paths, and removes an earlier run's page. */
imgpipe_status gallery_open(Gallery *gallery, const char *out);

/* Makes the folder, and removes an earlier run's pictures. Nothing else there is touched. */
imgpipe_status gallery_prepare(const Gallery *gallery, const Pairs *pairs);

/* Any thread may call. */
void gallery_add(Gallery *gallery, const char *name, const char *stem, Verdict verdict,
                 const Finding *finding, const Terms *terms);

imgpipe_status gallery_write(const Gallery *gallery, const Pairs *pairs, const DiffRules *rules,
                             const Events *events);
void gallery_free(Gallery *gallery);

static inline bool gallery_is_open(const Gallery *gallery)
{
    return gallery->index.size > 0;
}

#endif

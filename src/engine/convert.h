/* Encoded bytes in, encoded bytes out. Knows nothing of files. A converter serves one thread. */
#ifndef ENGINE_CONVERT_H
#define ENGINE_CONVERT_H

#include "src/base/buffer.h"
#include "src/base/error.h"
#include "src/base/warnings.h"
#include "src/engine/budget.h"
#include "src/engine/lanes.h"
#include "src/engine/options.h"

/* What came of one file. */
typedef struct Outcome {
    imgpipe_status status;
    char error[ERROR_SIZE];
    Warnings warnings;
    const char *decoder, *device, *encoder; /* NULL for a step that was not reached */
} Outcome;

/* The caller owns the buffers, and can use them again for the next file. */
typedef struct Item {
    Buffer input, output;
    /* The output is this many files, one after another: a page each, unless it is TIFF. */
    int pages;
    Buffer page_ends;
    FileType output_type;
    Outcome outcome;
} Item;

/* The bytes of one of the output's files, borrowed. */
Buffer item_page(const Item *item, int page);
void item_free(Item *item);

typedef struct Converter Converter;

/* What a run's converters share. It must outlive them. */
typedef struct Setup {
    const Options *options;
    const imgpipe_pipeline *pipeline;
    Budget *budget;
    Lanes *lanes;
    const atomic_bool *interrupted;
} Setup;

enum { MAX_BATCH = 64 };

imgpipe_status converter_new(const Setup *setup, int threads, Converter **converter);
void converter_free(Converter *converter); /* accepts NULL */

/* Gets each item as soon as it has its outcome, so that a batch's outputs don't pile up. */
typedef struct Receiver {
    void (*receive)(void *user, Item *item);
    /* Sees the pixels that failed to verify, before that, and may add to the message. */
    void (*mismatch)(void *user, Item *item, const imgpipe_view *expected,
                     const imgpipe_view *actual);
    void *user;
} Receiver;

/* Converts up to MAX_BATCH items. None harms another. An interrupt drops those not yet begun. */
void converter_run(Converter *converter, Item *const *items, size_t count, Receiver receiver);

/* Gives its memory back to the budget. A worker that has no more to do must call this. */
void converter_rest(Converter *self);

/* Records a status, and for a failure this thread's message. */
void outcome_set(Outcome *outcome, imgpipe_status status);

#endif

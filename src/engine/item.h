/* A file or a page on its way through the engine, and the steps that the CPU takes for it. */
#ifndef ENGINE_ITEM_H
#define ENGINE_ITEM_H

#include "src/base/error.h"
#include "src/codec/codec.h"
#include "src/codec/pdf/pdf.h"
#include "src/codec/tar/tar.h"
#include "src/engine/stamp.h"
#include "src/ops/resolve.h"

typedef struct Container Container;
typedef struct Item Item;
typedef struct Source Source;

typedef enum Verdict {
    VERDICT_OK,
    VERDICT_FAILED,
    VERDICT_SKIPPED,
    VERDICT_UNCHANGED,
    VERDICT_UPDATED,
    VERDICT_COUNT
} Verdict;

/* One of the pipeline's results. */
typedef struct Output {
    /* The sink's to set. */
    FileType type; /* to encode it as; FILE_UNKNOWN to get the pixels */
    const CodecOptions *options;
    imgpipe_view place;   /* where the pixels are to go, unless its data is NULL */
    Buffer path, ends;    /* its first file, and where each page's file ends in `bytes` */
    Container *container; /* takes the place of `bytes` */

    imgpipe_shape shape; /* foretold from the header, until it is computed */
    imgpipe_image image;
    Buffer bytes;
    const char *encoder;
    double x_dpi, y_dpi; /* of the encoded image, which may be gone */
    bool is_encoded;
} Output;

/* Items that reach the sink one at a time, and in this order. */
typedef struct ItemQueue {
    Item *first, *last;
    bool is_draining;
} ItemQueue;

/* Items are used again, so their buffers start empty but seldom need to grow. */
struct Item {
    /* The source's to set. */
    size_t index;
    Buffer path, bytes;
    Probe probe; /* only if the bytes are borrowed */
    int page;    /* of those bytes */
    Stamp stamp;
    uint64_t seed;      /* from draw_seed */
    CodecOptions hints; /* how to decode it; at first the run's options */
    Source *parts;      /* if it holds other items, which are taken in its stead */
    Verdict verdict;    /* any but VERDICT_OK sends it to the sink as it is */
    bool is_copy;       /* it is skipped, but a sink that writes files is to keep it */
    TarMember member;   /* if it is one */
    Margins margins;    /* of a PDF's page */
    Buffer pdf_info;    /* of a PDF: see pdf_survey */

    Item *parent;  /* whose part it is, or NULL */
    size_t number; /* its place among its source's items */
    Header header; /* zeroed until it is read */
    size_t scratch;
    uint64_t cost;      /* roughly the nanoseconds that the chain takes a core */
    size_t device_size; /* from offload_size, once it is bound for the GPU */
    bool wants_rgb, is_decoded;
    /* The sink's to set, or NULL: changes what the CPU has decoded. */
    imgpipe_status (*convert)(imgpipe_image *decoded);
    imgpipe_image decoded;
    Trace trace;
    Buffer notes; /* the sink's, to gather what the item's parts come to */
    Output *outputs;
    int output_count;

    imgpipe_status status;
    char error[ERROR_SIZE];
    Remarks remarks;
    char device[16]; /* empty unless the plan was reached */

    /* The scheduler's. */
    Item *next;
    ItemQueue *order; /* the outermost queue that it waits in, or NULL */
    ItemQueue own;    /* that queue, for an item that has parts and is in no other */
    bool is_split, is_done;
};

/* NULL if there is no memory. */
Item *item_new(int output_count);
void item_free(Item *item); /* accepts NULL */

/* Frees what an item holds, for one that item_new did not make. */
void item_release(Item *item);

/* Readies an item that holds no pixels for its next file. */
void item_reset(Item *item);

/* The memory of its coded bytes, and of its pixels in the host's or the sink's memory. */
size_t item_bytes_size(const Item *item);

/* Of an inspected item: its file's size, or a page's share of that. */
static inline size_t item_coded_size(const Item *item)
{
    return ceil_div(item->probe.size, (size_t)imax(item->header.pages, 1));
}
size_t item_pixels_size(const Item *item);

/* Fails the item with this thread's message, if the status is bad. Returns whether it is good. */
bool item_settle(Item *item, imgpipe_status status);

/* Tells the bytes' type, unless that is done, and reads the page's header. */
imgpipe_status item_inspect(Item *item);

/* The memory that the bytes, the decoder and the decoded page take. */
uint64_t item_decoding_need(const Item *item);

/* These two do what the GPU has not done, and so have the last word on a file. */
imgpipe_status item_decode(Item *item);
imgpipe_status output_encode(Output *output);

/* The bytes of one of the files that an output's `ends` part. */
Buffer output_page(const Output *output, int page);

/* Whether it is a part that shares the fate of its file. */
bool item_is_page(const Item *item);

static inline bool item_is_pending(const Item *item)
{
    return !item->status && item->verdict == VERDICT_OK;
}

#endif

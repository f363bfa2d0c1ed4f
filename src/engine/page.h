/* One page of an item on its way from bytes to bytes, and the steps that the CPU takes for it. */
#ifndef ENGINE_PAGE_H
#define ENGINE_PAGE_H

#include "src/codec/codec.h"
#include "src/engine/convert.h"
#include "src/engine/options.h"

typedef struct Page {
    Item *item;
    Probe probe;
    int number;
    Header header;
    imgpipe_shape output;
    size_t scratch; /* on the CPU */
    /* These keep their memory from page to page, to spare page faults. */
    imgpipe_image decoded, result;
    Buffer later_file; /* for a page that is not the first, and gets a file of its own */
    bool is_decoded;   /* by the CPU */
    bool is_encoded;   /* by the GPU */
} Page;

/* The memory that decoding takes for the file's bytes, and for a page's pixels. */
uint64_t page_bytes_need(const Probe *probe);
uint64_t page_pixels_need(const Options *options, const Header *header);

/* Reads the header of a page of the item, whose type is in the probe. */
imgpipe_status page_start(Page *page, const Options *options, const imgpipe_pipeline *pipeline,
                          Item *item, const Probe *probe, int number);

imgpipe_status page_decode(Page *page, const Options *options);

/* Where the page is encoded to. */
Buffer *page_bytes(Page *page);

/* Encodes the result, unless the GPU has, and adds it to the item's output. */
imgpipe_status page_finish(Page *page, const Options *options);

/* Fails the item if the status is bad. Returns whether the item is still good. */
bool page_settle(const Page *page, imgpipe_status status);

void page_release(Page *page);

#endif

/* A scanned PDF that is open while its pages are compared. */
#ifndef DIFF_SCAN_H
#define DIFF_SCAN_H

#include "src/engine/input/tree.h"
#include "src/engine/item.h"

/* Zeroed, it is closed. */
typedef struct OpenScan {
    PdfReader *reader;
    Probe whole;
    Buffer page;
    bool has_more; /* than its pages' images: a text layer, say, or annotations */
} OpenScan;

/* Whether an entry is a file that is named as a PDF. */
bool entry_is_pdf(const Tree *tree, size_t index);

/* Fails unless each page of such a file is a scan. */
imgpipe_status scan_check(const Tree *tree, size_t index);

/* Opens the item's bytes if they are a PDF. Close it even if this fails. */
imgpipe_status scan_open(OpenScan *self, Item *file);

/* Lets the item stand for one page, if the scan is open, and otherwise only sets its `page`. */
imgpipe_status scan_turn(OpenScan *self, Item *file, int page);

/* Lets the item stand for the whole file again. */
void scan_close(OpenScan *self, Item *file);

#endif

/* An output that takes items one after another, and is not held in memory. One thread at a time. */
#ifndef ENGINE_CONTAINER_H
#define ENGINE_CONTAINER_H

#include "src/engine/item.h"
#include "src/engine/output/member_names.h"
#include "src/engine/output/naming.h"
#include "src/engine/output/spool.h"

struct Container {
    FileType type;
    Spool spool; /* the destination's to open, unless the run is dry */
    bool is_dry;
    size_t count;     /* of what it has taken */
    int64_t reported; /* the items that were told as ok, ahead of its own end */
    bool is_lacking;  /* an item that it should have taken has failed */
    TarWriter *tar;
    MemberNames names;
    PdfWriter pdf;
    bool is_held; /* a PDF that goes to `held`, and not to the spool */
    Buffer held;
};

/* Of any other type than FILE_TAR or FILE_PDF, it is only its spool. */
imgpipe_status container_new(FileType type, bool is_dry, Container **container);

/* Once its spool is open, or instead. */
imgpipe_status container_start(Container *self, const char *path);
void container_hold(Container *self);

/*
 * Settles the names of the members that an output becomes, and leaves them in its `path`, each
 * ended by a NUL. The item must have its `member`.
 */
imgpipe_status container_name(Container *self, Item *item, Output *output, const Naming *naming);

/* Writes an output under those names. */
imgpipe_status container_add(Container *self, const Item *item, const Output *output);

/* `file` is the item that it is an output of. */
imgpipe_status container_finish(Container *self, const Item *file);
void container_free(Container *self); /* accepts NULL */

#endif

/*
 * Parts of imgpipe that are loaded on first use, since their libraries would slow every start.
 * src/codec/NAME/module.c or .cpp becomes libimgpipe-NAME.so, and mk/packages.mk has what it links.
 * It sees none of the library's functions, and exports one: imgpipe_NAME_open, which returns a
 * table that begins with IMGPIPE_VERSION as a `const char *`, or NULL.
 */
#ifndef BASE_MODULE_H
#define BASE_MODULE_H

#include "src/base/error.h"

/* A static one, of which only the first two are set. */
typedef struct Module {
    const char *name, *library; /* "opencv", and "OpenCV" for messages */
    const void *_Atomic table;
    char error[ERROR_SIZE];
} Module;

/* The module's table, or NULL and a message for IMGPIPE_ERROR_UNSUPPORTED. Any thread may call. */
const void *module_load(Module *module);

#endif

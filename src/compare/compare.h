/* The one comparison of pixels. */
#ifndef COMPARE_COMPARE_H
#define COMPARE_COMPARE_H

#include "imgpipe/imgpipe.h"

/*
 * Fails with IMGPIPE_ERROR_MISMATCH unless two host views hold the same image; the message says
 * how many pixels differ, and locates the first. RGB and BGR are compared colour by colour.
 */
imgpipe_status compare_views(const imgpipe_view *expected, const imgpipe_view *actual);

#endif

/* The pictures that a failed comparison leaves, whoever made it. */
#ifndef COMPARE_PICTURE_H
#define COMPARE_PICTURE_H

#include "src/base/file.h"
#include "src/compare/compare.h"

#define DIFF_PICTURE_ENDING ".diff.png"

/* RGB8, and within reason large enough for both. */
imgpipe_shape picture_shape(imgpipe_shape expected, imgpipe_shape actual);

/* The expected view in pale gray, with the differences marked. */
imgpipe_status picture_draw(const Comparison *comparison, imgpipe_image *picture);

/* The memory that pictures_write takes for views of these shapes. */
uint64_t pictures_need(imgpipe_shape expected, imgpipe_shape actual);

/* Sets `stem` to a path in the folder whose name resembles `name`, and suits any file system. */
imgpipe_status pictures_stem(const char *folder, const char *name, Buffer *stem);

/*
 * Writes STEM.expected.png, STEM.actual.png and STEM.diff.png, and makes their folder. If a view is
 * NULL, only the other is written.
 */
imgpipe_status pictures_write(const Comparison *comparison, const char *stem, Writing how);

/* Whether those two could have given a file this name. */
bool pictures_own_name(const char *name);

/* After a failed comparison: writes its pictures, and adds to the message where they are. */
void pictures_leave(const Comparison *comparison, const char *folder, const char *name);

#endif

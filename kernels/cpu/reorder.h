/* From RGB to BGR, and back. */
#ifndef KERNELS_CPU_REORDER_H
#define KERNELS_CPU_REORDER_H

#include "src/base/format.h"

/* Copies colour pixels with red and blue exchanged. The two rows must lie apart. */
typedef void RowReorder(void *to, const void *from, size_t count, imgpipe_format format);

RowReorder row_reorder_portable, row_reorder_avx2, row_reorder_avx512;

#endif

/* Which samples a rank gets in an epoch, and in which batches. */
#ifndef LOADER_ORDER_H
#define LOADER_ORDER_H

#include "src/loader/dataset.h"

typedef struct EpochOrder {
    size_t total, rank, world_size, batch_size;
    size_t count, batch_count; /* of this rank */
    /*
     * Ranks take the samples in turn, and this is 0. But of a set that must be streamed, each takes
     * one stretch from `first` on, and shuffles only within windows of so many.
     */
    size_t window, first;
    Buffer shuffled; /* a uint32_t for each of the total; empty for their own order */
} EpochOrder;

/* All ranks get as many batches, and none is empty. Only where that needs it, a sample comes twice.
 */
EpochOrder order_of(const Dataset *set, const imgpipe_loader_settings *settings);

imgpipe_status order_shuffle(EpochOrder *order, const Dataset *set, uint64_t seed, uint64_t epoch);

/* Where a batch begins among the rank's samples. For `batch_count`, where the last ends. */
size_t order_batch_start(const EpochOrder *order, size_t batch);

/* The index in the set of the rank's sample at that position. */
size_t order_sample(const EpochOrder *order, size_t position);

#endif

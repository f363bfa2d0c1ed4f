#include "src/loader/order.h"

#include "src/base/error.h"
#include "src/ops/resolve.h"

/* A window has at most so many samples, and on average at most so many bytes. */
enum { MAX_BUFFERED = 4096, MAX_BUFFERED_SIZE = 256 << 20 };

EpochOrder order_of(const Dataset *set, const imgpipe_loader_settings *settings)
{
    const size_t total = set->count, ranks = settings->world_size, size = settings->batch_size;
    EpochOrder order = {total, settings->rank, ranks, .batch_size = size};
    if (settings->flags & IMGPIPE_DROP_LAST) {
        order.batch_count = total / ranks / size;
        order.count = order.batch_count * size;
    } else {
        order.batch_count = ceil_div(ceil_div(total, ranks), size);
        order.count = size_max(total / ranks + (order.rank < total % ranks), order.batch_count);
    }
    if (set->is_streamed) {
        const size_t fit = MAX_BUFFERED_SIZE / (set->members_size / total + 1);
        order.window = size_max(size_min(fit, MAX_BUFFERED), 1);
        order.first = order.rank * (total / ranks) + size_min(order.rank, total % ranks);
    }
    return order;
}

/* Fisher and Yates's. */
static void shuffle(uint32_t *indices, size_t count, Facts *facts)
{
    for (size_t i = 1; i < count; i++) {
        const size_t other = size_min((size_t)(facts_draw(facts) * (double)(i + 1)), i);
        const uint32_t own = indices[i];
        indices[i] = indices[other];
        indices[other] = own;
    }
}

static bool begins_shard(const Dataset *set, size_t index)
{
    return !index || index == set->count ||
           dataset_sample(set, index)->path != dataset_sample(set, index - 1)->path;
}

/* The shards' first samples are shuffled at the array's end, and then spread out from its start. */
static void shuffle_streams(const EpochOrder *order, const Dataset *set, uint32_t *indices,
                            Facts *facts)
{
    size_t first = order->total, filled = 0;
    for (size_t i = 0; i < order->total; i++)
        if (begins_shard(set, i))
            indices[--first] = (uint32_t)i;
    shuffle(indices + first, order->total - first, facts);
    for (; first < order->total; first++) {
        uint32_t index = indices[first];
        do
            indices[filled++] = index++;
        while (!begins_shard(set, index));
    }
    const size_t end = size_min(order->first + order->count, order->total);
    for (size_t start = order->first; start < end; start += order->window)
        shuffle(indices + start, size_min(order->window, end - start), facts);
}

imgpipe_status order_shuffle(EpochOrder *order, const Dataset *set, uint64_t seed, uint64_t epoch)
{
    TRY(buffer_reset(&order->shuffled, order->total * sizeof(uint32_t)));
    uint32_t *indices = (uint32_t *)order->shuffled.data;
    Facts facts = {.random = draw_seed(seed, epoch, "", 0)};
    for (size_t i = 0; i < order->total; i++)
        indices[i] = (uint32_t)i;
    if (order->window)
        shuffle_streams(order, set, indices, &facts);
    else
        shuffle(indices, order->total, &facts);
    return IMGPIPE_OK;
}

/* A rank that would have nothing for its last batch keeps one sample back for it. */
size_t order_batch_start(const EpochOrder *order, size_t batch)
{
    return size_min(batch * order->batch_size, order->count - (order->batch_count - batch));
}

size_t order_sample(const EpochOrder *order, size_t position)
{
    const size_t place =
        (order->window ? order->first + position : position * order->world_size + order->rank) %
        order->total;
    return order->shuffled.size ? ((const uint32_t *)order->shuffled.data)[place] : place;
}

/* Reads a shard's samples: from their offsets, or else in the order in which they lie. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/common.h"
#include "src/base/error.h"
#include "src/loader/shards.h"

#define CHANGED "the shard has changed since it was listed"

static imgpipe_status check_size(const Dataset *set, const Sample *sample)
{
    uint64_t size = 0;
    for (size_t i = 0; i < sample->member_count && size <= set->max_sample_size; i++)
        size += dataset_members(set, sample)[i].size;
    return size > set->max_sample_size
               ? fail(IMGPIPE_ERROR_LIMIT, "it is larger than max-memory allows")
               : IMGPIPE_OK;
}

static imgpipe_status append_member(int file, const ShardMember *member, Buffer *bytes)
{
    TRY(buffer_reserve(bytes, member->size));
    for (uint64_t done = 0; done < member->size;) {
        const ssize_t got = TEMP_FAILURE_RETRY(pread(
            file, bytes->data + bytes->size, member->size - done, (off_t)(member->offset + done)));
        if (got <= 0)
            return got ? fail_errno("can't be read") : fail(IMGPIPE_ERROR_DAMAGED, CHANGED);
        done += (size_t)got;
        bytes->size += (size_t)got;
    }
    return IMGPIPE_OK;
}

imgpipe_status shard_read(const Dataset *set, const Sample *sample, Buffer *image, Buffer *others)
{
    TRY(check_size(set, sample));
    const int file = open(dataset_text(set, sample->path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return fail_errno("can't be read");
    imgpipe_status status = IMGPIPE_OK;
    for (size_t i = 0; i < sample->member_count && !status; i++)
        status = append_member(file, dataset_members(set, sample) + i,
                               i == sample->image ? image : others);
    close(file);
    return status;
}

/* ---- Streams ---- */

void shard_cursor_close(ShardCursor *cursor)
{
    tar_close(cursor->reader);
    tar_member_free(&cursor->member);
    buffer_free(&cursor->bytes);
    *cursor = (ShardCursor){0};
}

static imgpipe_status append_streamed(ShardCursor *cursor, const ShardMember *member, Buffer *bytes)
{
    bool has_ended = false;
    for (; cursor->passed <= member->number && !has_ended; cursor->passed++)
        TRY(tar_next(cursor->reader, &cursor->member, &has_ended));
    if (has_ended || cursor->member.size != member->size)
        return fail(IMGPIPE_ERROR_DAMAGED, CHANGED);
    TRY(tar_read(cursor->reader, &cursor->member, member->size, &cursor->bytes));
    return buffer_append(bytes, cursor->bytes.data, cursor->bytes.size);
}

imgpipe_status shard_cursor_read(ShardCursor *cursor, const Dataset *set, size_t index,
                                 Buffer *image, Buffer *others)
{
    const Sample *sample = dataset_sample(set, index);
    const ShardMember *members = dataset_members(set, sample);
    TRY(check_size(set, sample));
    imgpipe_status status = IMGPIPE_OK;
    if (!cursor->reader || cursor->path != sample->path || cursor->passed > members->number) {
        shard_cursor_close(cursor);
        cursor->path = sample->path;
        status = tar_open(dataset_text(set, sample->path), NULL, &cursor->reader);
    }
    for (size_t i = 0; i < sample->member_count && !status; i++)
        status = append_streamed(cursor, &members[i], i == sample->image ? image : others);
    if (status)
        shard_cursor_close(cursor);
    cursor->sample = index;
    return status;
}

typedef struct BufferedSample {
    size_t distance; /* from where the cursor stood, going on through the set and round again */
    size_t position;
    imgpipe_status status;
    Buffer image, others; /* after a failure, the first has the message */
} BufferedSample;

static int compare_distances(const void *a, const void *b)
{
    const BufferedSample *first = a, *second = b;
    return (first->distance > second->distance) - (first->distance < second->distance);
}

static int compare_positions(const void *a, const void *b)
{
    const BufferedSample *first = a, *second = b;
    return (first->position > second->position) - (first->position < second->position);
}

static void empty(ShuffleBuffer *buffer)
{
    BufferedSample *samples = (BufferedSample *)buffer->samples.data;
    for (; buffer->count; buffer->count--) {
        buffer_free(&samples[buffer->count - 1].image);
        buffer_free(&samples[buffer->count - 1].others);
    }
}

static imgpipe_status fill(ShuffleBuffer *buffer, const Dataset *set, const EpochOrder *order,
                           size_t start)
{
    const size_t count = size_min(order->window - start % order->window, order->count - start);
    empty(buffer);
    TRY(buffer_reset(&buffer->samples, count * sizeof(BufferedSample)));
    BufferedSample *samples = (BufferedSample *)buffer->samples.data;
    for (size_t i = 0; i < count; i++)
        samples[i] = (BufferedSample){
            (order_sample(order, start + i) + set->count - buffer->cursor.sample) % set->count,
            .position = start + i};
    buffer->start = start;
    buffer->count = count;
    qsort(samples, count, sizeof(*samples), compare_distances);
    for (BufferedSample *each = samples; each < samples + count; each++) {
        each->status = dataset_read(set, &buffer->cursor, order_sample(order, each->position),
                                    &each->image, &each->others);
        if (each->status) {
            each->image.size = 0;
            if (buffer_printf(&each->image, "%s", imgpipe_error()))
                each->status = IMGPIPE_ERROR_MEMORY;
        }
    }
    qsort(samples, count, sizeof(*samples), compare_positions);
    return IMGPIPE_OK;
}

static void swap(Buffer *a, Buffer *b)
{
    const Buffer first = *a;
    *a = *b;
    *b = first;
}

imgpipe_status shuffle_buffer_take(ShuffleBuffer *buffer, const Dataset *set,
                                   const EpochOrder *order, size_t position, Buffer *image,
                                   Buffer *others)
{
    if (position >= buffer->start + buffer->count)
        TRY(fill(buffer, set, order, position));
    BufferedSample *sample = (BufferedSample *)buffer->samples.data + (position - buffer->start);
    if (sample->status)
        return sample->image.size ? fail(sample->status, "%s", buffer_text(&sample->image))
                                  : fail_memory();
    swap(image, &sample->image);
    swap(others, &sample->others);
    return IMGPIPE_OK;
}

void shuffle_buffer_free(ShuffleBuffer *buffer)
{
    empty(buffer);
    shard_cursor_close(&buffer->cursor);
    buffer_free(&buffer->samples);
    buffer->start = 0;
}

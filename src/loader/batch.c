/* Hands a batch over: its tensors without gaps, and its samples in one block of memory. */
#include <stdlib.h>

#include "src/loader/loader.h"

/* No other file would fare better after these. */
static bool is_fatal(imgpipe_status status)
{
    return status == IMGPIPE_ERROR_MEMORY || status == IMGPIPE_ERROR_DEVICE;
}

static imgpipe_status first_failure(const imgpipe_loader *self, const QueuedBatch *batch)
{
    const bool leaves_out = self->settings.flags & IMGPIPE_LEAVE_OUT;
    for (const Outcome *each = batch->outcomes; each < batch->outcomes + batch->count; each++)
        if (leaves_out ? is_fatal(each->status) : each->status)
            return each->message.size ? fail(each->status, "%s", buffer_text(&each->message))
                                      : fail_memory();
    return IMGPIPE_OK;
}

static imgpipe_status move_element(const imgpipe_loader *self, void *tensor, size_t size, size_t to,
                                   size_t from)
{
    if (!size || to == from)
        return IMGPIPE_OK;
    uint8_t *bytes = tensor;
    if (self->settings.memory == IMGPIPE_CUDA)
        return cuda_copy(self->gpu, bytes + to * size, bytes + from * size, IMGPIPE_CUDA, size);
    memcpy(bytes + to * size, bytes + from * size, size);
    return IMGPIPE_OK;
}

static imgpipe_status close_gaps(const imgpipe_loader *self, const QueuedBatch *batch, size_t *kept)
{
    *kept = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->outcomes[i].status) {
            TRY(move_element(self, batch->images, loader_element_size(self), *kept, i));
            TRY(move_element(self, batch->masks, loader_mask_size(self), *kept, i));
            ++*kept;
        }
    return IMGPIPE_OK;
}

/* Lays out a block twice: first without memory, to learn its size. */
typedef struct Packer {
    uint8_t *block;
    size_t size;
} Packer;

static void *pack_space(Packer *packer, size_t size)
{
    void *space = packer->block ? packer->block + packer->size : NULL;
    packer->size += round_up(size, sizeof(double));
    return space;
}

/* With a NUL after them, so that a caption is a text. */
static const void *pack_bytes(Packer *packer, const void *bytes, size_t size)
{
    uint8_t *space = pack_space(packer, size + 1);
    if (space && size)
        memcpy(space, bytes, size);
    if (space)
        space[size] = '\0';
    return space;
}

static const char *pack_text(Packer *packer, const char *text)
{
    return pack_bytes(packer, text, strlen(text));
}

static const imgpipe_member *pack_members(Packer *packer, const Dataset *set, const Sample *sample,
                                          const uint8_t *bytes)
{
    imgpipe_member *packed = pack_space(packer, (sample->member_count - 1) * sizeof(*packed));
    for (size_t i = 0; i < sample->member_count; i++) {
        if (i == sample->image)
            continue;
        const ShardMember *member = dataset_members(set, sample) + i;
        const char *extension =
            pack_text(packer, member_extension(dataset_text(set, member->name)));
        const void *copy = pack_bytes(packer, bytes, member->size);
        if (packed)
            packed[i - (i > sample->image)] = (imgpipe_member){extension, copy, member->size};
        bytes += member->size;
    }
    return packed;
}

static imgpipe_sample pack_sample(Packer *packer, const Dataset *set, size_t index,
                                  const Outcome *outcome)
{
    const Sample *listed = dataset_sample(set, index);
    const Buffer *resolved = &outcome->trace.resolved;
    imgpipe_sample sample = {pack_text(packer, dataset_name(set, index)), .index = index,
                             .label = listed->label};
    if (outcome->message.size)
        sample.message = pack_text(packer, buffer_text(&outcome->message));
    if (outcome->status)
        return sample;
    sample.resolved = pack_bytes(packer, resolved->data, resolved->size);
    memcpy(sample.transform, outcome->trace.transform, sizeof(sample.transform));
    if (listed->member_count > 1) {
        sample.members = pack_members(packer, set, listed, outcome->members.data);
        sample.member_count = listed->member_count - 1;
    }
    return sample;
}

static void pack_batch(Packer *packer, const imgpipe_loader *self, const QueuedBatch *batch,
                       size_t kept)
{
    imgpipe_samples *head = pack_space(packer, sizeof(*head));
    imgpipe_sample *samples = pack_space(packer, batch->count * sizeof(*samples));
    for (size_t i = 0, good = 0, bad = kept; i < batch->count; i++) {
        const Outcome *outcome = &batch->outcomes[i];
        const imgpipe_sample sample =
            pack_sample(packer, &self->set, order_sample(&self->order, batch->start + i), outcome);
        if (samples)
            samples[outcome->status ? bad++ : good++] = sample;
    }
    if (head)
        *head = (imgpipe_samples){kept, batch->count - kept, samples};
}

imgpipe_status batch_hand_over(const imgpipe_loader *self, const QueuedBatch *batch,
                               imgpipe_samples **samples)
{
    size_t kept;
    TRY(first_failure(self, batch));
    TRY(close_gaps(self, batch, &kept));
    Packer packer = {0};
    pack_batch(&packer, self, batch, kept);
    if (!(packer = (Packer){.block = malloc(packer.size)}).block)
        return fail_memory();
    pack_batch(&packer, self, batch, kept);
    *samples = (imgpipe_samples *)packer.block;
    return IMGPIPE_OK;
}

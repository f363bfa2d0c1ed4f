#include "src/engine/coder.h"

#include <stdlib.h>

#include "src/codec/gpu.h"
#include "src/engine/device.h"

bool gpu_can_decode(const Item *item)
{
    return !item->status && !item->is_decoded && gpu_suits_decoding(&item->hints, &item->header);
}

bool gpu_can_encode(const Output *output)
{
    return output->type && gpu_suits_encoding(output->options, output->shape, output->type);
}

imgpipe_status offer_decoding(Executor *executor, Item *const *items, size_t count, void *stream)
{
    if (!executor->decode)
        return IMGPIPE_OK;
    Decode *offers = calloc(count + 1, sizeof(*offers)), *offer = offers;
    if (!offers)
        return fail_memory();
    for (size_t i = 0; i < count; i++)
        if (gpu_can_decode(items[i]))
            *offer++ = (Decode){&items[i]->probe,
                                items[i]->decoded.view,
                                .metadata = &items[i]->decoded.metadata,
                                .reduction = items[i]->header.reduction,
                                .region = items[i]->hints.region,
                                .page = items[i]->page};
    const imgpipe_status status =
        executor->decode(executor, offers, (size_t)(offer - offers), stream);
    offer = offers;
    for (size_t i = 0; i < count && !status; i++) {
        Item *item = items[i];
        const Decode *answer = offer->probe == &item->probe ? offer++ : NULL;
        if (answer && answer->is_done) {
            item->is_decoded = true;
            item->decoded.is_mask = answer->is_mask;
            item->remarks.decoder = gpu_codec_name(item->probe.type);
            warnings_merge(&item->remarks.warnings, &answer->warnings);
        }
    }
    free(offers);
    return status;
}

imgpipe_status offer_encoding(Executor *executor, Output *const *outputs, size_t count,
                              void *stream)
{
    if (!executor->encode)
        return IMGPIPE_OK;
    Encode *offers = calloc(count + 1, sizeof(*offers)), *offer = offers;
    if (!offers)
        return fail_memory();
    for (size_t i = 0; i < count; i++)
        if (gpu_can_encode(outputs[i]))
            *offer++ = (Encode){&outputs[i]->image, outputs[i]->options, outputs[i]->type,
                                .bytes = &outputs[i]->bytes};
    const imgpipe_status status =
        executor->encode(executor, offers, (size_t)(offer - offers), stream);
    offer = offers;
    for (size_t i = 0; i < count && !status; i++)
        if (offer->image == &outputs[i]->image && offer++->is_done) {
            outputs[i]->is_encoded = true;
            outputs[i]->encoder = gpu_codec_name(outputs[i]->type);
        }
    free(offers);
    return status;
}

imgpipe_status image_fetch(imgpipe_image *image, Executor *executor, void *stream)
{
    const imgpipe_view from = image->view;
    if (from.memory == IMGPIPE_HOST && from.stride == (ptrdiff_t)shape_row_size(from.shape))
        return IMGPIPE_OK;
    TRY(buffer_reset(&image->pixels, shape_size(from.shape)));
    image->view = view_packed(image->pixels.data, from.shape, IMGPIPE_HOST);
    if (from.memory != IMGPIPE_HOST)
        return executor_copy(executor, &image->view, &from, stream);
    view_copy(&image->view, &from);
    return IMGPIPE_OK;
}

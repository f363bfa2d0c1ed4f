/* HEIC through libheif, which also crops and turns it. */
#include <string.h>

#include "src/base/error.h"
#include "src/codec/convert.h"
#include "src/codec/exif.h"
#include "src/codec/heif/boxes.h"
#include "src/codec/heif/library.h"
#include "src/codec/heif/stack.h"

#define refuse(status, ...) fail(status, "can't read this HEIF: " __VA_ARGS__)

typedef struct HeifReader {
    const HeifLibrary *heif;
    HeifContext *context;
    HeifHandle *handle;
    HeifImage *image;
    imgpipe_shape shape;
    HeifError error; /* of decode_frame */
} HeifReader;

static imgpipe_status check(HeifError error)
{
    if (!error.code)
        return IMGPIPE_OK;
    if (error.subcode == HEIF_NO_CODEC || error.code == HEIF_NO_PLUGIN)
        return refuse(IMGPIPE_ERROR_UNSUPPORTED, "%s; " HEIF_ADVICE, error.message);
    const bool is_unsupported =
        error.code == HEIF_UNSUPPORTED_FILE || error.code == HEIF_UNSUPPORTED_FEATURE;
    return refuse(error.subcode == HEIF_OVER_LIMIT ? IMGPIPE_ERROR_LIMIT
                  : error.code == HEIF_NO_MEMORY   ? IMGPIPE_ERROR_MEMORY
                  : is_unsupported                 ? IMGPIPE_ERROR_UNSUPPORTED
                                                   : IMGPIPE_ERROR_DAMAGED,
                  "%.*s", (int)strcspn(error.message, "\n"), error.message);
}

/* Close it even if this fails. */
static imgpipe_status reader_open(HeifReader *self, const Probe *probe)
{
    const HeifLibrary *heif = heif_library();
    *self = (HeifReader){.heif = heif};
    if (!heif)
        return IMGPIPE_ERROR_UNSUPPORTED;
    TRY(boxes_check_whole(probe));
    if (!(self->context = heif->context_alloc()))
        return fail_memory();
    if (heif->context_set_max_decoding_threads) /* the threads are --jobs' to count */
        heif->context_set_max_decoding_threads(self->context, 0);
    TRY(check(heif->context_read_from_memory_without_copy(self->context, probe->bytes, probe->size,
                                                          NULL)));
    TRY(check(heif->context_get_primary_image_handle(self->context, &self->handle)));
    const HeifHandle *handle = self->handle;
    self->shape =
        (imgpipe_shape){heif->image_handle_get_width(handle), heif->image_handle_get_height(handle),
                        format_make(heif->image_handle_has_alpha_channel(handle) ? 4 : 3,
                                    heif->image_handle_get_luma_bits_per_pixel(handle) > 8)};
    return IMGPIPE_OK;
}

static void reader_close(const HeifReader *self)
{
    if (self->image)
        self->heif->image_release(self->image);
    if (self->handle)
        self->heif->image_handle_release(self->handle);
    if (self->context)
        self->heif->context_free(self->context);
}

static imgpipe_status inspect(const Probe *probe, int page, Header *header)
{
    (void)page;
    HeifReader reader;
    const imgpipe_status status = reader_open(&reader, probe);
    if (!status) {
        header->shape = reader.shape;
        header->full = (imgpipe_shape){reader.heif->image_handle_get_ispe_width(reader.handle),
                                       reader.heif->image_handle_get_ispe_height(reader.handle),
                                       reader.shape.format};
        header->scratch = BOXES_DECODER_COPIES * (uint64_t)shape_size(header->full);
        header->is_lossy = true;
    }
    reader_close(&reader);
    return status;
}

/* ---- The pixels ---- */

static void widen_row(uint16_t *to, const uint8_t *from, size_t count, int bits)
{
    const uint32_t most = (1U << bits) - 1;
    for (size_t i = 0; i < count; i++) {
        const uint32_t level = (uint32_t)imin(load_le16(from + 2 * i), (int)most);
        to[i] = (uint16_t)((level * UINT16_MAX + most / 2) / most);
    }
}

static void *decode_frame(void *reader)
{
    HeifReader *self = reader;
    const imgpipe_format format = self->shape.format;
    const int layout =
        (format_is_16bit(format) ? HEIF_RGB16_LE : HEIF_RGB8) + format_has_alpha(format);
    self->error =
        self->heif->decode_image(self->handle, &self->image, HEIF_SPACE_RGB, layout, NULL);
    return NULL;
}

static imgpipe_status read_pixels(HeifReader *self, imgpipe_image *image)
{
    const HeifLibrary *heif = self->heif;
    const imgpipe_shape shape = self->shape;
    const bool is_deep = format_is_16bit(shape.format), has_alpha = format_has_alpha(shape.format);
    TRY(call_on_large_stack(decode_frame, self));
    TRY(check(self->error));
    int stride = 0;
    const uint8_t *row =
        heif->image_get_plane_readonly(self->image, HEIF_CHANNEL_INTERLEAVED, &stride);
    const int bits = heif->image_get_bits_per_pixel_range(self->image, HEIF_CHANNEL_INTERLEAVED);
    if (!row || heif->image_get_width(self->image, HEIF_CHANNEL_INTERLEAVED) != shape.width ||
        heif->image_get_height(self->image, HEIF_CHANNEL_INTERLEAVED) != shape.height ||
        stride < (ptrdiff_t)shape_row_size(shape) || (is_deep && (bits <= 8 || bits > 16)))
        return refuse(IMGPIPE_ERROR_DAMAGED, "its pixels are not what its header says");
    TRY(image_reset(image, shape));
    for (int y = 0; y < shape.height; y++, row += stride)
        if (is_deep)
            widen_row((uint16_t *)view_row(&image->view, y), row, shape_row_size(shape) / 2, bits);
        else
            memcpy(view_row(&image->view, y), row, shape_row_size(shape));
    if (has_alpha && heif->image_handle_is_premultiplied_alpha(self->handle))
        view_divide_by_alpha(image->view);
    return IMGPIPE_OK;
}

/* ---- The metadata ---- */

/* The first item of this type and content type, if there is one. */
static imgpipe_status read_block(const HeifReader *self, const char *type, const char *content,
                                 Buffer *block)
{
    const HeifLibrary *heif = self->heif;
    uint32_t ids[16];
    const int count =
        heif->image_handle_get_list_of_metadata_block_IDs(self->handle, type, ids, COUNT_OF(ids));
    for (int i = 0; i < count; i++) {
        const char *found = heif->image_handle_get_metadata_content_type(self->handle, ids[i]);
        const size_t size = heif->image_handle_get_metadata_size(self->handle, ids[i]);
        if (!size || (content && (!found || strcmp(found, content) != 0)))
            continue;
        TRY(buffer_reset(block, size));
        return check(heif->image_handle_get_metadata(self->handle, ids[i], block->data));
    }
    return IMGPIPE_OK;
}

static imgpipe_status read_colour(const HeifReader *self, Metadata *metadata)
{
    const HeifLibrary *heif = self->heif;
    const size_t size = heif->image_handle_get_raw_color_profile_size(self->handle);
    if (size) {
        TRY(buffer_reset(&metadata->profile, size));
        return check(
            heif->image_handle_get_raw_color_profile(self->handle, metadata->profile.data));
    }
    HeifNclx *nclx = NULL;
    if (!heif->image_handle_get_nclx_color_profile(self->handle, &nclx).code && nclx) {
        boxes_take_colour(metadata, nclx->primaries, nclx->transfer);
        heif->nclx_color_profile_free(nclx);
    }
    return IMGPIPE_OK;
}

static imgpipe_status read_metadata(const HeifReader *self, Metadata *metadata)
{
    TRY(read_colour(self, metadata));
    TRY(read_block(self, "mime", "application/rdf+xml", &metadata->xmp));
    Buffer block = {0};
    imgpipe_status status = read_block(self, "Exif", NULL, &block);
    if (!status)
        status = exif_take(block.data, block.size, &metadata->exif);
    buffer_free(&block);
    exif_mark_upright(&metadata->exif); /* as the pixels are, even with --no-orient */
    return status;
}

static imgpipe_status decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    (void)page;
    HeifReader reader;
    imgpipe_status status = reader_open(&reader, probe);
    if (!status)
        status = read_pixels(&reader, image);
    if (!status)
        status = read_metadata(&reader, &image->metadata);
    if (!status)
        boxes_warn_of_others(probe, remarks);
    reader_close(&reader);
    return status;
}

const Codec heif_codec = {"libheif", .reads = 1U << FILE_HEIF, .inspect = inspect,
                          .decode = decode};

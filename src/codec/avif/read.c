#include <math.h>
#include <string.h>

#include "src/base/error.h"
#include "src/codec/avif/avif.h"
#include "src/codec/exif.h"
#include "src/codec/heif/boxes.h"
#include "src/codec/heif/stack.h"

typedef struct AvifReader {
    const AvifModule *avif;
    avifDecoder *decoder;
    imgpipe_shape stored; /* in colour, even if the file is gray */
    imgpipe_shape shape;
    Box aperture; /* the part that is the picture */
    bool has_bad_aperture;
    avifResult result; /* of decode_frame */
} AvifReader;

/* A clean aperture is a length, and the offset of its centre from the image's, as fractions. */
static bool cut_side(int side, const uint32_t length[2], const uint32_t offset[2], int *start,
                     int *size)
{
    if (!length[1] || !offset[1])
        return false;
    const double kept = round((double)length[0] / length[1]);
    const double first = floor((side - kept) / 2 + (double)(int32_t)offset[0] / offset[1]);
    if (kept < 1 || first < 0 || first + kept > side)
        return false;
    *start = (int)first;
    *size = (int)kept;
    return true;
}

static bool find_aperture(const avifCleanApertureBox *clap, imgpipe_shape shape, Box *box)
{
    return cut_side(shape.width, (uint32_t[]){clap->widthN, clap->widthD},
                    (uint32_t[]){clap->horizOffN, clap->horizOffD}, &box->x, &box->width) &&
           cut_side(shape.height, (uint32_t[]){clap->heightN, clap->heightD},
                    (uint32_t[]){clap->vertOffN, clap->vertOffD}, &box->y, &box->height);
}

static void measure(AvifReader *self)
{
    const avifImage *image = self->decoder->image;
    const int alpha = self->decoder->alphaPresent ? 1 : 0;
    const int colours = image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? 1 : 3;
    self->stored = (imgpipe_shape){(int)image->width, (int)image->height,
                                   format_make(3 + alpha, image->depth > 8)};
    const bool is_cut = image->transformFlags & AVIF_TRANSFORM_CLAP;
    self->has_bad_aperture = is_cut && !find_aperture(&image->clap, self->stored, &self->aperture);
    if (!is_cut || self->has_bad_aperture)
        self->aperture = (Box){0, 0, self->stored.width, self->stored.height};
    self->shape = (imgpipe_shape){self->aperture.width, self->aperture.height,
                                  format_make(colours + alpha, image->depth > 8)};
}

/* Close it even if this fails. */
static imgpipe_status reader_open(AvifReader *self, const Probe *probe)
{
    *self = (AvifReader){.avif = avif_module()};
    if (!self->avif)
        return IMGPIPE_ERROR_UNSUPPORTED;
    TRY(boxes_check_whole(probe));
    avifDecoder *decoder = self->decoder = self->avif->DecoderCreate();
    if (!decoder)
        return fail_memory();
    decoder->strictFlags =
        AVIF_STRICT_DISABLED; /* early encoders left out boxes that add nothing */
    avifResult result = self->avif->DecoderSetIOMemory(decoder, probe->bytes, probe->size);
    if (!result)
        result = self->avif->DecoderParse(decoder);
    if (result && strstr(decoder->diag.error, "too large"))
        return fail(IMGPIPE_ERROR_LIMIT, "can't read this AVIF: %s", decoder->diag.error);
    TRY(avif_status(result, "read", &decoder->diag));
    measure(self);
    return IMGPIPE_OK;
}

static void reader_close(const AvifReader *self)
{
    if (self->decoder)
        self->avif->DecoderDestroy(self->decoder);
}

/* Quarter turns to the left come first, and then a mirror. Exif's own tag does not count. */
static int orientation_of(const avifImage *image)
{
    static const uint8_t by_turns_and_mirror[4][3] = {{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}};
    const int axis = *(const uint8_t *)&image->imir & 1; /* its one field has had two names */
    const int turns = image->transformFlags & AVIF_TRANSFORM_IROT ? image->irot.angle & 3 : 0;
    return by_turns_and_mirror[turns][image->transformFlags & AVIF_TRANSFORM_IMIR ? 1 + axis : 0];
}

imgpipe_status avif_inspect(const Probe *probe, int page, Header *header)
{
    (void)page;
    AvifReader reader;
    const imgpipe_status status = reader_open(&reader, probe);
    if (!status) {
        const avifImage *image = reader.decoder->image;
        header->shape = reader.shape;
        header->full = reader.stored;
        header->orientation = orientation_of(image);
        header->scratch = BOXES_DECODER_COPIES * (uint64_t)shape_size(reader.stored);
        header->is_lossy = image->matrixCoefficients != AVIF_MATRIX_COEFFICIENTS_IDENTITY;
    }
    reader_close(&reader);
    return status;
}

/* In place, since no pixel moves towards the end. */
static void keep_aperture(const AvifReader *self, const imgpipe_view *stored)
{
    const imgpipe_format format = self->shape.format;
    const size_t step = format_pixel_size(stored->shape.format), size = format_pixel_size(format);
    const size_t row_size = shape_row_size(self->shape);
    uint8_t *to = stored->data;
    for (int y = 0; y < self->shape.height; y++, to += row_size) {
        const uint8_t *from = view_row(stored, self->aperture.y + y) + self->aperture.x * step;
        if (size == step)
            memmove(to, from, row_size);
        else /* gray is blue, which alpha follows */
            for (int x = 0; x < self->shape.width; x++)
                memmove(to + x * size, from + x * step + step - size, size);
    }
}

static void *decode_frame(void *reader)
{
    AvifReader *self = reader;
    self->result = self->avif->DecoderNextImage(self->decoder);
    return NULL;
}

static imgpipe_status read_pixels(AvifReader *self, imgpipe_image *image)
{
    enum { LARGEST_TILE = 1 << 20 };
    avifDecoder *decoder = self->decoder;
    /* The limits were checked against the header, which the coded frame might contradict. */
    decoder->imageSizeLimit = (uint32_t)size_min(
        decoder->imageSizeLimit, size_max(2 * shape_pixels(self->stored), LARGEST_TILE));
    TRY(call_on_large_stack(decode_frame, self));
    TRY(avif_status(self->result, "read", &decoder->diag));
    const avifImage *planes = decoder->image;
    if ((int)planes->width != self->stored.width || (int)planes->height != self->stored.height)
        return fail(IMGPIPE_ERROR_DAMAGED, "can't read this AVIF: its header has another size");
    TRY(image_reset(image, self->stored));
    TRY(avif_planes_to_pixels(planes, &image->view));
    if (shape_equal(self->shape, self->stored))
        return IMGPIPE_OK;
    keep_aperture(self, &image->view);
    image->pixels.size = shape_size(self->shape);
    return image_adopt_pixels(image, self->shape);
}

static imgpipe_status read_metadata(const avifImage *image, Metadata *metadata)
{
    TRY(buffer_append(&metadata->profile, image->icc.data, image->icc.size));
    TRY(buffer_append(&metadata->xmp, image->xmp.data, image->xmp.size));
    boxes_take_colour(metadata, image->colorPrimaries, image->transferCharacteristics);
    return exif_take(image->exif.data, image->exif.size, &metadata->exif);
}

static void remark(const AvifReader *self, const Probe *probe, Remarks *remarks)
{
    if (self->has_bad_aperture)
        warnings_add(&remarks->warnings, "its crop lies outside the image, and was ignored");
    remarks->is_partial = self->decoder->imageCount > 1;
    if (remarks->is_partial)
        warnings_add(&remarks->warnings, "only the first frame of the animation was read");
    else
        boxes_warn_of_others(probe, remarks);
}

imgpipe_status avif_decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    (void)page;
    AvifReader reader;
    imgpipe_status status = reader_open(&reader, probe);
    if (!status)
        status = read_pixels(&reader, image);
    if (!status)
        status = read_metadata(reader.decoder->image, &image->metadata);
    if (!status)
        remark(&reader, probe, remarks);
    reader_close(&reader);
    return status;
}

/* From stored samples to pixels: the Decode array, palettes, inks and cropping. */
#include <math.h>
#include <string.h>

#include "kernels/cpu/isa.h"
#include "kernels/png/unfilter.h"
#include "src/codec/pdf/image.h"

imgpipe_format pdf_image_format(const PdfImage *image, int components, bool is_16bit)
{
    bool is_gray = components == 1;
    for (int i = 0; i < image->palette_size; i++)
        is_gray &= !memcmp(image->palette[i], image->palette[i] + 1, 2);
    return format_make(is_gray ? 1 : 3, is_16bit);
}

static int scale(const RowMapper *self, int component, int sample, int top)
{
    const PdfImage *image = self->image;
    const double *range = image->decode[component];
    const double value = range[0] + (range[1] - range[0]) * sample / self->max;
    if (!image->palette_size)
        return (int)lround(fmin(fmax(value, 0), 1) * top);
    return image->coding == CODING_JPX ? imin(sample, image->palette_size - 1)
                                       : (int)lround(fmin(fmax(value, 0), image->palette_size - 1));
}

void row_mapper_init(RowMapper *self)
{
    const PdfImage *image = self->image;
    const int channels = format_channels(self->to->shape.format);
    self->is_plain = channels == self->step && channels == self->components &&
                     (self->bits == 8 || (self->bits == 1 && channels == 1 && !image->shown.x));
    for (int c = 0; c < imax(self->components, channels) && self->bits <= 8; c++)
        for (int sample = 0; sample < 256; sample++) {
            const int level = scale(self, image->palette_size ? 0 : c, sample, 255);
            self->levels[c][sample] =
                image->palette_size ? image->palette[level][c] : (uint8_t)level;
            self->is_plain &= sample >> self->bits ||
                              self->levels[c][sample] == (self->bits == 1 ? sample * 255 : sample);
        }
}

static int sample_at(const RowMapper *self, const uint8_t *row, size_t index)
{
    const size_t bit = index * (size_t)self->bits;
    const uint8_t *byte = row + bit / 8;
    if (self->bits == 16)
        return self->is_native ? *(const uint16_t *)byte : byte[0] << 8 | byte[1];
    return *byte >> (8 - self->bits - bit % 8) & ((1 << self->bits) - 1);
}

static void put_inks(const RowMapper *self, uint8_t *to, const uint8_t *row, size_t from)
{
    enum { CHUNK_PIXELS = 1024 };
    uint8_t cmyk[CHUNK_PIXELS][4];
    for (size_t left = (size_t)self->image->shown.width, count; left;
         left -= count, to += 3 * count) {
        count = size_min(left, CHUNK_PIXELS);
        for (size_t i = 0; i < count; i++, from += (size_t)self->step)
            for (size_t c = 0; c < 4; c++)
                cmyk[i][c] = self->levels[c][sample_at(self, row, from + c)];
        icc_convert(self->inks, to, cmyk, count);
    }
}

void row_mapper_put(const RowMapper *self, const uint8_t *row, int y)
{
    static const PngUnfilterKernels *const kernels[ISA_COUNT] = EACH_ISA(&png_unfilter);
    const Box shown = self->image->shown;
    if (y < shown.y || y - shown.y >= shown.height)
        return;
    const int channels = format_channels(self->to->shape.format);
    const int advance = self->components > 1; /* a palette's index serves each channel */
    uint8_t *to = view_row(self->to, y - shown.y);
    size_t from = (size_t)shown.x * (size_t)self->step;
    if (self->inks) {
        put_inks(self, to, row, from);
        return;
    }
    if (self->is_plain && self->bits == 1)
        kernels[isa_best()]->unpack_mask(to, row, (size_t)shown.width);
    else if (self->is_plain)
        memcpy(to, row + from, shape_row_size(self->to->shape));
    for (size_t i = 0; i < (size_t)shown.width * channels && !self->is_plain; from += self->step)
        for (int c = 0; c < channels; c++, i++) {
            const int sample = sample_at(self, row, from + (size_t)(c * advance));
            if (self->bits == 16)
                ((uint16_t *)to)[i] = (uint16_t)scale(self, c, sample, UINT16_MAX);
            else if (self->components == 4)
                to[i] = level_of_inks(self->levels[c][sample],
                                      self->levels[3][sample_at(self, row, from + 3)]);
            else
                to[i] = self->levels[c][sample];
        }
}

/* A page is Group 4 for a mask, and otherwise Deflate of the differences between neighbours. */
#include "src/codec/tiff/tiff.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

#include "kernels/cpu/isa.h"
#include "kernels/png/pack.h"
#include "src/codec/tiff/directory.h"

enum { STRIP_SIZE = 2 * DEFLATE_BLOCK_SIZE, STRIPS_PER_TRIAL = 16 };

typedef struct TiffWriter {
    TiffFile file;
    const PngPackKernels *kernels;
    const imgpipe_view *image;
    int strip_rows;
    struct libdeflate_compressor *compressor;
    bool runs_suffice;
    Buffer rows, with_runs, with_matches;
} TiffWriter;

/* ---- Tags ---- */

static bool set_layout(const TiffWriter *self, bool bilevel)
{
    TIFF *tiff = self->file.tiff;
    const imgpipe_shape shape = self->image->shape;
    const int photometric = bilevel                             ? PHOTOMETRIC_MINISWHITE
                            : format_colours(shape.format) == 1 ? PHOTOMETRIC_MINISBLACK
                                                                : PHOTOMETRIC_RGB;
    return TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, shape.width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, shape.height) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, self->strip_rows) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, format_channels(shape.format)) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE,
                        bilevel ? 1 : 8 * format_sample_size(shape.format)) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION,
                        bilevel ? COMPRESSION_CCITTFAX4 : COMPRESSION_ADOBE_DEFLATE) &&
           (bilevel || TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL)) &&
           (!format_has_alpha(shape.format) ||
            TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, (uint16_t[]){EXTRASAMPLE_UNASSALPHA}));
}

static bool set_palette(TIFF *tiff, const Palette *palette)
{
    uint16_t map[3][PALETTE_SIZE] = {0};
    for (int i = 0; i < palette->count; i++)
        for (int c = 0; c < 3; c++)
            map[c][i] = (uint16_t)(palette->rgb[i][c] * 257);
    return TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE) &&
           TIFFSetField(tiff, TIFFTAG_COLORMAP, map[0], map[1], map[2]);
}

/* Older versions of libtiff count IPTC in words. */
static bool set_bytes(TIFF *tiff, uint32_t tag, const Buffer *bytes)
{
    if (!bytes->size)
        return true;
    const size_t width = (size_t)TIFFDataWidth(TIFFFieldDataType(TIFFFieldWithTag(tiff, tag)));
    return TIFFSetField(tiff, tag, (uint32_t)(bytes->size / width), bytes->data);
}

static imgpipe_status write_metadata(TiffWriter *self, const Metadata *metadata)
{
    static const uint16_t links[] = {TIFFTAG_EXIFIFD, TIFFTAG_GPSIFD};
    TIFF *tiff = self->file.tiff;
    bool set = true;
    if (metadata->x_dpi > 0 && metadata->y_dpi > 0)
        set = TIFFSetField(tiff, TIFFTAG_XRESOLUTION, metadata->x_dpi) &&
              TIFFSetField(tiff, TIFFTAG_YRESOLUTION, metadata->y_dpi) &&
              TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    if (metadata->palette.count)
        set &= set_palette(tiff, &metadata->palette);
    set &= set_bytes(tiff, TIFFTAG_ICCPROFILE, &metadata->profile);
    set &= set_bytes(tiff, TIFFTAG_XMLPACKET, &metadata->xmp);
    set &= set_bytes(tiff, TIFFTAG_RICHTIFFIPTC, &metadata->iptc);
    for (size_t i = 0; i < TIFF_TEXT_TAG_COUNT; i++) {
        const char *text = tiff_exif_text(&metadata->exif, TIFF_TEXT_TAGS[i]);
        if (text)
            set &= TIFFSetField(tiff, TIFF_TEXT_TAGS[i], text);
    }
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        uint64_t offset;
        TRY(tiff_embed_exif(self->file.bytes, &metadata->exif, links[i], &offset));
        if (offset)
            set &= TIFFSetField(tiff, links[i], offset);
    }
    return set ? IMGPIPE_OK : tiff_failure(&self->file);
}

/* ---- Group 4 ---- */

static imgpipe_status write_mask(TiffWriter *self)
{
    const imgpipe_shape shape = self->image->shape;
    const size_t size = ceil_div(shape.width, 8), words = ceil_div(size, sizeof(uint64_t));
    TRY(buffer_reset(&self->rows, words * sizeof(uint64_t)));
    uint64_t *row = memset(self->rows.data, 0, self->rows.size);
    for (int y = 0; y < shape.height; y++) {
        self->kernels->pack_mask(self->rows.data, view_row(self->image, y), shape.width);
        for (size_t i = 0; i < words; i++)
            row[i] = ~row[i]; /* the codes are made for black ones on white zeros */
        if (TIFFWriteScanline(self->file.tiff, row, y, 0) < 0)
            return tiff_failure(&self->file);
    }
    return IMGPIPE_OK;
}

/* ---- Deflate ---- */

static void take_differences(const TiffWriter *self, uint8_t *to, const uint8_t *row)
{
    const imgpipe_shape shape = self->image->shape;
    const size_t size = shape_row_size(shape), step = format_pixel_size(shape.format);
    if (!format_is_16bit(shape.format)) {
        memcpy(to, row, step);
        self->kernels->filter_up(to + step, row + step, row, size - step);
        return;
    }
    const uint16_t *samples = (const uint16_t *)row;
    for (size_t i = 0, back = step / 2; i < size / 2; i++)
        ((uint16_t *)to)[i] = htole16(samples[i] - (i < back ? 0 : samples[i - back]));
}

static imgpipe_status deflate_runs(TiffWriter *self, uint8_t *bytes, size_t size)
{
    Buffer *stream = &self->with_runs;
    stream->size = 0;
    TRY(buffer_append(stream, "\x78\x01", 2));
    bytes[-1] = (uint8_t)~bytes[0];
    BitSink sink = {0};
    for (size_t done = 0; done < size; done += DEFLATE_BLOCK_SIZE) {
        const size_t block = size_min(size - done, DEFLATE_BLOCK_SIZE);
        TRY(buffer_reserve(stream, DEFLATE_BLOCK_BOUND));
        sink.next = stream->data + stream->size;
        self->kernels->deflate_block(&sink, bytes + done, (int)block, done + block == size);
        stream->size = (size_t)(sink.next - stream->data);
    }
    stream->size += sink.count > 0;
    const uint32_t adler = htobe32(libdeflate_adler32(1, bytes, size));
    return buffer_append(stream, &adler, sizeof(adler));
}

static imgpipe_status deflate_matches(TiffWriter *self, const uint8_t *bytes, size_t size)
{
    Buffer *stream = &self->with_matches;
    TRY(buffer_reset(stream, libdeflate_zlib_compress_bound(self->compressor, size)));
    stream->size =
        libdeflate_zlib_compress(self->compressor, bytes, size, stream->data, stream->size);
    return IMGPIPE_OK;
}

/*
 * PNG's coder, which finds only runs, is several times faster than libdeflate, and as good on
 * photographs, but not on drawings or on gray stored as colour. A trial now and then tells which.
 */
static imgpipe_status write_strip(TiffWriter *self, int strip, uint8_t *bytes, size_t size)
{
    const bool is_trial = strip % STRIPS_PER_TRIAL == 0;
    if (is_trial || self->runs_suffice)
        TRY(deflate_runs(self, bytes, size));
    if (is_trial || !self->runs_suffice)
        TRY(deflate_matches(self, bytes, size));
    if (is_trial)
        self->runs_suffice = self->with_runs.size <= self->with_matches.size / 8 * 9;
    const Buffer *stream = self->runs_suffice ? &self->with_runs : &self->with_matches;
    return TIFFWriteRawStrip(self->file.tiff, strip, stream->data, (tmsize_t)stream->size) < 0
               ? tiff_failure(&self->file)
               : IMGPIPE_OK;
}

static imgpipe_status write_samples(TiffWriter *self)
{
    enum { MARGIN = 16 }; /* deflate_block looks one byte back */
    const int height = self->image->shape.height;
    const size_t row_size = shape_row_size(self->image->shape);
    self->compressor = libdeflate_alloc_compressor(1);
    if (!self->compressor)
        return fail_memory();
    TRY(buffer_reset(&self->rows, MARGIN + self->strip_rows * row_size + DEFLATE_OVERREAD));
    uint8_t *bytes = (uint8_t *)memset(self->rows.data, 0, self->rows.size) + MARGIN;
    for (int top = 0, rows; top < height; top += rows) {
        rows = imin(self->strip_rows, height - top);
        for (int y = 0; y < rows; y++)
            take_differences(self, bytes + y * row_size, view_row(self->image, top + y));
        TRY(write_strip(self, top / self->strip_rows, bytes, rows * row_size));
    }
    return IMGPIPE_OK;
}

/* ---- The page ---- */

static imgpipe_status write_page(TiffWriter *self, const Encoding *encoding, Buffer *bytes)
{
    const imgpipe_shape shape = self->image->shape;
    /* Group 4 starts afresh in each strip, so a mask is smallest in one. */
    self->strip_rows = encoding->bilevel
                           ? shape.height
                           : iclamp(STRIP_SIZE / shape_row_size(shape), 1, shape.height);
    /* Fewer programs read BigTIFF. If later pages take a file past 4 GiB, libtiff says so. */
    const bool is_big = shape_size(shape) > UINT32_MAX / 16 * 15;
    TRY(tiff_open(&self->file, bytes, bytes->size ? "a" : is_big ? "wl8" : "wl"));
    if (!set_layout(self, encoding->bilevel))
        return tiff_failure(&self->file);
    TRY(write_metadata(self, encoding->metadata));
    TRY(encoding->bilevel ? write_mask(self) : write_samples(self));
    return TIFFWriteDirectory(self->file.tiff) && !self->file.out_of_memory
               ? IMGPIPE_OK
               : tiff_failure(&self->file);
}

imgpipe_status tiff_encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes)
{
    static const PngPackKernels *const kernels[ISA_COUNT] = EACH_ISA(&png_pack);
    TiffWriter self = {.kernels = kernels[isa_best()], .image = &image->view};
    const TiffChain earlier = tiff_hide_pages(bytes);
    const imgpipe_status status = write_page(&self, encoding, bytes);
    tiff_close(&self.file);
    libdeflate_free_compressor(self.compressor);
    buffer_free(&self.rows);
    buffer_free(&self.with_runs);
    buffer_free(&self.with_matches);
    return status ? status : tiff_join_pages(bytes, earlier);
}

#include "src/codec/bmp/bmp.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/codec/density.h"

#define refuse(status, ...) fail(status, "can't read this BMP: " __VA_ARGS__)
#define cut_short() refuse(IMGPIPE_ERROR_DAMAGED, "the file is cut short")

enum { PLAIN, RUNS_8, RUNS_4, BIT_FIELDS, ALPHA_BIT_FIELDS = 6 };
enum { OS2_HEADER_END = BMP_HEADER + 12, OS2_HEIGHT = 20, OS2_BITS = 24, ALPHA = 3 };

typedef struct Bmp {
    Probe header; /* the file up to the header's end: fields that it lacks read as 0 */
    const uint8_t *data, *end, *palette;
    imgpipe_shape shape;
    int bits, colours, entry_size;
    uint32_t masks[4]; /* blue, green, red and alpha */
    bool wants_ids, top_down, has_runs, is_mask, has_undeclared_alpha;
} Bmp;

static uint32_t field(const Probe *probe, size_t at, size_t width)
{
    return (uint32_t)probe_field(probe, at, width, false);
}

static uint32_t packed_pixel(const uint8_t *row, int x, int bits)
{
    const uint8_t *at = row + (size_t)x * (bits / 8);
    const uint32_t low = at[0] | at[1] << 8;
    return bits == 16 ? low : low | at[2] << 16 | (uint32_t)at[3] << 24;
}

/* ---- The header ---- */

/* Writers that know no alpha fill its place with zeros or with ones, whatever the header says. */
static bool alpha_is_real(const Bmp *bmp)
{
    const size_t row_size = bmp_row_size(bmp->shape.width, bmp->bits);
    const size_t rows = size_min(bmp->shape.height, (size_t)(bmp->end - bmp->data) / row_size);
    bool all_zeros = true, all_ones = true;
    for (size_t y = 0; y < rows && (all_zeros || all_ones); y++)
        for (int x = 0; x < bmp->shape.width; x++) {
            const uint32_t pixel = packed_pixel(bmp->data + y * row_size, x, bmp->bits);
            all_zeros &= !(pixel & bmp->masks[ALPHA]);
            all_ones &= !(~pixel & bmp->masks[ALPHA]);
        }
    return !all_zeros && !all_ones;
}

static imgpipe_status read_masks(Bmp *bmp, const Probe *probe, uint32_t compression)
{
    static const uint32_t usual[2][4] = {{0x1f, 0x3e0, 0x7c00},
                                         {0xff, 0xff00, 0xff0000, ~0xffffffU}};
    memcpy(bmp->masks, usual[bmp->bits == 32], sizeof(bmp->masks));
    if (compression != PLAIN) {
        for (int c = 0; c < 3; c++)
            bmp->masks[2 - c] = field(probe, BMP_MASKS + 4 * c, 4);
        bmp->masks[ALPHA] =
            field(compression == BIT_FIELDS ? &bmp->header : probe, BMP_MASKS + 4 * ALPHA, 4);
    }
    if (!(bmp->masks[0] | bmp->masks[1] | bmp->masks[2]))
        return refuse(IMGPIPE_ERROR_DAMAGED, "its bit fields are empty");
    if (!bmp->masks[ALPHA] || !alpha_is_real(bmp))
        return IMGPIPE_OK;
    /* The fourth byte is unused, whatever it holds, unless the header has a mask for it. */
    bmp->has_undeclared_alpha =
        compression == PLAIN && field(&bmp->header, BMP_MASKS + 4 * ALPHA, 4) != bmp->masks[ALPHA];
    if (!bmp->has_undeclared_alpha)
        bmp->shape.format = IMGPIPE_BGRA8;
    return IMGPIPE_OK;
}

static void read_palette(Bmp *bmp)
{
    const size_t stated = field(&bmp->header, BMP_COLOURS, 4), most = (size_t)1 << bmp->bits;
    bmp->palette = bmp->header.bytes + bmp->header.size;
    bmp->entry_size = bmp->header.size == OS2_HEADER_END ? 3 : 4;
    bmp->colours = (int)size_min(stated && stated < most ? stated : most,
                                 (size_t)(bmp->data - bmp->palette) / bmp->entry_size);
    bool is_gray = true, is_black_or_white = true;
    for (const uint8_t *entry = bmp->palette; entry < bmp->palette + bmp->colours * bmp->entry_size;
         entry += bmp->entry_size) {
        is_gray &= entry[0] == entry[1] && entry[1] == entry[2];
        is_black_or_white &= entry[0] == 0 || entry[0] == 255;
    }
    bmp->shape.format = is_gray || bmp->wants_ids ? IMGPIPE_GRAY8 : IMGPIPE_BGR8;
    bmp->is_mask = is_gray && is_black_or_white && bmp->bits == 1;
}

static imgpipe_status read_header(Bmp *bmp, const Probe *probe)
{
    const size_t start = field(probe, BMP_DATA_START, 4);
    const size_t header_end = (size_t)BMP_HEADER + field(probe, BMP_HEADER, 4);
    if (size_max(start, header_end) > probe->size)
        return cut_short();
    *bmp = (Bmp){{.bytes = probe->bytes, .size = header_end},
                 .data = probe->bytes + start,
                 .end = probe->bytes + probe->size,
                 .wants_ids = probe->wants_ids};
    const bool os2 = header_end == OS2_HEADER_END;
    const int32_t width = (int32_t)field(&bmp->header, BMP_WIDTH, os2 ? 2 : 4);
    const int32_t height = (int32_t)field(&bmp->header, os2 ? OS2_HEIGHT : BMP_HEIGHT, os2 ? 2 : 4);
    if (start < header_end || width < 1 || !height || height == INT32_MIN)
        return refuse(IMGPIPE_ERROR_DAMAGED, "its header is damaged");
    bmp->shape = (imgpipe_shape){width, abs(height), IMGPIPE_BGR8};
    bmp->top_down = height < 0;

    const int bits = bmp->bits = (int)field(&bmp->header, os2 ? OS2_BITS : BMP_BITS, 2);
    const uint32_t method = field(&bmp->header, BMP_COMPRESSION, 4);
    bmp->has_runs = (method == RUNS_8 && bits == 8) || (method == RUNS_4 && bits == 4);
    if ((bits == 16 || bits == 32) &&
        (method == PLAIN || method == BIT_FIELDS || method == ALPHA_BIT_FIELDS))
        return read_masks(bmp, probe, method);
    if (bmp->has_runs || (method == PLAIN && bits && 8 % bits == 0))
        read_palette(bmp);
    else if (method != PLAIN || bits != 24)
        return refuse(IMGPIPE_ERROR_UNSUPPORTED,
                      "compression %u with %d bits a pixel is not supported", method, bits);
    return IMGPIPE_OK;
}

imgpipe_status bmp_inspect(const Probe *probe, int page, Header *header)
{
    (void)page;
    Bmp bmp;
    TRY(read_header(&bmp, probe));
    header->shape = bmp.shape;
    header->has_palette = bmp.bits <= 8;
    return IMGPIPE_OK;
}

/* A palette in which each index is its own level is only BMP's way to store gray. */
static void keep_palette(const Bmp *bmp, Palette *palette)
{
    bool is_ramp = true;
    for (int i = 0; i < bmp->colours; i++) {
        const uint8_t *entry = bmp->palette + i * bmp->entry_size;
        palette_add(palette, entry[2], entry[1], entry[0]);
        is_ramp &= entry[0] == i && entry[1] == i && entry[2] == i;
    }
    if (is_ramp)
        palette->count = 0;
}

static imgpipe_status read_metadata(const Bmp *bmp, const Probe *probe, Metadata *metadata)
{
    enum { EMBEDDED_PROFILE = 'M' << 24 | 'B' << 16 | 'E' << 8 | 'D' };
    const int32_t x = (int32_t)field(&bmp->header, BMP_X_DENSITY, 4);
    const int32_t y = (int32_t)field(&bmp->header, BMP_Y_DENSITY, 4);
    if (x > 0 && y > 0) {
        metadata->x_dpi = dpi_of((uint32_t)x);
        metadata->y_dpi = dpi_of((uint32_t)y);
    }
    if (field(&bmp->header, BMP_COLOUR_SPACE, 4) != EMBEDDED_PROFILE)
        return IMGPIPE_OK;
    const uint64_t start = (uint64_t)BMP_HEADER + field(&bmp->header, BMP_PROFILE_START, 4);
    const uint64_t size = field(&bmp->header, BMP_PROFILE_SIZE, 4);
    return start + size > probe->size
               ? cut_short()
               : buffer_append(&metadata->profile, probe->bytes + start, size);
}

/* ---- The pixels ---- */

static void unpack_fields(const Bmp *bmp, uint8_t *to, const uint8_t *from)
{
    const int channels = format_channels(bmp->shape.format);
    for (int c = 0; c < channels; c++) {
        const int shift = bmp->masks[c] ? __builtin_ctz(bmp->masks[c]) : 0;
        const uint64_t max = bmp->masks[c] >> shift;
        for (int x = 0; x < bmp->shape.width; x++) {
            const uint64_t level = packed_pixel(from, x, bmp->bits) >> shift & max;
            to[(size_t)x * channels + c] =
                (uint8_t)(max == 255 || !max ? level : (level * 255 + max / 2) / max);
        }
    }
}

/* Sets `count` pixels from `x` on, as far as the row goes. A run repeats its one byte of indices.
 */
static imgpipe_status paint(const Bmp *bmp, uint8_t *row, size_t x, size_t count,
                            const uint8_t *indices, bool is_run)
{
    const size_t end = size_min(x + count, bmp->shape.width), bits = bmp->bits;
    for (size_t bit = 0; x < end; x++, bit += bits) {
        const int index = indices[is_run ? 0 : bit / 8] >> (8 - bits - bit % 8) & ((1 << bits) - 1);
        if (index >= bmp->colours)
            return refuse(IMGPIPE_ERROR_DAMAGED, "a pixel's index lies outside the palette");
        const uint8_t *colour = bmp->palette + index * bmp->entry_size;
        if (bmp->shape.format == IMGPIPE_GRAY8)
            row[x] = bmp->wants_ids ? (uint8_t)index : *colour;
        else
            memcpy(row + 3 * x, colour, 3);
    }
    return IMGPIPE_OK;
}

static imgpipe_status read_rows(const Bmp *bmp, const imgpipe_view *view)
{
    const uint8_t *from = bmp->data;
    for (int y = 0; y < view->shape.height; y++, from += bmp_row_size(view->shape.width, bmp->bits))
        if (bmp->palette)
            TRY(paint(bmp, view_row(view, y), 0, view->shape.width, from, false));
        else if (bmp->bits == 24)
            memcpy(view_row(view, y), from, shape_row_size(view->shape));
        else
            unpack_fields(bmp, view_row(view, y), from);
    return IMGPIPE_OK;
}

/* Pairs of bytes: a run's length and indices, or 0 and a command. Runs may fill a row's padding. */
static imgpipe_status read_runs(const Bmp *bmp, const imgpipe_view *view)
{
    enum { END_OF_ROW, END_OF_IMAGE, JUMP };
    const size_t capacity = bmp_row_size(view->shape.width, bmp->bits) * 8 / bmp->bits;
    for (int y = 0; y < view->shape.height; y++) /* pixels that are jumped over get colour 0 */
        TRY(paint(bmp, view_row(view, y), 0, capacity, &(uint8_t){0}, true));
    const uint8_t *at = bmp->data;
    for (size_t x = 0, y = 0; bmp->end - at >= 2;) {
        const size_t run = at[0], code = at[1], count = run ? run : code;
        const size_t extra = run || code < JUMP ? 0
                             : code == JUMP     ? 2
                                                : ceil_div(code * bmp->bits, 16) * 2;
        if (2 + extra > (size_t)(bmp->end - at))
            break;
        if (run || code > JUMP) {
            if (x + count > capacity || y >= (size_t)view->shape.height)
                return refuse(IMGPIPE_ERROR_DAMAGED, "a run of pixels lies outside the image");
            TRY(paint(bmp, view_row(view, (int)y), x, count, at + (run ? 1 : 2), run));
            x += count;
        } else if (code == END_OF_IMAGE) {
            return IMGPIPE_OK;
        } else {
            x = code == JUMP ? x + at[2] : 0;
            y += code == JUMP ? at[3] : 1;
        }
        at += 2 + extra;
    }
    return cut_short();
}

imgpipe_status bmp_decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    (void)page;
    Bmp bmp;
    TRY(read_header(&bmp, probe));
    const size_t size = bmp_row_size(bmp.shape.width, bmp.bits) * bmp.shape.height;
    if (!bmp.has_runs && size > (size_t)(bmp.end - bmp.data))
        return cut_short();
    TRY(image_reset(image, bmp.shape));
    TRY(read_metadata(&bmp, probe, &image->metadata));
    image->is_mask = bmp.is_mask;
    if (bmp.wants_ids)
        keep_palette(&bmp, &image->metadata.palette);
    if (bmp.has_undeclared_alpha)
        warnings_add(&remarks->warnings,
                     "each pixel's fourth byte was ignored, as the header does not call it alpha");
    imgpipe_view stored = image->view;
    if (!bmp.top_down) {
        stored.data = view_row(&stored, bmp.shape.height - 1);
        stored.stride = -stored.stride;
    }
    return bmp.has_runs ? read_runs(&bmp, &stored) : read_rows(&bmp, &stored);
}

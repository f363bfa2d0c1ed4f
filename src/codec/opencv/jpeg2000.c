#include "src/codec/opencv/jpeg2000.h"

#include <math.h>
#include <string.h>

#include "src/base/error.h"

#define refuse(status, ...) fail(status, "can't read this JPEG 2000: " __VA_ARGS__)
#define cut_short() refuse(IMGPIPE_ERROR_DAMAGED, "the file is cut short")

static uint32_t field(const Probe *bytes, size_t at, size_t width)
{
    return (uint32_t)probe_field(bytes, at, width, true);
}

/* The content of the first such box in a row of them, as far as it is there; or no bytes. */
static Probe find_box(const Probe *boxes, const char name[4])
{
    enum { HEAD_SIZE = 8, TO_THE_END = 0, LONG_SIZE = 1 };
    for (size_t at = 0, size; boxes->size - at >= HEAD_SIZE; at += size) {
        size = field(boxes, at, 4);
        const size_t head = size == LONG_SIZE ? 2 * HEAD_SIZE : HEAD_SIZE, left = boxes->size - at;
        size = size == LONG_SIZE ? probe_field(boxes, at + HEAD_SIZE, 8, true) : size;
        size = size == TO_THE_END ? left : size_min(size, left);
        if (size < head)
            break;
        if (!memcmp(boxes->bytes + at + 4, name, 4))
            return (Probe){boxes->bytes + at + head, size - head, .type = boxes->type};
    }
    return (Probe){0};
}

/* ---- The code stream ---- */

/* Offsets from its start, in the SIZ segment. */
enum { SIZ = 2, END = 8, ORIGIN = 16, TILE = 24, TILE_ORIGIN = 32, COMPONENTS = 40, DEPTHS = 42 };

/* How many samples a code block has at the finest level, by the main header's COD segment. */
static double block_area(const Probe *stream)
{
    enum { COD = 0xff52, SOT = 0xff90, STYLE = 4, LEVELS = 9, BLOCK = 10, PRECINCTS = 14 };
    size_t at = SIZ;
    while (at < stream->size && field(stream, at, 2) != COD && field(stream, at, 2) != SOT)
        at += 2 + field(stream, at + 2, 2);
    const int precinct = field(stream, at + STYLE, 1) & 1
                             ? (int)field(stream, at + PRECINCTS + field(stream, at + LEVELS, 1), 1)
                             : 0xff;
    return ldexp(1, imin((int)field(stream, at + BLOCK, 1) + 2, (precinct & 15) - 1) +
                        imin((int)field(stream, at + BLOCK + 1, 1) + 2, (precinct >> 4) - 1));
}

/* OpenJPEG takes memory for every tile as it reads the header, so it is not asked. */
static imgpipe_status read_stream(Jpeg2000 *file)
{
    enum { LEAST_TILE_SIZE = 14, TILE_COST = 10 << 10, COMPONENT_COST = 1100, BLOCK_COST = 512 };
    const Probe *stream = &file->stream;
    if (stream->size <= DEPTHS || !memmem(stream->bytes, stream->size, "\xff\xd9", 2))
        return cut_short(); /* which OpenCV would pass */
    int sides[2];
    double tiles = 1, tile_area = 1;
    for (size_t axis = 0; axis < 2; axis++) {
        const double end = field(stream, END + 4 * axis, 4);
        const double side = end - field(stream, ORIGIN + 4 * axis, 4);
        const double tile = field(stream, TILE + 4 * axis, 4);
        const double tiled = end - field(stream, TILE_ORIGIN + 4 * axis, 4);
        if (field(stream, 0, 4) != 0xff4fff51 || side < 1 || side > INT32_MAX || tile < 1 ||
            tiled < side)
            return refuse(IMGPIPE_ERROR_DAMAGED, "its header is damaged");
        sides[axis] = (int)side;
        tiles *= ceil(tiled / tile);
        tile_area *= fmin(tile, side);
    }
    if (tiles * LEAST_TILE_SIZE > (double)stream->size)
        return cut_short();
    const int components = (int)field(stream, COMPONENTS, 2);
    if (components < 1 || components > 4)
        return refuse(IMGPIPE_ERROR_UNSUPPORTED, "%d components are not supported", components);
    bool is_16bit = false;
    for (int c = 0; c < components; c++)
        is_16bit |= (field(stream, DEPTHS + 3 * (size_t)c, 1) & 0x7f) >= 8;
    file->bits = (int)field(stream, DEPTHS, 1) + 1;
    file->shape = (imgpipe_shape){sides[0], sides[1], format_make(components, is_16bit)};

    /* It holds 32 bits for each sample of the image and of a tile, and a copy of the file. */
    const double area = (double)shape_pixels(file->shape);
    const double each = 4 * area + (4 + BLOCK_COST / block_area(stream)) * tile_area;
    const double scratch = components * (each + tiles * COMPONENT_COST) + tiles * TILE_COST;
    file->scratch = (uint64_t)fmin(scratch, 0x1p60) + stream->size;
    return IMGPIPE_OK;
}

/* ---- Palettes ---- */

/* Where a stored channel goes: a colour to its number, and opacity last. */
static uint32_t place_of(const Probe *definitions, uint32_t channel, uint32_t channels)
{
    enum { FIRST = 2, KIND = 2, COLOUR = 4, SIZE = 6 };
    for (size_t at = FIRST; at + SIZE <= definitions->size; at += SIZE)
        if (field(definitions, at, 2) == channel)
            return field(definitions, at + KIND, 2) ? channels - 1
                                                    : field(definitions, at + COLOUR, 2) - 1;
    return channel;
}

static imgpipe_status read_palette(Jpeg2000 *file, const Probe *header, const Probe *box)
{
    enum { COLUMNS = 2, BITS = 3, MAP_SIZE = 4, FIRST_COMPONENT_BY_PALETTE = 1 };
    enum { ENUMERATED = 1, SPACE = 3, SRGB = 16, GRAY = 17 };
    const Probe map = find_box(header, "cmap"), definitions = find_box(header, "cdef");
    const Probe colour = find_box(header, "colr");
    const size_t columns = field(box, COLUMNS, 1), channels = map.size / MAP_SIZE;
    const uint32_t space = field(&colour, 0, 1) == ENUMERATED ? field(&colour, SPACE, 4) : SRGB;
    size_t offsets[UINT8_MAX];
    for (size_t i = 0; i < columns; i++) {
        offsets[i] = file->entry_size;
        file->entry_size += (field(box, BITS + i, 1) & 0x7f) / 8 + 1;
    }
    const size_t size = field(box, 0, 2) * file->entry_size;
    if (!size || !channels || BITS + columns + size > box->size)
        return refuse(IMGPIPE_ERROR_DAMAGED, "its palette is damaged");
    file->palette = (Probe){.bytes = box->bytes + BITS + columns, .size = size};

    bool is_plain = channels <= 4 && (space == SRGB || space == GRAY), is_16bit = false;
    for (uint32_t c = 0; is_plain && c < channels; c++) {
        const size_t at = (size_t)c * MAP_SIZE, column = field(&map, at + 3, 1);
        const uint32_t place = place_of(&definitions, c, (uint32_t)channels);
        const int bits = (int)field(box, BITS + column, 1) + 1;
        is_plain = field(&map, at, 3) == FIRST_COMPONENT_BY_PALETTE && column < columns &&
                   bits <= 16 && place < channels && !file->columns[place].bits;
        if (is_plain) {
            file->columns[place].offset = offsets[column];
            file->columns[place].bits = bits;
            is_16bit |= bits > 8;
        }
    }
    if (!is_plain || format_channels(file->shape.format) != 1)
        return refuse(IMGPIPE_ERROR_UNSUPPORTED,
                      "only a palette of gray or RGB for a single component is supported");
    file->scratch += 2 * shape_pixels(file->shape); /* the indices */
    file->shape.format = format_make((int)channels, is_16bit);
    return IMGPIPE_OK;
}

imgpipe_status jpeg2000_parse(const Probe *probe, Jpeg2000 *file)
{
    const bool is_bare = *probe->bytes == 0xff;
    *file = (Jpeg2000){.stream = is_bare ? *probe : find_box(probe, "jp2c")};
    if (file->stream.bytes) /* OpenJPEG reads on, whatever size the box states */
        file->stream.size = (size_t)(probe->bytes + probe->size - file->stream.bytes);
    TRY(read_stream(file));
    const Probe header = is_bare ? (Probe){0} : find_box(probe, "jp2h");
    const Probe palette = find_box(&header, "pclr");
    return palette.bytes ? read_palette(file, &header, &palette) : IMGPIPE_OK;
}

imgpipe_status jpeg2000_apply_palette(const Jpeg2000 *file, const imgpipe_view *indices,
                                      imgpipe_image *image)
{
    const imgpipe_format format = file->shape.format;
    TRY(image_reset(image, shape_as(indices->shape, format)));
    for (int c = 0; c < format_channels(format); c++) {
        const size_t width = ceil_div((size_t)file->columns[c].bits, 8);
        const uint32_t max = (1U << file->columns[c].bits) - 1, top = (uint32_t)format_max(format);
        for (int y = 0; y < indices->shape.height; y++)
            for (int x = 0; x < indices->shape.width; x++) {
                const size_t entry = (size_t)view_get(indices, x, y, 0) * file->entry_size;
                if (entry >= file->palette.size)
                    return refuse(IMGPIPE_ERROR_DAMAGED,
                                  "a pixel's index lies outside the palette");
                const uint32_t level =
                    field(&file->palette, entry + file->columns[c].offset, width) & max;
                view_set(&image->view, x, y, c, (int)((level * top + max / 2) / max));
            }
    }
    return IMGPIPE_OK;
}

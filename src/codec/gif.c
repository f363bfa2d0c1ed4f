/* A GIF's first frame. giflib refuses files that browsers show, such as those with wide codes. */
#include <string.h>

#include "src/base/error.h"
#include "src/codec/codec.h"

#define refuse(...) fail(IMGPIPE_ERROR_DAMAGED, "can't read this GIF: " __VA_ARGS__)
#define cut_short() refuse("the file is cut short")
#define bad_data() refuse("its compressed data is damaged")

enum { EXTENSION = '!', FRAME = ',', TRAILER = ';', NO_INDEX = -1 };

typedef struct GifFrame {
    int left, top, width, height;
    int transparent;        /* the index, or NO_INDEX */
    const uint8_t *palette; /* NULL if there is none */
    int colours, root_bits;
    bool is_interlaced;
} GifFrame;

typedef struct Gif {
    const uint8_t *at, *end;
    imgpipe_shape canvas;
    GifFrame frame; /* the one that was found last */
    bool has_strays, has_trailer;
} Gif;

/* ---- Blocks ---- */

static imgpipe_status take(Gif *gif, size_t size, const uint8_t **bytes)
{
    if (size > (size_t)(gif->end - gif->at))
        return cut_short();
    *bytes = gif->at;
    gif->at += size;
    return IMGPIPE_OK;
}

static imgpipe_status take_palette(Gif *gif, int flags)
{
    if (!(flags & 0x80))
        return IMGPIPE_OK;
    gif->frame.colours = 2 << (flags & 7);
    return take(gif, 3 * (size_t)gif->frame.colours, &gif->frame.palette);
}

/* Data comes in sub-blocks, each after its size. An empty one is the last. */
static imgpipe_status take_sub_block(Gif *gif, const uint8_t **bytes, size_t *size)
{
    TRY(take(gif, 1, bytes));
    *size = **bytes;
    return take(gif, *size, bytes);
}

static imgpipe_status skip_sub_blocks(Gif *gif)
{
    const uint8_t *bytes;
    for (size_t size = 1; size;)
        TRY(take_sub_block(gif, &bytes, &size));
    return IMGPIPE_OK;
}

static imgpipe_status take_extension(Gif *gif)
{
    enum { GRAPHIC_CONTROL = 0xf9, CONTROL_SIZE = 4 };
    const uint8_t *kind, *bytes;
    size_t size;
    TRY(take(gif, 1, &kind));
    TRY(take_sub_block(gif, &bytes, &size));
    if (*kind == GRAPHIC_CONTROL && size == CONTROL_SIZE)
        gif->frame.transparent = bytes[0] & 1 ? bytes[3] : NO_INDEX;
    return size ? skip_sub_blocks(gif) : IMGPIPE_OK;
}

static imgpipe_status take_descriptor(Gif *gif)
{
    GifFrame *frame = &gif->frame;
    const uint8_t *bytes;
    TRY(take(gif, 9, &bytes));
    frame->left = load_le16(bytes);
    frame->top = load_le16(bytes + 2);
    frame->width = load_le16(bytes + 4);
    frame->height = load_le16(bytes + 6);
    frame->is_interlaced = bytes[8] & 0x40;
    TRY(take_palette(gif, bytes[8]));
    TRY(take(gif, 1, &bytes));
    frame->root_bits = *bytes;
    return IMGPIPE_OK;
}

/* Reads up to the next frame's data, the trailer, or the end of the file. */
static imgpipe_status find_frame(Gif *gif, bool *found)
{
    *found = false;
    while (gif->at < gif->end && !gif->has_trailer) {
        const int kind = *gif->at++;
        if (kind == FRAME) {
            *found = true;
            return take_descriptor(gif);
        }
        if (kind == EXTENSION)
            TRY(take_extension(gif));
        else if (kind == TRAILER)
            gif->has_trailer = true;
        else if (!kind && gif->at == gif->end) /* as a broken download leaves it */
            return cut_short();
        else
            gif->has_strays = true;
    }
    return IMGPIPE_OK;
}

static bool fills_canvas(const Gif *gif)
{
    return gif->frame.width == gif->canvas.width && gif->frame.height == gif->canvas.height;
}

static imgpipe_status gif_open(Gif *gif, const Probe *probe)
{
    enum { WIDTH = 6, HEIGHT = 8, FLAGS = 10, HEADER_SIZE = 13 };
    *gif = (Gif){probe->bytes, probe->bytes + probe->size, .frame.transparent = NO_INDEX};
    const uint8_t *header;
    bool found;
    TRY(take(gif, HEADER_SIZE, &header));
    TRY(take_palette(gif, header[FLAGS]));
    TRY(find_frame(gif, &found));
    const GifFrame *frame = &gif->frame;
    if (!found && !gif->has_trailer)
        return cut_short();
    if (!frame->width || !frame->height)
        return refuse("it has no first frame");
    /* As in browsers, a canvas that is too small grows. */
    gif->canvas.width = imax(load_le16(header + WIDTH), frame->left + frame->width);
    gif->canvas.height = imax(load_le16(header + HEIGHT), frame->top + frame->height);
    const bool opaque = frame->transparent == NO_INDEX && fills_canvas(gif);
    gif->canvas.format = probe->wants_ids ? IMGPIPE_GRAY8 : opaque ? IMGPIPE_RGB8 : IMGPIPE_RGBA8;
    return IMGPIPE_OK;
}

static imgpipe_status inspect(const Probe *probe, int page, Header *header)
{
    (void)page;
    Gif gif;
    TRY(gif_open(&gif, probe));
    header->shape = gif.canvas;
    header->has_palette = true;
    return IMGPIPE_OK;
}

/* ---- LZW ---- */

enum { MAX_CODE_BITS = 12, CODE_COUNT = 1 << MAX_CODE_BITS };

/* A code below `clear` is an index. One above `clear + 1` is an earlier code and one index more. */
typedef struct Lzw {
    Gif *gif;
    const uint8_t *bytes; /* the rest of the sub-block */
    size_t size;
    uint32_t bits;
    int bit_count, code_bits, clear, next, previous;
    int first, pending; /* the last string's first index, and how much of it is on the stack */
    uint16_t prefixes[CODE_COUNT], suffixes[CODE_COUNT], stack[CODE_COUNT];
} Lzw;

static void lzw_clear(Lzw *lzw)
{
    lzw->code_bits = lzw->gif->frame.root_bits + 1;
    lzw->next = lzw->clear + 2;
    lzw->previous = NO_INDEX;
}

static imgpipe_status lzw_read_code(Lzw *lzw, int *code)
{
    for (; lzw->bit_count < lzw->code_bits; lzw->bit_count += 8, lzw->size--) {
        if (!lzw->size)
            TRY(take_sub_block(lzw->gif, &lzw->bytes, &lzw->size));
        if (!lzw->size)
            return bad_data();
        lzw->bits |= (uint32_t)*lzw->bytes++ << lzw->bit_count;
    }
    *code = (int)(lzw->bits & ((1U << lzw->code_bits) - 1));
    lzw->bits >>= lzw->code_bits;
    lzw->bit_count -= lzw->code_bits;
    return IMGPIPE_OK;
}

/* Puts the next string on the empty stack, with its first index on top. */
static imgpipe_status lzw_read_string(Lzw *lzw)
{
    int code;
    TRY(lzw_read_code(lzw, &code));
    while (code == lzw->clear) {
        lzw_clear(lzw);
        TRY(lzw_read_code(lzw, &code));
    }
    if (code == lzw->clear + 1 || code > lzw->next - (lzw->previous == NO_INDEX))
        return bad_data();
    int rest = code;
    if (code == lzw->next) { /* the code that this very string defines */
        lzw->stack[lzw->pending++] = (uint16_t)lzw->first;
        rest = lzw->previous;
    }
    for (; rest > lzw->clear; rest = lzw->prefixes[rest])
        lzw->stack[lzw->pending++] = lzw->suffixes[rest];
    lzw->stack[lzw->pending++] = (uint16_t)rest;
    if (lzw->previous != NO_INDEX && lzw->next < CODE_COUNT) {
        lzw->prefixes[lzw->next] = (uint16_t)lzw->previous;
        lzw->suffixes[lzw->next++] = (uint16_t)rest;
    }
    lzw->code_bits += lzw->next >> lzw->code_bits && lzw->code_bits < MAX_CODE_BITS;
    lzw->first = rest;
    lzw->previous = code;
    return IMGPIPE_OK;
}

/* ---- Pixels ---- */

static imgpipe_status draw_row(Lzw *lzw, const imgpipe_view *canvas, int y)
{
    const GifFrame frame = lzw->gif->frame;
    const size_t channels = (size_t)format_channels(canvas->shape.format);
    uint8_t *pixel = view_row(canvas, frame.top + y) + frame.left * channels;
    for (int x = 0; x < frame.width; x++, pixel += channels) {
        if (!lzw->pending)
            TRY(lzw_read_string(lzw));
        const int index = lzw->stack[--lzw->pending];
        if (channels == 1 && index <= UINT8_MAX)
            *pixel = (uint8_t)index;
        else if (index < frame.colours)
            memcpy(pixel, frame.palette + 3 * (size_t)index, 3);
        else if (!frame.palette && index <= UINT8_MAX)
            memset(pixel, index, 3);
        else if (index == frame.transparent)
            memset(pixel, 0, 3);
        else
            return refuse("a pixel's index lies outside the palette");
        if (channels == 4)
            pixel[3] = index == frame.transparent ? 0 : 255;
    }
    return IMGPIPE_OK;
}

static imgpipe_status draw_frame(Gif *gif, const imgpipe_view *canvas)
{
    static const struct GifPass {
        int first, step;
    } plain[] = {{0, 1}, {0}}, interlaced[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0}};
    const GifFrame *frame = &gif->frame;
    if (frame->root_bits >= MAX_CODE_BITS)
        return refuse("its code size, %d, is invalid", frame->root_bits);
    if (!fills_canvas(gif))
        memset(canvas->data, 0, shape_size(canvas->shape));
    Lzw lzw = {gif, .clear = 1 << frame->root_bits};
    lzw_clear(&lzw);
    for (const struct GifPass *pass = frame->is_interlaced ? interlaced : plain; pass->step; pass++)
        for (int y = pass->first; y < frame->height; y += pass->step)
            TRY(draw_row(&lzw, canvas, y));
    return IMGPIPE_OK;
}

static void keep_palette(const GifFrame *frame, Palette *palette)
{
    palette->count = frame->colours;
    memcpy(palette->rgb, frame->palette, 3 * (size_t)frame->colours);
    if (frame->transparent == NO_INDEX || frame->transparent >= frame->colours)
        return;
    palette->alpha_count = frame->transparent + 1;
    memset(palette->alpha, UINT8_MAX, (size_t)frame->transparent);
    palette->alpha[frame->transparent] = 0;
}

static imgpipe_status decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    (void)page;
    Gif gif;
    TRY(gif_open(&gif, probe));
    TRY(image_reset(image, gif.canvas));
    TRY(draw_frame(&gif, &image->view));
    Warnings *warnings = &remarks->warnings;
    if (gif.frame.palette && probe->wants_ids)
        keep_palette(&gif.frame, &image->metadata.palette);
    if (!gif.frame.palette && !probe->wants_ids)
        warnings_add(warnings, "it has no palette, so its indices were taken as levels of gray");
    if (gif.frame.root_bits > 8)
        warnings_add(warnings, "its code size, %d, is more than GIF allows", gif.frame.root_bits);

    /* The later frames are not decoded, but the file must be whole. */
    for (bool found = true; found; remarks->is_partial |= found) {
        TRY(skip_sub_blocks(&gif));
        TRY(find_frame(&gif, &found));
    }
    if (remarks->is_partial)
        warnings_add(warnings, "only the first frame of the animation was read");
    else if (!gif.has_trailer)
        warnings_add(warnings, "the end marker is missing, but every pixel is there");
    if (gif.has_strays)
        warnings_add(warnings, "stray bytes between blocks were skipped");
    return IMGPIPE_OK;
}

const Codec gif_codec = {
    .name = "gif",
    .reads = 1U << FILE_GIF,
    .inspect = inspect,
    .decode = decode,
};

/* A GIF's first frame, through giflib's calls for single records: DGifSlurp would decode all. */
#include <gif_lib.h>
#include <string.h>

#include "src/codec/codec.h"
#include "src/core/error.h"

#define refuse(...) fail(IMGPIPE_ERROR_DAMAGED, "can't read this GIF: " __VA_ARGS__)

typedef struct GifReader {
    GifFileType *gif;
    const Probe *probe;
    size_t at;
    bool past_end;   /* giflib has asked for more than the file holds */
    int transparent; /* the index, or NO_TRANSPARENT_COLOR */
} GifReader;

static int read_bytes(GifFileType *gif, GifByteType *to, int wanted)
{
    GifReader *reader = gif->UserData;
    const size_t count = size_min((size_t)wanted, reader->probe->size - reader->at);
    memcpy(to, reader->probe->bytes + reader->at, count);
    reader->at += count;
    reader->past_end |= count < (size_t)wanted;
    return (int)count;
}

static imgpipe_status failure(const GifReader *reader, int code)
{
    if (reader->past_end)
        return refuse("the file is cut short");
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM)
        return fail_memory();
    return refuse("%s", code == D_GIF_ERR_WRONG_RECORD ? "it has a block of no known kind"
                                                       : "its compressed data is damaged");
}

static imgpipe_status check(const GifReader *reader, int result)
{
    return result == GIF_OK && !reader->past_end ? IMGPIPE_OK : failure(reader, reader->gif->Error);
}

static imgpipe_status read_extension(GifReader *reader)
{
    int kind;
    GifByteType *block; /* its size, and then its bytes */
    GraphicsControlBlock control;
    TRY(check(reader, DGifGetExtension(reader->gif, &kind, &block)));
    if (kind == GRAPHICS_EXT_FUNC_CODE && block && DGifExtensionToGCB(*block, block + 1, &control))
        reader->transparent = control.TransparentColor;
    while (block)
        TRY(check(reader, DGifGetExtensionNext(reader->gif, &block)));
    return IMGPIPE_OK;
}

/* Reads up to the next frame's data, or to the trailer. */
static imgpipe_status find_frame(GifReader *reader, bool *found)
{
    for (GifRecordType record;;) {
        TRY(check(reader, DGifGetRecordType(reader->gif, &record)));
        *found = record == IMAGE_DESC_RECORD_TYPE;
        if (record != EXTENSION_RECORD_TYPE)
            return *found ? check(reader, DGifGetImageHeader(reader->gif)) : IMGPIPE_OK;
        TRY(read_extension(reader));
    }
}

static bool fills(const GifImageDesc *frame, imgpipe_shape canvas)
{
    return frame->Width == canvas.width && frame->Height == canvas.height;
}

/* The reader must be closed even if this fails. */
static imgpipe_status reader_open(GifReader *reader, const Probe *probe, imgpipe_shape *canvas)
{
    *reader = (GifReader){.probe = probe, .transparent = NO_TRANSPARENT_COLOR};
    int code = 0;
    const GifFileType *gif = reader->gif = DGifOpen(reader, read_bytes, &code);
    if (!gif)
        return failure(reader, code);
    bool found;
    TRY(find_frame(reader, &found));
    const GifImageDesc *frame = &gif->Image;
    if (!found || !frame->Width || !frame->Height)
        return refuse("it has no first frame");
    /* As in browsers, a canvas that is too small grows. */
    canvas->width = imax(gif->SWidth, frame->Left + frame->Width);
    canvas->height = imax(gif->SHeight, frame->Top + frame->Height);
    const bool opaque = reader->transparent == NO_TRANSPARENT_COLOR && fills(frame, *canvas);
    canvas->format = opaque ? IMGPIPE_RGB8 : IMGPIPE_RGBA8;
    return IMGPIPE_OK;
}

static void reader_close(GifReader *reader)
{
    if (reader->gif)
        DGifCloseFile(reader->gif, NULL);
}

static imgpipe_status inspect(const Probe *probe, int page, Header *header)
{
    (void)page;
    GifReader reader;
    const imgpipe_status status = reader_open(&reader, probe, &header->shape);
    reader_close(&reader);
    return status;
}

/* The indices are decoded into the start of the row, and so are replaced from its end. */
static imgpipe_status draw_row(GifReader *reader, const imgpipe_view *canvas, int y)
{
    const GifImageDesc *frame = &reader->gif->Image;
    const ColorMapObject *palette = frame->ColorMap ? frame->ColorMap : reader->gif->SColorMap;
    if (!palette)
        return refuse("it has no palette");
    const size_t channels = (size_t)format_channels(canvas->shape.format);
    uint8_t *row = view_row(canvas, frame->Top + y) + frame->Left * channels;
    TRY(check(reader, DGifGetLine(reader->gif, row, frame->Width)));
    for (int x = frame->Width - 1; x >= 0; x--) {
        const bool opaque = row[x] != reader->transparent, listed = row[x] < palette->ColorCount;
        if (opaque && !listed)
            return refuse("a pixel's index lies outside the palette");
        const GifColorType colour = listed ? palette->Colors[row[x]] : (GifColorType){0};
        uint8_t *pixel = row + x * channels;
        pixel[0] = colour.Red;
        pixel[1] = colour.Green;
        pixel[2] = colour.Blue;
        if (channels == 4)
            pixel[3] = opaque ? 255 : 0;
    }
    return IMGPIPE_OK;
}

static imgpipe_status draw_frame(GifReader *reader, const imgpipe_view *canvas)
{
    static const struct Pass {
        int first, step;
    } plain[] = {{0, 1}, {0}}, interlaced[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0}};
    const GifImageDesc *frame = &reader->gif->Image;
    if (!fills(frame, canvas->shape))
        memset(canvas->data, 0, shape_size(canvas->shape));
    for (const struct Pass *pass = frame->Interlace ? interlaced : plain; pass->step; pass++)
        for (int y = pass->first; y < frame->Height; y += pass->step)
            TRY(draw_row(reader, canvas, y));
    return IMGPIPE_OK;
}

/* Goes through the later frames without decoding them, to see that the file is whole. */
static imgpipe_status skip_to_trailer(GifReader *reader, Remarks *remarks)
{
    while (reader->at < reader->probe->size) {
        bool found;
        TRY(find_frame(reader, &found));
        if (!found)
            return IMGPIPE_OK;
        warnings_add(&remarks->warnings, "only the first frame of the animation was read");
        remarks->is_partial = true;
        GifByteType *block;
        do
            TRY(check(reader, DGifGetCodeNext(reader->gif, &block)));
        while (block);
    }
    if (!warnings_text(&remarks->warnings))
        warnings_add(&remarks->warnings, "the end marker is missing, but every pixel is there");
    return IMGPIPE_OK;
}

static imgpipe_status read_image(GifReader *reader, const Probe *probe, imgpipe_image *image,
                                 Remarks *remarks)
{
    imgpipe_shape canvas;
    TRY(reader_open(reader, probe, &canvas));
    TRY(image_reset(image, canvas));
    TRY(draw_frame(reader, &image->view));
    return skip_to_trailer(reader, remarks);
}

static imgpipe_status decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    (void)page;
    GifReader reader;
    const imgpipe_status status = read_image(&reader, probe, image, remarks);
    reader_close(&reader);
    return status;
}

const Codec gif_codec = {
    .name = "giflib",
    .reads = 1U << FILE_GIF,
    .inspect = inspect,
    .decode = decode,
};

/* Finds and checks a PNG's chunks. */
#include <libdeflate.h>
#include <string.h>

#include "src/codec/png/colour.h"
#include "src/codec/png/read.h"

enum { MAGIC_SIZE = 8, NAME_SIZE = 4, HEAD_SIZE = 8, FRAME_SIZE = 12 };
enum { GRAY = 0, RGB = 2, PALETTE = 3, GRAY_ALPHA = 4, RGBA = 6 };

typedef struct ChunkParser {
    PngFile *file;
    PngChunk previous;
    int colour_type;
    uint32_t frames;
    bool wants_ids, starts_with_frame;
} ChunkParser;

static const char *name_of(PngChunk chunk)
{
    return (const char *)chunk.data - NAME_SIZE;
}

static bool is_named(PngChunk chunk, const char *name)
{
    return !memcmp(name_of(chunk), name, NAME_SIZE);
}

static bool crc_fits(PngChunk chunk, const char *name)
{
    return libdeflate_crc32(libdeflate_crc32(0, name, NAME_SIZE), chunk.data, chunk.size) ==
           load_be32(chunk.data + chunk.size);
}

static imgpipe_status check_crc(PngChunk chunk)
{
    if (!crc_fits(chunk, name_of(chunk)))
        return damaged_png("the CRC of its %.4s chunk is wrong", name_of(chunk));
    return IMGPIPE_OK;
}

static imgpipe_status chunk_at(const Probe *probe, size_t at, PngChunk *chunk)
{
    if (probe->size - at < FRAME_SIZE)
        return damaged_png("the file is cut short");
    *chunk = (PngChunk){probe->bytes + at + HEAD_SIZE, load_be32(probe->bytes + at)};
    for (int i = 0; i < NAME_SIZE; i++) {
        const int letter = name_of(*chunk)[i] | 0x20;
        if (letter < 'a' || letter > 'z')
            return damaged_png("no chunk starts at byte %zu", at);
    }
    if (chunk->size > probe->size - at - FRAME_SIZE)
        return damaged_png("the file is cut short");
    return IMGPIPE_OK;
}

static imgpipe_status take_header(ChunkParser *parser, PngChunk chunk)
{
    /* A depth is a power of two, so a set of them is their sum. */
    static const struct {
        int samples, depths;
    } types[] = {[GRAY] = {1, 1 | 2 | 4 | 8 | 16},
                 [RGB] = {3, 8 | 16},
                 [PALETTE] = {1, 1 | 2 | 4 | 8},
                 [GRAY_ALPHA] = {2, 8 | 16},
                 [RGBA] = {4, 8 | 16}};
    if (!is_named(chunk, "IHDR") || chunk.size != 13)
        return damaged_png("it does not start with an IHDR chunk");
    const uint32_t width = load_be32(chunk.data), height = load_be32(chunk.data + 4);
    const int depth = chunk.data[8], type = chunk.data[9], interlace = chunk.data[12];
    if (!width || !height || width > INT32_MAX || height > INT32_MAX)
        return damaged_png("its size, %ux%u, is invalid", width, height);
    if (type > RGBA || !types[type].samples)
        return damaged_png("colour type %d is invalid", type);
    if (depth & (depth - 1) || !(depth & types[type].depths))
        return damaged_png("bit depth %d is invalid for colour type %d", depth, type);
    if (chunk.data[10] || chunk.data[11] || interlace > 1)
        return damaged_png("its compression, filter or interlace method is invalid");

    parser->colour_type = type;
    const int channels = type == PALETTE && !parser->wants_ids ? 3 : types[type].samples;
    *parser->file = (PngFile){
        .shape = {(int)width, (int)height, format_make(channels, depth == 16)},
        .depth = depth,
        .pixel_bits = depth * types[type].samples,
        .is_interlaced = interlace,
        .is_indexed = type == PALETTE,
        .is_mask = type == GRAY && depth == 1 && !parser->wants_ids,
        .is_plain = !interlace &&
                    (parser->wants_ids ? depth >= 8 : type != PALETTE && depth != 2 && depth != 4),
    };
    return IMGPIPE_OK;
}

static imgpipe_status take_data(ChunkParser *parser, PngChunk chunk)
{
    PngFile *file = parser->file;
    if (parser->colour_type == PALETTE && !file->palette.data)
        return damaged_png("its palette is missing");
    if (!file->first_data.data)
        file->first_data = chunk;
    else if (!is_named(parser->previous, "IDAT"))
        return damaged_png("a %.4s chunk interrupts its image data", name_of(parser->previous));
    file->data_size += chunk.size;
    file->data_chunks++;
    return IMGPIPE_OK;
}

static imgpipe_status take_palette(ChunkParser *parser, PngChunk chunk)
{
    PngFile *file = parser->file;
    file->is_muddled |= file->palette.data || file->transparency.data || file->first_data.data;
    file->palette = chunk;
    if (!parser->wants_ids || parser->colour_type != PALETTE)
        return IMGPIPE_OK;
    return !chunk.size || chunk.size % 3 || chunk.size / 3 > PALETTE_SIZE
               ? damaged_png("its palette has a wrong size")
               : IMGPIPE_OK;
}

static void take_transparency(const ChunkParser *parser, PngChunk chunk)
{
    PngFile *file = parser->file;
    const imgpipe_format format = file->shape.format;
    file->is_muddled |= file->transparency.data != NULL;
    file->transparency = chunk;
    if (parser->wants_ids || format_has_alpha(format))
        return;
    file->shape.format = format_make(format_channels(format) + 1, format_is_16bit(format));
    file->is_plain = file->is_mask = false;
}

static bool has_keyword(PngChunk chunk, const char *keyword)
{
    const size_t size = strlen(keyword) + 1;
    return chunk.size >= size && !memcmp(chunk.data, keyword, size);
}

static void take_text(PngFile *file, PngChunk chunk)
{
    if (has_keyword(chunk, "Raw profile type exif") && !file->raw_exif.data)
        file->raw_exif = chunk;
    else if (has_keyword(chunk, "Raw profile type APP1") && !file->raw_app1.data)
        file->raw_app1 = chunk;
    else if (has_keyword(chunk, "Raw profile type icc") ||
             has_keyword(chunk, "Raw profile type icm"))
        file->raw_profile = chunk;
    else if (has_keyword(chunk, "XML:com.adobe.xmp"))
        file->xmp = chunk;
    else if (has_keyword(chunk, "Raw profile type xmp"))
        file->raw_xmp = chunk;
    else if (has_keyword(chunk, "Raw profile type iptc") ||
             (has_keyword(chunk, "Raw profile type 8bim") && !file->raw_iptc.data))
        file->raw_iptc = chunk;
}

static void take_colour(ColourTags *tags, PngChunk chunk)
{
    for (int tag = 0; tag < COLOUR_TAG_COUNT; tag++)
        if (is_named(chunk, PNG_COLOUR_CHUNKS[tag].name) &&
            chunk.size == PNG_COLOUR_CHUNKS[tag].size && !tags->has[tag]) {
            memcpy(tags->data[tag], chunk.data, chunk.size);
            tags->has[tag] = true;
        }
}

static bool is_critical(PngChunk chunk)
{
    return !(*name_of(chunk) & 0x20);
}

/* For a chunk whose CRC is wrong. It may be tRNS with a damaged name. */
static bool pixels_may_need(const ChunkParser *parser, PngChunk chunk)
{
    if (!parser->previous.data)
        return true;
    if (is_named(chunk, "PLTE"))
        return parser->colour_type == PALETTE;
    if (is_named(chunk, "tRNS") || crc_fits(chunk, "tRNS"))
        return parser->colour_type < GRAY_ALPHA;
    return is_critical(chunk) && !is_named(chunk, "IEND");
}

static imgpipe_status take_chunk(ChunkParser *parser, PngChunk chunk)
{
    PngFile *file = parser->file;
    const bool is_early = !file->first_data.data;
    if (!is_named(chunk, "IDAT") && !crc_fits(chunk, name_of(chunk))) {
        if (pixels_may_need(parser, chunk))
            return check_crc(chunk);
        warnings_add(&file->warnings, "its %.4s chunk has a wrong CRC, and was ignored",
                     name_of(chunk));
        return IMGPIPE_OK;
    }
    if (is_named(chunk, "CgBI"))
        return refuse_png(IMGPIPE_ERROR_UNSUPPORTED, "Apple's CgBI variant is not supported");
    if (!parser->previous.data)
        return take_header(parser, chunk);
    if (is_named(chunk, "IDAT"))
        return take_data(parser, chunk);
    if (is_named(chunk, "PLTE"))
        return take_palette(parser, chunk);

    if (is_named(chunk, "tRNS") && is_early)
        take_transparency(parser, chunk);
    else if (is_named(chunk, "pHYs") && chunk.size == 9)
        file->resolution = chunk;
    else if (is_named(chunk, "iCCP"))
        file->profile = chunk;
    else if (is_named(chunk, "eXIf") && !file->exif.data)
        file->exif = chunk;
    else if (is_named(chunk, "tEXt") || is_named(chunk, "zTXt") || is_named(chunk, "iTXt"))
        take_text(file, chunk);
    else if (is_named(chunk, "acTL") && chunk.size == 8)
        parser->frames = load_be32(chunk.data);
    else if (is_named(chunk, "fcTL"))
        parser->starts_with_frame |= is_early;
    else if (is_critical(chunk) && !is_named(chunk, "IEND"))
        return damaged_png("it has an unexpected %.4s chunk", name_of(chunk));
    else if (is_early)
        take_colour(&file->colour, chunk);
    return IMGPIPE_OK;
}

imgpipe_status png_file_parse(const Probe *probe, PngFile *file)
{
    *file = (PngFile){0};
    ChunkParser parser = {.file = file, .wants_ids = probe->wants_ids};
    size_t at = MAGIC_SIZE;
    do {
        PngChunk chunk;
        TRY(chunk_at(probe, at, &chunk));
        TRY(take_chunk(&parser, chunk));
        parser.previous = chunk;
        at += FRAME_SIZE + chunk.size;
    } while (!is_named(parser.previous, "IEND"));

    file->has_more_frames = parser.frames > parser.starts_with_frame;
    if (file->has_more_frames)
        warnings_add(&file->warnings, "only the %s of this animation was read",
                     parser.starts_with_frame ? "first frame" : "still image");
    file->may_copy_data = file->data_size <= CODEC_MAX_COPY;
    return file->data_size ? IMGPIPE_OK : damaged_png("it has no image data");
}

PngChunk png_next_data(PngChunk chunk)
{
    const uint8_t *data = chunk.data + chunk.size + FRAME_SIZE;
    const PngChunk next = {data, load_be32(data - HEAD_SIZE)};
    return is_named(next, "IDAT") ? next : (PngChunk){0};
}

imgpipe_status png_file_check_data(const PngFile *file)
{
    for (PngChunk chunk = file->first_data; chunk.data; chunk = png_next_data(chunk))
        TRY(check_crc(chunk));
    return IMGPIPE_OK;
}

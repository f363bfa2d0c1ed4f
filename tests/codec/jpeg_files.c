#include "tests/codec/jpeg_files.h"

#include <stdlib.h>
#include <string.h>

#include "src/codec/jpeg/jpeg.h"

JpegKind jpeg_kind_random(Rng *rng)
{
    JpegKind kind = {.quality = rng_int(rng, 1, 100)};
    kind.across = rng_int(rng, 1, 2);
    kind.down = rng_int(rng, 1, 2);
    kind.restart = rng_int(rng, 0, 2) ? 0 : rng_int(rng, 1, 40);
    kind.orientation = rng_int(rng, 0, 8);
    kind.own_tables = rng_int(rng, 0, 1);
    return kind;
}

static void write_orientation(struct jpeg_compress_struct *info, int orientation)
{
    const Buffer exif = exif_with_orientation(orientation);
    uint8_t segment[64] = JPEG_EXIF_PREFIX;
    memcpy(segment + sizeof(JPEG_EXIF_PREFIX), exif.data, exif.size);
    jpeg_write_marker(info, JPEG_APP0 + 1, segment,
                      (unsigned)(sizeof(JPEG_EXIF_PREFIX) + exif.size));
}

Buffer jpeg_file(const imgpipe_view *pixels, JpegKind kind)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct info = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&info);
    uint8_t *bytes = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&info, &bytes, &size);
    info.image_width = pixels->shape.width;
    info.image_height = pixels->shape.height;
    info.input_components = format_channels(pixels->shape.format);
    info.in_color_space = info.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&info);
    jpeg_set_quality(&info, kind.quality, TRUE);
    info.comp_info[0].h_samp_factor = kind.across;
    info.comp_info[0].v_samp_factor = kind.down;
    info.restart_interval = kind.restart;
    info.optimize_coding = kind.own_tables;
    if (kind.progressive)
        jpeg_simple_progression(&info);
    jpeg_start_compress(&info, TRUE);
    if (kind.orientation)
        write_orientation(&info, kind.orientation);
    for (int y = 0; y < pixels->shape.height; y++)
        jpeg_write_scanlines(&info, &(JSAMPROW){view_row(pixels, y)}, 1);
    jpeg_finish_compress(&info);
    jpeg_destroy_compress(&info);
    const Buffer file = {memcpy(test_alloc(size), bytes, size), size, 0};
    free(bytes);
    return file;
}

imgpipe_view view_varied(imgpipe_shape shape, Rng *rng)
{
    const imgpipe_view view = view_noise(shape, rng);
    const int side = rng_int(rng, 5, 60), max = format_max(shape.format);
    const uint64_t seed = rng_next(rng);
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            for (int c = 0; c < format_channels(shape.format); c++) {
                const uint64_t patch =
                    rng_next(&(Rng){seed + (uint64_t)(y / side * 999 + x / side)});
                const int noise = view_get(&view, x, y, c),
                          flat = (int)(patch >> (8 + 16 * c) % 48);
                const int kinds[] = {noise, noise % 2 * max, flat & max, (x * (c + 1) + y) & max,
                                     (flat & max & ~15) + noise % 16};
                view_set(&view, x, y, c, kinds[patch % COUNT_OF(kinds)]);
            }
    return view;
}

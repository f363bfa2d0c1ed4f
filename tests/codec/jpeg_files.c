#include "tests/codec/jpeg_files.h"

#include <stdlib.h>
#include <string.h>

#include "src/codec/jpeg/jpeg.h"

const JpegKind JPEG_KINDS[JPEG_KIND_COUNT] = {
    {.space = JCS_YCbCr},
    {.space = JCS_GRAYSCALE},
    {.space = JCS_RGB},
    {.space = JCS_CMYK},
    {.space = JCS_YCCK},
    {.restart = 1},
    {.scan_for_each_colour = true},
    {.progressive = true},
    {.space = JCS_GRAYSCALE, .progressive = true, .restart = 2},
    {.arithmetic = true},
    {.progressive = true, .arithmetic = true},
};

const char *jpeg_cpu_name(void)
{
    return isa_best() == ISA_PORTABLE ? "libjpeg-turbo" : "cpu-jpeg";
}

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

JpegKind jpeg_kind_progressive(Rng *rng)
{
    JpegKind kind = jpeg_kind_random(rng);
    kind.progressive = true;
    kind.script = rng_int(rng, 0, 3) ? rng_next(rng) : 0;
    return kind;
}

Box box_random(imgpipe_shape shape, Rng *rng)
{
    Box box = {.x = rng_int(rng, 0, shape.width - 1)};
    box.y = rng_int(rng, 0, shape.height - 1);
    box.width = rng_int(rng, 1, shape.width - box.x);
    box.height = rng_int(rng, 1, shape.height - box.y);
    return box;
}

imgpipe_view view_within(const imgpipe_view *view, Box box)
{
    imgpipe_view part = *view;
    part.data = view_pixel(view, box.x, box.y);
    part.shape.width = box.width;
    part.shape.height = box.height;
    return part;
}

/* Gives one more bit, or the first few, of a band around k in which all have come equally far. */
static jpeg_scan_info random_scan(int8_t low_bits[][DCTSIZE2], int planes, int plane, int k,
                                  Rng *rng)
{
    const int8_t *own = low_bits[plane], low = own[k];
    jpeg_scan_info scan = {
        .Ss = k, .Se = k, .Ah = imax(low, 0), .Al = low < 0 ? rng_int(rng, 0, 3) : low - 1};
    while (scan.Ss > 1 && own[scan.Ss - 1] == low && rng_int(rng, 0, 99))
        scan.Ss--;
    while (k && scan.Se < DCTSIZE2 - 1 && own[scan.Se + 1] == low && rng_int(rng, 0, 99))
        scan.Se++;
    for (int other = 0; other < planes; other++)
        if (other == plane || (!k && low_bits[other][0] == low && rng_int(rng, 0, 2))) {
            scan.component_index[scan.comps_in_scan++] = other;
            memset(&low_bits[other][scan.Ss], scan.Al, (size_t)(scan.Se - scan.Ss) + 1);
        }
    return scan;
}

static void set_random_script(struct jpeg_compress_struct *info, Rng *rng)
{
    enum { MOST = 48 };
    jpeg_scan_info *scans = test_alloc(MOST * sizeof(*scans));
    const int planes = info->num_components;
    info->scan_info = scans;
    for (int left = 1; left;) { /* until a script is short enough */
        int8_t low_bits[3][DCTSIZE2];
        memset(low_bits, -1, sizeof(low_bits));
        for (info->num_scans = 0, left = planes * DCTSIZE2; left && info->num_scans < MOST;) {
            const int plane = rng_int(rng, 0, planes - 1);
            const int k = low_bits[plane][0] < 0 ? 0 : imax(rng_int(rng, -16, DCTSIZE2 - 1), 0);
            if (!low_bits[plane][k])
                continue;
            const jpeg_scan_info scan = random_scan(low_bits, planes, plane, k, rng);
            left -= scan.Al ? 0 : scan.comps_in_scan * (scan.Se - scan.Ss + 1);
            scans[info->num_scans++] = scan;
        }
    }
}

static void write_orientation(struct jpeg_compress_struct *info, int orientation)
{
    const Buffer exif = exif_with_orientation(orientation);
    uint8_t segment[64] = JPEG_EXIF_PREFIX;
    memcpy(segment + sizeof(JPEG_EXIF_PREFIX), exif.data, exif.size);
    jpeg_write_marker(info, JPEG_APP0 + 1, segment,
                      (unsigned)(sizeof(JPEG_EXIF_PREFIX) + exif.size));
}

static void set_kind(struct jpeg_compress_struct *info, JpegKind kind)
{
    static const J_COLOR_SPACE spaces[] = {[1] = JCS_GRAYSCALE, [3] = JCS_RGB, JCS_EXT_RGBX};
    static const jpeg_scan_info by_colour[] = {
        {1, {0}, .Se = 63}, {1, {1}, .Se = 63}, {1, {2}, .Se = 63}};
    const bool has_inks = kind.space == JCS_CMYK || kind.space == JCS_YCCK;
    info->in_color_space = has_inks ? JCS_CMYK : spaces[info->input_components];
    jpeg_set_defaults(info);
    if (kind.space)
        jpeg_set_colorspace(info, (J_COLOR_SPACE)kind.space);
    if (kind.quality)
        jpeg_set_quality(info, kind.quality, TRUE);
    if (kind.across) {
        info->comp_info[0].h_samp_factor = kind.across;
        info->comp_info[0].v_samp_factor = kind.down;
    }
    info->restart_interval = kind.restart;
    info->optimize_coding = kind.own_tables;
    info->arith_code = kind.arithmetic;
    if (kind.progressive)
        jpeg_simple_progression(info);
    if (kind.script)
        set_random_script(info, &(Rng){kind.script});
    if (kind.scan_for_each_colour) {
        info->scan_info = by_colour;
        info->num_scans = COUNT_OF(by_colour);
    }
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
    set_kind(&info, kind);
    jpeg_start_compress(&info, TRUE);
    if (kind.profile.size)
        jpeg_write_icc_profile(&info, kind.profile.data, (unsigned)kind.profile.size);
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

Buffer jpeg_noise(JpegKind kind)
{
    const imgpipe_view noise = view_noise((imgpipe_shape){37, 23, IMGPIPE_RGBA8}, &(Rng){1});
    return jpeg_file(&noise, kind);
}

size_t jpeg_find_marker(Buffer file, int code)
{
    const uint8_t *at = memmem(file.data, file.size, (uint8_t[]){0xff, code}, 2);
    ck_assert_ptr_nonnull(at);
    return (size_t)(at - file.data);
}

Buffer jpeg_with_segment(Buffer file, int code, Buffer content)
{
    const uint8_t head[] = {0xff, code, (content.size + 2) >> 8, (uint8_t)(content.size + 2)};
    return with_bytes(with_bytes(file, 2, content.data, content.size), 2, head, sizeof(head));
}

Buffer jpeg_with_exif(Buffer file, Buffer exif)
{
    return jpeg_with_segment(file, JPEG_APP0 + 1,
                             with_bytes(exif, 0, JPEG_EXIF_PREFIX, sizeof(JPEG_EXIF_PREFIX)));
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

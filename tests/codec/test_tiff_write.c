/* Writing TIFF, with libtiff alone as its reader. */
#include <libexif/exif-data.h>
#include <string.h>

#include "src/codec/convert.h"
#include "src/compare/compare.h"
#include "src/engine/options.h"
#include "tests/codec/tiff_files.h"
#include "tests/harness/patches.h"

static void close_tiff(void *tiff)
{
    TIFFClose(tiff);
}

static void complain(const char *module, const char *format, va_list args)
{
    (void)args;
    ck_abort_msg("%s: %s", module, format);
}

static TIFF *open_written(Buffer file)
{
    put_bytes("written.tif", file.data, file.size);
    TIFFSetWarningHandler(complain);
    TIFFSetErrorHandler(complain);
    TIFF *tiff = TIFFOpen(scratch_path("written.tif"), "r");
    test_defer(close_tiff, tiff);
    return tiff;
}

static int number(TIFF *tiff, ttag_t tag)
{
    uint16_t value = 0;
    ck_assert(TIFFGetField(tiff, tag, &value));
    return value;
}

static void assert_page(TIFF *tiff, const imgpipe_image *image)
{
    const imgpipe_shape shape = image->view.shape;
    const imgpipe_view read = view_blank(shape_as(shape, shape.format & ~FORMAT_BGR));
    uint8_t *bits = test_alloc(shape.width);
    ck_assert_int_eq(number(tiff, TIFFTAG_COMPRESSION),
                     image->is_mask ? COMPRESSION_CCITTFAX4 : COMPRESSION_ADOBE_DEFLATE);
    ck_assert_int_eq(number(tiff, TIFFTAG_PHOTOMETRIC), image->is_mask ? PHOTOMETRIC_MINISWHITE
                                                        : format_colours(shape.format) == 1
                                                            ? PHOTOMETRIC_MINISBLACK
                                                            : PHOTOMETRIC_RGB);
    uint16_t extras = 0, *kinds;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    ck_assert_int_eq(extras, format_has_alpha(shape.format));
    ck_assert(!extras || *kinds == EXTRASAMPLE_UNASSALPHA);
    for (int y = 0; y < shape.height; y++) {
        TIFFReadScanline(tiff, image->is_mask ? bits : view_row(&read, y), y, 0);
        for (int x = 0; image->is_mask && x < shape.width; x++)
            view_set(&read, x, y, 0, bits[x / 8] << x % 8 & 128 ? 0 : 255);
    }
    ASSERT_OK(compare_views(&image->view, &read));
}

static imgpipe_image any_image(int kind, int most_pixels, Rng *rng)
{
    const bool is_mask = kind >= FORMAT_COUNT;
    const int width = rng_int(rng, 1, 3 << rng_int(rng, 0, 13));
    const imgpipe_shape shape = {width, rng_int(rng, 1, imax(1, most_pixels / width)),
                                 is_mask ? IMGPIPE_GRAY8 : ALL_FORMATS[kind]};
    return (imgpipe_image){.view = view_patches(shape, is_mask, rng), .is_mask = is_mask};
}

TEST(keeps_every_sample_and_writes_the_same_bytes_twice, .count = 2 * (FORMAT_COUNT + 3))
{
    const imgpipe_image image = any_image(_i / 2, _i % 2 ? 300000 : 500, &(Rng){_i});
    const Buffer file = coding_write("auto", &image, FILE_TIFF, 0);
    assert_page(open_written(file), &image);
    const Reading *read = assert_reads_as("auto", file, image.view.shape, image.view.data);
    ck_assert(read->image.is_mask == image.is_mask);
    ck_assert_uint_eq(read->image.metadata.exif.size, 0);
    const Buffer again = coding_write("auto", &read->image, FILE_TIFF, 0);
    ck_assert(again.size == file.size && !memcmp(again.data, file.data, file.size));
}

TEST(appends_pages)
{
    const CodecOptions options = options_default().codec;
    imgpipe_image pages[FORMAT_COUNT + 2];
    Buffer file = {0};
    const char *encoder;
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        pages[i] = any_image((int)i, 2000, &(Rng){i});
        ASSERT_OK(codec_encode(&options, &pages[i], FILE_TIFF, &file, &encoder));
    }
    TIFF *tiff = open_written(file);
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        assert_page(tiff, &pages[i]);
        ck_assert(TIFFReadDirectory(tiff) == (i + 1 < COUNT_OF(pages)));
        ASSERT_OK(compare_views(&pages[i].view, &coding_read("auto", file, (int)i)->image.view));
    }
    buffer_free(&file);
}

TEST(is_about_as_small_as_opencvs, .count = 2, .needs = NEED_SHARED)
{
    const char *chain = _i ? "gray" : "invert";
    const imgpipe_view photo = view_after(backend_open(BACKEND_PORTABLE, 1), chain,
                                          test_read(shared_path("data/photos/coffee.png")));
    imgpipe_image colour = {0};
    ASSERT_OK(image_convert(&colour, &(imgpipe_image){.view = photo}, IMGPIPE_RGB8));
    const Buffer file = coding_write("auto", &colour, FILE_TIFF, 0);
    ck_assert_uint_le(file.size, coding_write("opencv", &colour, FILE_TIFF, 0).size * 11 / 10);
    assert_reads_as("opencv", file, colour.view.shape, colour.view.data);
    image_release(&colour);
}

static const char *exif_text(Buffer exif, ExifIfd directory, int tag)
{
    enum { PREFIX = 6, TEXT_SIZE = 64 };
    uint8_t *segment = memcpy(test_alloc(PREFIX + exif.size), "Exif\0", PREFIX);
    memcpy(segment + PREFIX, exif.data, exif.size);
    ExifData *data = exif_data_new_from_data(segment, PREFIX + exif.size);
    ExifEntry *entry = exif_content_get_entry(data->ifd[directory], (ExifTag)tag);
    ck_assert_ptr_nonnull(entry);
    const char *text = exif_entry_get_value(entry, test_alloc(TEXT_SIZE), TEXT_SIZE);
    exif_data_unref(data);
    return text;
}

TEST(keeps_resolution_profile_and_exif)
{
    /* Big-endian: a maker, and directories with an exposure time and a hemisphere. */
    static const Buffer exif = LITERAL("MM\0*\0\0\0\x08\0\x03"
                                       "\x01\x0f\0\x02\0\0\0\x04"
                                       "Cam\0"
                                       "\x87\x69\0\x04\0\0\0\x01\0\0\0\x32"
                                       "\x88\x25\0\x04\0\0\0\x01\0\0\0\x4c\0\0\0\0"
                                       "\0\x01\x82\x9a\0\x05\0\0\0\x01\0\0\0\x44\0\0\0\0"
                                       "\0\0\0\x01\0\0\x01\x2c"
                                       "\0\x01\0\x01\0\x02\0\0\0\x02S\0\0\0\0\0\0\0");
    uint8_t profile[131] = {[16] = 'G', 'R', 'A', 'Y', [130] = 7};
    const imgpipe_image image = {
        .view = view_noise((imgpipe_shape){5, 3, IMGPIPE_GRAY8}, &(Rng){1}),
        .metadata = {204, 97.5, {profile, sizeof(profile), 0}, .exif = exif}};
    const Buffer file = coding_write("auto", &image, FILE_TIFF, 0);
    const Metadata *read = &coding_read_well("auto", file)->image.metadata;
    ck_assert(read->x_dpi == 204 && read->y_dpi == 97.5);
    ck_assert_uint_eq(read->profile.size, sizeof(profile));
    ck_assert_mem_eq(read->profile.data, profile, sizeof(profile));
    ck_assert_str_eq(exif_text(read->exif, EXIF_IFD_0, EXIF_TAG_MAKE), "Cam");
    ASSERT_CONTAINS(exif_text(read->exif, EXIF_IFD_EXIF, EXIF_TAG_EXPOSURE_TIME), "1/300");
    ck_assert_str_eq(exif_text(read->exif, EXIF_IFD_GPS, EXIF_TAG_GPS_LATITUDE_REF), "S");
    assert_survives_damage(file);

    TIFF *tiff = open_written(file);
    uint64_t offset = 0;
    float exposure = 0;
    ck_assert(TIFFGetField(tiff, TIFFTAG_EXIFIFD, &offset) && TIFFReadEXIFDirectory(tiff, offset));
    ck_assert(TIFFGetField(tiff, EXIFTAG_EXPOSURETIME, &exposure));
    ck_assert_float_eq_tol(exposure, 1.0F / 300, 1e-7F);
}

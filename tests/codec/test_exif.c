/* Exif that is kept must be true of the output. libexif is the judge. */
#include <libexif/exif-data.h>
#include <string.h>

#include "src/codec/exif.h"
#include "tests/codec/jpeg_files.h"

#define SECRET "the whole picture"
#define JPEG "\xff\xd8\xff\xda\0\2" SECRET "\xff\xd9"
enum { JPEG_SIZE = sizeof(JPEG) - 1, SHORT = 3, LONG, UNDEFINED = 7 };

typedef struct Builder {
    uint8_t *start, *at;
    ExifByteOrder order;
} Builder;

static void add(Builder *to, size_t width, uint32_t value)
{
    if (width == 2)
        exif_set_short(to->at, to->order, (ExifShort)value);
    else
        exif_set_long(to->at, to->order, value);
    to->at += width;
}

static void add_directory(Builder *to, size_t at, const uint32_t entries[3][4], uint32_t next)
{
    to->at = to->start + at;
    add(to, 2, 3);
    for (int i = 0; i < 3; i++) {
        const uint32_t *entry = entries[i]; /* the tag, type, count and value */
        add(to, 2, entry[0]);
        add(to, 2, entry[1]);
        add(to, 4, entry[2]);
        add(to, entry[1] == SHORT ? 2 : 4, entry[3]);
        to->at += entry[1] == SHORT ? 2 : 0;
    }
    add(to, 4, next);
}

/* Of 40x30 pixels that are to be turned, with a thumbnail, and a preview in the maker's notes. */
static Buffer camera_exif(ExifByteOrder order, bool has_strips)
{
    enum { FIRST = 8, PHOTO = 50, SECOND = 92, THUMBNAIL = 134, NOTES = 170, SIZE = 200 };
    Builder to = {test_alloc(SIZE), .order = order};
    memcpy(to.start, order == EXIF_BYTE_ORDER_INTEL ? "II*\0\x08\0\0" : "MM\0*\0\0\0\x08", 8);
    add_directory(&to, FIRST,
                  (const uint32_t[3][4]){{EXIF_TAG_IMAGE_WIDTH, LONG, 1, 40},
                                         {EXIF_TAG_ORIENTATION, SHORT, 1, 6},
                                         {EXIF_TAG_EXIF_IFD_POINTER, LONG, 1, PHOTO}},
                  SECOND);
    add_directory(&to, PHOTO,
                  (const uint32_t[3][4]){{EXIF_TAG_MAKER_NOTE, UNDEFINED, SIZE - NOTES, NOTES},
                                         {EXIF_TAG_PIXEL_X_DIMENSION, SHORT, 1, 40},
                                         {EXIF_TAG_PIXEL_Y_DIMENSION, LONG, 1, 30}},
                  0);
    add_directory(&to, SECOND,
                  (const uint32_t[3][4]){{EXIF_TAG_COMPRESSION, SHORT, 1, has_strips ? 1 : 6},
                                         {has_strips ? 0x111 : 0x201, LONG, 1, THUMBNAIL},
                                         {has_strips ? 0x117 : 0x202, LONG, 1, JPEG_SIZE}},
                  0);
    memcpy(to.start + THUMBNAIL, has_strips ? "pixels" SECRET ".." : JPEG, JPEG_SIZE);
    memcpy(to.start + NOTES, "Me" JPEG "end", SIZE - NOTES);
    return (Buffer){to.start, SIZE, 0};
}

static void release_exif(void *exif)
{
    exif_data_unref(exif);
}

static ExifData *load(Buffer exif)
{
    const size_t size = sizeof(JPEG_EXIF_PREFIX) + exif.size;
    uint8_t *segment = test_alloc(size);
    memcpy(mempcpy(segment, JPEG_EXIF_PREFIX, sizeof(JPEG_EXIF_PREFIX)), exif.data, exif.size);
    ExifData *data = exif_data_new_from_data(segment, (unsigned)size);
    test_defer(release_exif, data);
    return data;
}

static uint32_t number(ExifData *exif, ExifTag tag)
{
    const ExifEntry *entry = exif_data_get_entry(exif, tag);
    ck_assert_ptr_nonnull(entry);
    const ExifByteOrder order = exif_data_get_byte_order(exif);
    return entry->format == EXIF_FORMAT_LONG ? exif_get_long(entry->data, order)
                                             : exif_get_short(entry->data, order);
}

/* The Exif is found by its first bytes, since reading the file would mend it. */
static void assert_true_exif(const char *name, Buffer original, uint32_t width, uint32_t height)
{
    const Buffer file = get_bytes(name);
    ck_assert_ptr_null(memmem(file.data, file.size, SECRET, strlen(SECRET)));
    ck_assert_ptr_nonnull(memmem(file.data, file.size, "end", 3));
    uint8_t *start =
        strstr(name, ".tif") ? file.data : memmem(file.data, file.size, original.data, 8);
    ck_assert_ptr_nonnull(start);
    ExifData *exif = load((Buffer){start, file.size - (size_t)(start - file.data), 0});
    ck_assert_uint_eq(exif->size, 0);
    ck_assert_uint_eq(number(exif, EXIF_TAG_IMAGE_WIDTH), width);
    ck_assert_uint_eq(number(exif, EXIF_TAG_PIXEL_X_DIMENSION), width);
    ck_assert_uint_eq(number(exif, EXIF_TAG_PIXEL_Y_DIMENSION), height);
}

static void check_outputs(int variant, const char *device)
{
    static const char *const types[] = {"jpg", "png", "webp", "tif"};
    const Buffer exif =
        camera_exif(variant % 2 ? EXIF_BYTE_ORDER_INTEL : EXIF_BYTE_ORDER_MOTOROLA, variant / 2);
    const imgpipe_image image = {.view = view_blank((imgpipe_shape){40, 30, IMGPIPE_RGB8}),
                                 .metadata.exif = exif};
    const Buffer in = coding_write("auto", &image, FILE_JPEG, 0);
    put_bytes("in/a.jpg", in.data, in.size);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const char *flags = test_printf("--keep-exif --format %s --device %s", types[i], device);
        expect_exit(0, test_printf("imgpipe in whole %s", flags));
        assert_true_exif(test_printf("whole/a.%s", types[i]), exif, 30, 40);
        expect_exit(0, test_printf("imgpipe in part %s --ops crop:11x7:1:2", flags));
        assert_true_exif(test_printf("part/a.%s", types[i]), exif, 11, 7);
    }
}

TEST(outputs_have_true_sizes_and_no_thumbnail, .count = 4)
{
    check_outputs(_i, "cpu");
}

TEST(so_have_those_of_the_gpu, .needs = NEED_GPU, .alone = true)
{
    check_outputs(0, "cuda");
}

TEST(a_side_may_outgrow_its_field, .count = 2)
{
    Buffer exif = camera_exif(_i ? EXIF_BYTE_ORDER_INTEL : EXIF_BYTE_ORDER_MOTOROLA, false);
    exif_set_size(&exif, 70000, 1);
    ck_assert_uint_eq(number(load(exif), EXIF_TAG_PIXEL_X_DIMENSION), 70000);
}

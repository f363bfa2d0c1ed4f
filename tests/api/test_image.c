/* The library's images, their files, and the events of a folder run. */
#include <string.h>

#include "src/compare/compare.h"
#include "tests/harness/files.h"

static imgpipe_image *image_of(const void *samples, imgpipe_shape shape)
{
    imgpipe_image *image;
    ASSERT_OK(imgpipe_image_new(shape, &image));
    test_defer(free_image, image);
    memcpy(imgpipe_image_view(image)->data, samples, shape_size(shape));
    return image;
}

static const imgpipe_view *written_and_read(const imgpipe_image *image, const char *name)
{
    ASSERT_OK(imgpipe_write(NULL, image, scratch_path(name)));
    return test_read(scratch_path(name));
}

static void assert_samples(const imgpipe_view *view, imgpipe_format format, const void *samples)
{
    const imgpipe_view expected =
        view_packed((void *)samples, shape_as(view->shape, format), IMGPIPE_HOST);
    assert_same_pixels(&expected, view, "samples");
}

TEST(png_keeps_every_sample, .count = FORMAT_COUNT)
{
    const imgpipe_view pixels = view_noise((imgpipe_shape){13, 5, ALL_FORMATS[_i]}, &(Rng){1});
    const imgpipe_view *read = written_and_read(image_of(pixels.data, pixels.shape), "a.png");
    ck_assert(!format_is_bgr(read->shape.format));
    ASSERT_OK(compare_views(&pixels, read));
}

static const char *const lossless[] = {"a.tif", "a.webp", "a.bmp", "a.pnm"};

TEST(lossless_formats_keep_colour, .count = COUNT_OF(lossless))
{
    const imgpipe_view pixels = view_noise((imgpipe_shape){13, 5, IMGPIPE_RGB8}, &(Rng){2});
    const imgpipe_view *read = written_and_read(image_of(pixels.data, pixels.shape), lossless[_i]);
    assert_same_pixels(&pixels, read, lossless[_i]);
}

TEST(reads_red_first)
{
    put_text("a.ppm", "P3 1 1 255 10 20 30\n");
    assert_samples(test_read(scratch_path("a.ppm")), IMGPIPE_RGB8, (uint8_t[]){10, 20, 30});
}

TEST(flattens_and_narrows_for_a_format_that_needs_it)
{
    const uint16_t rgba[] = {0, 0, 0, 0, 128, 129, 65535, 65535, 0, 0, 0, 65535 - 257 * 100};
    const imgpipe_image *image = image_of(rgba, (imgpipe_shape){3, 1, IMGPIPE_RGBA16});
    assert_samples(written_and_read(image, "a.bmp"), IMGPIPE_RGB8,
                   (uint8_t[]){255, 255, 255, 0, 1, 255, 100, 100, 100});
}

TEST(stores_a_mask_in_one_bit_until_it_is_drawn_on)
{
    enum { PNG_DEPTH = 24 };
    imgpipe_image *image = image_of((uint8_t[]){9, 200}, (imgpipe_shape){2, 1, IMGPIPE_GRAY8});
    ASSERT_OK(imgpipe_apply(NULL, "thresh", image));
    assert_samples(written_and_read(image, "mask.png"), IMGPIPE_GRAY8, (uint8_t[]){0, 255});
    ck_assert_int_eq(get_bytes("mask.png").data[PNG_DEPTH], 1);
    expect_exit(0, "imgpipe mask.png inverse.png --ops invert");
    ck_assert_int_eq(get_bytes("inverse.png").data[PNG_DEPTH], 1);

    view_set(imgpipe_image_view(image), 0, 0, 0, 77);
    assert_samples(written_and_read(image, "drawn.png"), IMGPIPE_GRAY8, (uint8_t[]){77, 255});
}

TEST(turns_a_jpeg_upright)
{
    /* The start of a JPEG, with Exif orientation 6: a quarter turn clockwise. */
    static const char start[] = "\xff\xd8\xff\xe1\0\x22"
                                "Exif\0\0MM\0*\0\0\0\x08\0\x01"
                                "\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    put_picture("plain.jpg");
    put_bytes("start", start, sizeof(start) - 1);
    expect_exit(0, "tail -c +3 plain.jpg | cat start - >turned.jpg");
    const imgpipe_view *plain = test_read(scratch_path("plain.jpg"));
    const imgpipe_view upright = view_blank((imgpipe_shape){23, 37, IMGPIPE_RGB8});
    for (int y = 0; y < 37; y++)
        for (int i = 0; i < 23 * 3; i++)
            view_set(&upright, i / 3, y, i % 3, view_get(plain, y, 22 - i / 3, i % 3));
    assert_same_pixels(&upright, test_read(scratch_path("turned.jpg")), "turned");
}

TEST(refuses_a_file_cut_anywhere, .count = 2)
{
    const char *name = _i ? "a.jpg" : "a.png";
    put_picture(name);
    const Buffer whole = get_bytes(name);
    const size_t needed = whole.size - (_i ? 2 : 0); /* a JPEG is whole without its end marker */
    for (size_t size = 0; size < needed; size += size < 40 ? 1 : 7) {
        imgpipe_image *image;
        put_bytes(name, whole.data, size);
        ASSERT_FAILS(imgpipe_read(NULL, scratch_path(name), &image), IMGPIPE_ERROR_DAMAGED, name);
        ck_assert_ptr_null(image);
    }
}

TEST(fails_cleanly)
{
    imgpipe_image *image;
    ASSERT_FAILS(imgpipe_image_new((imgpipe_shape){0, 1, IMGPIPE_RGB8}, &image),
                 IMGPIPE_ERROR_ARGUMENT, "0x1");
    ck_assert_ptr_null(image);
    ASSERT_FAILS(imgpipe_read(NULL, scratch_path("a.png"), &image), IMGPIPE_ERROR_IO, "No such");
    put_text("huge.pgm", "P5 40000 40000 255\n.");
    ASSERT_FAILS(imgpipe_read(NULL, scratch_path("huge.pgm"), &image), IMGPIPE_ERROR_LIMIT,
                 "--max-pixels");

    const imgpipe_view wide = view_noise((imgpipe_shape){70000, 1, IMGPIPE_GRAY8}, &(Rng){3});
    image = image_of(wide.data, wide.shape);
    ASSERT_FAILS(imgpipe_apply(NULL, "invert,nonsense", image), IMGPIPE_ERROR_CHAIN, "nonsense");
    assert_same_pixels(&wide, imgpipe_image_view(image), "after a bad chain");
    ASSERT_FAILS(imgpipe_write(NULL, image, scratch_path("a.jpg")), IMGPIPE_ERROR_UNSUPPORTED,
                 "65500");
    ASSERT_FAILS(imgpipe_write(NULL, image, scratch_path("a.gif")), IMGPIPE_ERROR_ARGUMENT, "png");
    ASSERT_FAILS(imgpipe_write(NULL, image, scratch_path("no/a.png")), IMGPIPE_ERROR_IO, "No such");
    assert_files(".", ".stderr .stdout huge.pgm");
}

static void interrupt_after_one_file(const imgpipe_event *event, void *context)
{
    if (strcmp(imgpipe_event_text(event, "event"), "file") != 0)
        return;
    ck_assert_str_eq(imgpipe_event_text(event, "status"), "ok");
    ck_assert_str_eq(imgpipe_event_text(event, "output"), scratch_path("out/a.png"));
    ck_assert_str_eq(imgpipe_event_text(event, "decoder"), "png");
    ck_assert_ptr_null(imgpipe_event_text(event, "error"));
    ck_assert_int_eq(imgpipe_event_count(event, "done"), 1);
    ck_assert_int_eq(imgpipe_event_count(event, "total"), 2);
    ck_assert_int_eq(imgpipe_event_count(event, "nonsense"), -1);
    imgpipe_interrupt(context);
}

TEST(an_interrupt_ends_one_run)
{
    put_picture("in/a.png");
    put_picture("in/b.png");
    const imgpipe_pipeline *pipeline = test_parse("invert");
    const char *in = scratch_path("in"), *out = scratch_path("out");
    imgpipe_context *context;
    ASSERT_OK(imgpipe_context_new(&context));
    ASSERT_OK(imgpipe_set(context, "jobs", "1"));
    ASSERT_FAILS(imgpipe_process(context, pipeline, in, out, interrupt_after_one_file, context),
                 IMGPIPE_ERROR_INTERRUPTED, "interrupted");
    assert_files("out", "a.png");
    ASSERT_OK(imgpipe_process(context, pipeline, in, out, NULL, NULL));
    assert_files("out", "a.png b.png");
    imgpipe_context_free(context);
}

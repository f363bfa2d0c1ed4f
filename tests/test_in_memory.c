/* imgpipe_inspect, imgpipe_decode and imgpipe_encode. */
#include <string.h>

#include "tests/jpeg_files.h"

static void check_mixed_batch(imgpipe_context *context, Placement placement)
{
    enum { COUNT = 6, CUT = 2, MISSHAPEN = 5 };
    Rng rng = {1};
    const imgpipe_image rgb = {.view = view_varied((imgpipe_shape){61, 45, IMGPIPE_RGB8}, &rng)};
    const imgpipe_image deep = {.view = view_noise((imgpipe_shape){9, 7, IMGPIPE_RGBA16}, &rng)};
    const Buffer plain = jpeg_file(&rgb.view, (JpegKind){90, 2, 2, .orientation = 6});
    const Buffer all[COUNT] = {
        plain, jpeg_file(&rgb.view, (JpegKind){90, 2, 1, .progressive = true}),
        plain, coding_write("auto", &deep, FILE_PNG, 0),
        plain, plain};
    const void *files[COUNT];
    size_t sizes[COUNT];
    Canvas canvases[COUNT];
    imgpipe_view outputs[COUNT];
    for (int i = 0; i < COUNT; i++) {
        files[i] = all[i].data;
        sizes[i] = all[i].size - (i == CUT ? 300 : 0);
        imgpipe_shape shape;
        ASSERT_OK(imgpipe_inspect(NULL, files[i], sizes[i], &shape));
        shape.format |= i < 2 ? FORMAT_BGR : 0;
        shape.width += i == MISSHAPEN;
        const imgpipe_view blank = view_blank(shape);
        canvases[i] = canvas_new(&blank, placement);
        outputs[i] = canvases[i].view;
    }
    ck_assert(shape_equal(outputs[4].shape, (imgpipe_shape){45, 61, IMGPIPE_RGB8}));

    imgpipe_status statuses[COUNT];
    ASSERT_FAILS(imgpipe_decode(context, files, sizes, outputs, COUNT, statuses, NULL),
                 IMGPIPE_ERROR_DAMAGED, "file 2: can't read this JPEG: the file is cut short");
    ck_assert_int_eq(statuses[CUT], IMGPIPE_ERROR_DAMAGED);
    ck_assert_int_eq(statuses[MISSHAPEN], IMGPIPE_ERROR_ARGUMENT);
    for (int i = 0; i < COUNT; i++) {
        if (i == CUT || i == MISSHAPEN)
            continue;
        ck_assert_int_eq(statuses[i], IMGPIPE_OK);
        Reading *reading = coding_read_well("auto", all[i]);
        ASSERT_OK(image_set_format(&reading->image, outputs[i].shape.format));
        assert_canvas(&reading->image.view, &canvases[i], test_printf("file %d", i));
    }
}

TEST(decodes_a_mixed_batch)
{
    check_mixed_batch(NULL, (Placement){IMGPIPE_HOST, 2, 6, 2, .bottom_up = true});
}

TEST(decodes_a_mixed_batch_on_the_gpu, .needs = NEED_GPU)
{
    check_mixed_batch(NULL, (Placement){IMGPIPE_CUDA, 2, 6, 2, .bottom_up = true});
    check_mixed_batch(context_with("device", "cuda"), (Placement){.memory = IMGPIPE_HOST});
}

static void check_encoding(imgpipe_memory memory)
{
    static const imgpipe_format formats[] = {IMGPIPE_BGR8, IMGPIPE_GRAY16, IMGPIPE_RGBA8};
    static const char *const names[] = {"x.jpg", "x.png", "x.tif"};
    enum { COUNT = COUNT_OF(formats) };
    Rng rng = {2};
    imgpipe_image images[COUNT] = {0};
    imgpipe_view inputs[COUNT];
    for (int i = 0; i < COUNT; i++) {
        images[i].view = view_varied((imgpipe_shape){40 + i, 33, formats[i]}, &rng);
        inputs[i] = canvas_new(&images[i].view, (Placement){memory, 2, 4, .bottom_up = i}).view;
    }
    for (size_t k = 0; k < COUNT_OF(names); k++) {
        void *files[COUNT];
        size_t sizes[COUNT];
        ASSERT_OK(imgpipe_encode(context_with("format", names[k] + 2), inputs, files, sizes, COUNT,
                                 NULL));
        for (int i = 0; i < COUNT; i++) {
            test_defer(imgpipe_free, files[i]);
            const Buffer expected = coding_write("auto", &images[i], filetype_of_path(names[k]), 0);
            ck_assert_uint_eq(sizes[i], expected.size);
            ck_assert_mem_eq(files[i], expected.data, expected.size);
        }
    }
}

TEST(encodes_views)
{
    check_encoding(IMGPIPE_HOST);
}

TEST(encodes_views_on_the_gpu, .needs = NEED_GPU)
{
    check_encoding(IMGPIPE_CUDA);
}

TEST(encodes_all_or_none)
{
    const imgpipe_view inputs[] = {view_blank((imgpipe_shape){3, 3, IMGPIPE_GRAY8}),
                                   view_blank((imgpipe_shape){70000, 1, IMGPIPE_GRAY8})};
    void *files[2] = {files, files};
    size_t sizes[2];
    ASSERT_FAILS(imgpipe_encode(NULL, inputs, files, sizes, 1, NULL), IMGPIPE_ERROR_ARGUMENT,
                 "format");
    ASSERT_FAILS(imgpipe_encode(context_with("format", "jpg"), inputs, files, sizes, 2, NULL),
                 IMGPIPE_ERROR_UNSUPPORTED, "file 1: 70000x1 is too large");
    ck_assert(!files[0] && !files[1]);
}

TEST(refuses_wrong_arguments)
{
    imgpipe_shape shape;
    imgpipe_status status = IMGPIPE_OK;
    ASSERT_FAILS(imgpipe_inspect(NULL, "text", 4, &shape), IMGPIPE_ERROR_DAMAGED, "not an image");
    ASSERT_FAILS(imgpipe_inspect(NULL, NULL, 4, &shape), IMGPIPE_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(imgpipe_decode(NULL, NULL, NULL, NULL, 1, &status, NULL), IMGPIPE_ERROR_ARGUMENT,
                 "NULL");
    ck_assert_int_eq(status, IMGPIPE_ERROR_ARGUMENT);
    ASSERT_OK(imgpipe_decode(NULL, NULL, NULL, NULL, 0, NULL, NULL));
}

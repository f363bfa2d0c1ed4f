/* imgpipe_inspect, imgpipe_decode and imgpipe_encode. */
#include <string.h>
#include <unistd.h>

#include "kernels/cpu/pass.h"
#include "src/base/file.h"
#include "src/codec/convert.h"
#include "tests/codec/jpeg_files.h"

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

static void note(const imgpipe_event *event, void *notes)
{
    const char *input = imgpipe_event_text(event, "input");
    *(const char **)notes =
        test_printf("%s%s %s %g: %s\n", *(const char **)notes, imgpipe_event_text(event, "event"),
                    input ? input : "-", imgpipe_event_number(event, "index"),
                    imgpipe_event_text(event, "text"));
}

/* Without its end marker, it is read with a warning. */
static Buffer unended_jpeg(void)
{
    const imgpipe_view pixels = view_varied((imgpipe_shape){40, 24, IMGPIPE_RGB8}, &(Rng){3});
    Buffer file = jpeg_file(&pixels, (JpegKind){90, 2, 2, .restart = 0});
    file.size -= 2;
    return file;
}

static void check_warnings(const char *device)
{
    const Buffer jpeg = unended_jpeg();
    const void *const files[] = {jpeg.data, jpeg.data, jpeg.data};
    const size_t sizes[] = {jpeg.size + 2, jpeg.size, jpeg.size + 2};
    const imgpipe_shape shape = {40, 24, IMGPIPE_BGR8};
    const imgpipe_view outputs[] = {view_blank(shape), view_blank(shape), view_blank(shape)};
    const char *text = coding_read_well("auto", jpeg)->remarks.warnings.text, *notes = "";
    ASSERT_CONTAINS(text, "end marker");

    imgpipe_context *context = context_with("device", device);
    ASSERT_OK(imgpipe_listen(context, note, &notes));
    ASSERT_OK(imgpipe_decode(context, files, sizes, outputs, 3, NULL, NULL));
    ck_assert_str_eq(notes, test_printf("warning - 1: %s\n", text));

    notes = "";
    imgpipe_status statuses[3];
    ASSERT_OK(imgpipe_set(context, "strict", "yes"));
    ASSERT_FAILS(imgpipe_decode(context, files, sizes, outputs, 3, statuses, NULL),
                 IMGPIPE_ERROR_UNSUPPORTED, text);
    ck_assert(!statuses[0] && statuses[1] && !statuses[2] && !*notes);
}

TEST(decoding_warns)
{
    check_warnings("cpu");
}

TEST(decoding_warns_on_the_gpu, .needs = NEED_GPU)
{
    check_warnings("cuda");
}

TEST(reading_warns)
{
    const Buffer jpeg = unended_jpeg();
    const char *path = scratch_path("a.jpg"), *notes = "";
    ASSERT_OK(file_write(path, &jpeg, (Writing){0}));
    imgpipe_context *context = context_with("strict", "yes");
    ASSERT_FAILS(imgpipe_listen(NULL, note, &notes), IMGPIPE_ERROR_ARGUMENT, "NULL");
    ASSERT_OK(imgpipe_listen(context, note, &notes));
    imgpipe_image *image;
    ASSERT_FAILS(imgpipe_read(context, path, &image), IMGPIPE_ERROR_UNSUPPORTED, "end marker");
    ck_assert(!image && !*notes);

    ASSERT_OK(imgpipe_set(context, "strict", "no"));
    ASSERT_OK(imgpipe_read(context, path, &image));
    imgpipe_image_free(image);
    ASSERT_CONTAINS(notes, test_printf("warning %s nan: ", path));
    ASSERT_CONTAINS(notes, "end marker");
}

TEST(writing_and_encoding_warn)
{
    const imgpipe_image image = {.view = view_blank((imgpipe_shape){3, 3, IMGPIPE_GRAY16})};
    const char *path = scratch_path("a.jpg"), *notes = "";
    imgpipe_context *context = context_with("format", "png");
    ASSERT_OK(imgpipe_listen(context, note, &notes));
    ASSERT_OK(imgpipe_set(context, "quality", "50"));
    ASSERT_OK(imgpipe_set(context, "strict", "yes"));
    void *file;
    size_t size;
    ASSERT_FAILS(imgpipe_write(context, &image, path), IMGPIPE_ERROR_UNSUPPORTED, "extension");
    ASSERT_FAILS(imgpipe_encode(context, &image.view, &file, &size, 1, NULL),
                 IMGPIPE_ERROR_UNSUPPORTED, "file 0: ");
    ck_assert(access(path, F_OK) && !file && !*notes);

    ASSERT_OK(imgpipe_set(context, "strict", "no"));
    ASSERT_OK(imgpipe_write(context, &image, path));
    ASSERT_OK(imgpipe_encode(context, &image.view, &file, &size, 1, NULL));
    imgpipe_free(file);
    ASSERT_CONTAINS(notes, "a.jpg nan: --format makes it a PNG");
    ASSERT_CONTAINS(notes, "a.jpg nan: --quality has no effect");
    ASSERT_CONTAINS(notes, "warning - 0: --quality has no effect");

    ASSERT_OK(imgpipe_set(context, "format", "auto"));
    ASSERT_OK(imgpipe_write(context, &image, path));
    ASSERT_CONTAINS(notes, "rounded to 8 bits");
}

TEST(comparing_warns)
{
    const imgpipe_view view = view_blank((imgpipe_shape){3, 3, IMGPIPE_GRAY8});
    const char *notes = "";
    imgpipe_context *context = context_with("ignore", "3x3:0:0");
    ASSERT_OK(imgpipe_listen(context, note, &notes));
    ASSERT_OK(imgpipe_compare(context, &view, &view, NULL));
    ASSERT_CONTAINS(notes, "warning - nan: --ignore covers every pixel");
    ASSERT_OK(imgpipe_set(context, "strict", "yes"));
    ASSERT_FAILS(imgpipe_compare(context, &view, &view, NULL), IMGPIPE_ERROR_UNSUPPORTED, "ignore");
}

TEST(gives_either_order_of_colours)
{
    static const imgpipe_format formats[] = {IMGPIPE_RGB8, IMGPIPE_RGBA8, IMGPIPE_RGB16,
                                             IMGPIPE_RGBA16};
    Rng rng = {4};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const imgpipe_image rgb = {
            .view = view_noise((imgpipe_shape){2100 + (int)i, 3, formats[i]}, &rng)};
        imgpipe_image bgr = {0};
        ASSERT_OK(image_convert(&bgr, &rgb, formats[i] | FORMAT_BGR));
        const imgpipe_view copy = view_blank(bgr.view.shape);
        view_reorder(&copy, &rgb.view);
        ck_assert_mem_eq(copy.data, bgr.view.data, shape_size(copy.shape));
        view_set_order(&bgr.view, formats[i]);
        ck_assert_mem_eq(bgr.view.data, rgb.view.data, shape_size(copy.shape));
        image_release(&bgr);
    }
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

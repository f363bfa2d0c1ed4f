/* "verify" must catch a fault of one level in one pixel, which the linker lets this test plant. */
#include <string.h>

#include "src/base/error.h"
#include "src/codec/jpeg/scan.h"
#include "src/compare/compare.h"
#include "src/engine/device.h"
#include "tests/codec/jpeg_files.h"

enum { FAULTY_WIDTH = 41, FAULTY_HEIGHT = 9, FAULT_X = 40, FAULT_Y = 7 };

static bool fault_is_planted;

imgpipe_status __real_pipeline_run(Executor *executor, const Run *run);
imgpipe_status __wrap_pipeline_run(Executor *executor, const Run *run);

static _Thread_local imgpipe_view placed[2];

static imgpipe_status note_place(void *user, size_t image, int output, imgpipe_shape shape,
                                 imgpipe_view *view)
{
    const Run *run = user;
    TRY(run->place(run->user, image, output, shape, view));
    placed[image] = *view;
    return IMGPIPE_OK;
}

imgpipe_status __wrap_pipeline_run(Executor *executor, const Run *run)
{
    if (!fault_is_planted || !strcmp(executor->name, "reference"))
        return __real_pipeline_run(executor, run);
    Run watched = *run;
    watched.place = note_place;
    watched.user = (void *)run;
    TRY(__real_pipeline_run(executor, &watched));
    for (size_t i = 0; i < run->count; i++)
        if (run->inputs[i].shape.width == FAULTY_WIDTH) {
            const imgpipe_view *out = &placed[i];
            uint8_t pixels[FAULTY_HEIGHT][FAULTY_WIDTH];
            const imgpipe_view copy = view_packed(pixels, out->shape, IMGPIPE_HOST);
            TRY(executor_copy(executor, &copy, out, NULL));
            pixels[FAULT_Y][FAULT_X] ^= 1;
            TRY(executor_copy(executor, out, &copy, NULL));
        }
    return IMGPIPE_OK;
}

__typeof__(jpeg_file_end) __wrap_jpeg_file_end, __real_jpeg_file_end;

/* Only the GPU's encoder comes here. */
imgpipe_status __wrap_jpeg_file_end(Buffer *bytes, uint8_t *scan, uint64_t bits)
{
    scan[0] ^= fault_is_planted;
    return __real_jpeg_file_end(bytes, scan, bits);
}

static void keep_error(const imgpipe_event *event, void *errors)
{
    if (imgpipe_event_text(event, "error"))
        (void)buffer_printf(errors, "%s: %s\n", imgpipe_event_text(event, "input"),
                            imgpipe_event_text(event, "error"));
}

static imgpipe_status process(const char *device, const char *verify, bool faulty, const char *out,
                              Buffer *errors)
{
    imgpipe_context *context;
    ASSERT_OK(imgpipe_context_new(&context));
    ASSERT_OK(imgpipe_set(context, "device", device));
    ASSERT_OK(imgpipe_set(context, "verify", verify));
    /* None of these may loosen it. */
    ASSERT_OK(imgpipe_set(context, "tolerance", "255"));
    ASSERT_OK(imgpipe_set(context, "allow", "100%"));
    ASSERT_OK(imgpipe_set(context, "ignore", "99x99:0:0"));
    fault_is_planted = faulty;
    const imgpipe_status status = imgpipe_process(context, test_parse("gray"), scratch_path("in"),
                                                  scratch_path(out), keep_error, errors);
    fault_is_planted = false;
    imgpipe_context_free(context);
    return status;
}

static void check_planted_fault(const char *device)
{
    const imgpipe_view pixels =
        view_noise((imgpipe_shape){FAULTY_WIDTH, FAULTY_HEIGHT, IMGPIPE_RGB8}, &(Rng){1});
    put_view("in/faulty.png", &pixels, FILE_PNG);
    put_picture("in/sound.png");
    Buffer errors = {0};

    ASSERT_OK(process(device, "yes", false, "no_fault", &errors));
    ASSERT_OK(process(device, "no", true, "unchecked", &errors));
    expect_exit(1, "cmp no_fault/faulty.png unchecked/faulty.png");

    ASSERT_FAILS(process(device, "yes", true, "out", &errors), IMGPIPE_ERROR_FILES, "1 of 2");
    ASSERT_CONTAINS((char *)errors.data, test_printf("faulty.png: %s disagrees", device));
    ASSERT_CONTAINS((char *)errors.data, "1 pixel differs by up to 1, first at x=40 y=7");
    assert_files("out", "sound.png");

    ASSERT_CONTAINS((char *)errors.data,
                    test_printf("see %s", scratch_path("out/.imgpipe/verify/faulty.png-")));
    expect_exit(1, "imgpipe diff no_fault unchecked --out seen");
    expect_exit(0, "diff -r seen/imgpipe-pictures out/.imgpipe/verify");
    buffer_free(&errors);
}

TEST(catches_a_planted_fault)
{
    check_planted_fault("cpu");
}

TEST(catches_a_planted_fault_on_the_gpu, .needs = NEED_GPU, .alone = true)
{
    check_planted_fault("cuda:0");
}

TEST(catches_a_wrong_bit_from_the_gpus_encoder, .needs = NEED_GPU)
{
    put_picture("in/a.jpg");
    Buffer errors = {0};
    ASSERT_OK(process("cuda", "yes", false, "no_fault", &errors));
    ASSERT_FAILS(process("cuda", "yes", true, "out", &errors), IMGPIPE_ERROR_FILES, "1 of 1");
    ASSERT_CONTAINS((char *)errors.data, "cuda-jpeg wrote other bytes than libjpeg-turbo");
    buffer_free(&errors);
}

TEST(sees_every_sample, .count = FORMAT_COUNT)
{
    const imgpipe_shape shape = {3, 2, ALL_FORMATS[_i]};
    const imgpipe_view a = view_noise(shape, &(Rng){2}), b = view_noise(shape, &(Rng){2});
    ASSERT_OK(compare_views(&a, &b));
    for (size_t i = 0; i < shape_size(shape); i++) {
        const size_t pixel = i / imgpipe_pixel_size(shape.format);
        ((uint8_t *)b.data)[i] ^= 1;
        ASSERT_FAILS(compare_views(&a, &b), IMGPIPE_ERROR_MISMATCH,
                     test_printf("x=%zu y=%zu", pixel % 3, pixel / 3));
        ((uint8_t *)b.data)[i] ^= 1;
    }
}

TEST(compares_colours_and_shapes)
{
    uint8_t forward[] = {1, 2, 3}, backward[] = {3, 2, 1};
    const imgpipe_view rgb =
        view_packed(forward, (imgpipe_shape){1, 1, IMGPIPE_RGB8}, IMGPIPE_HOST);
    imgpipe_view other = view_packed(backward, (imgpipe_shape){1, 1, IMGPIPE_BGR8}, IMGPIPE_HOST);
    ASSERT_OK(compare_views(&rgb, &other));
    other.data = forward;
    ASSERT_FAILS(compare_views(&rgb, &other), IMGPIPE_ERROR_MISMATCH, "red is 3, not 1");
    other.shape = (imgpipe_shape){3, 1, IMGPIPE_GRAY8};
    ASSERT_FAILS(compare_views(&rgb, &other), IMGPIPE_ERROR_MISMATCH, "3x1 GRAY8, not 1x1 RGB8");
}

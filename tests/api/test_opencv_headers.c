/* imgpipe/opencv_c.h from C, and imgpipe/opencv.hpp by way of the program tests/api/opencv_hpp.cpp.
 */
#include "tests/harness/files.h"

static void run_cases(const char *group)
{
    const char *program = build_path("tests/api/opencv_hpp");
    const char *plugin = build_path("samples/plugins/posterize.so");
    expect_exit(0, test_printf("'%s' %s '%s'", program, group, plugin));
}

TEST(takes_host_matrices)
{
    run_cases("host");
}

TEST(takes_gpu_matrices, .needs = NEED_GPU, .alone = true)
{
    run_cases("gpu");
}

#if __has_include(<opencv2/core/core_c.h>)
#include "imgpipe/opencv_c.h"

static imgpipe_view view_of(const CvArr *array)
{
    imgpipe_view view;
    const char *problem = imgpipe_view_of_cvarr(array, &view);
    ck_assert_msg(!problem, "%s", problem);
    return view;
}

static void release(void *image)
{
    cvReleaseImage((IplImage **)&image);
}

/* 13 pixels do not fill a row of four-byte words. */
static IplImage *noise(int depth, int channels)
{
    IplImage *image = cvCreateImage(cvSize(13, 9), depth, channels);
    test_defer(release, image);
    Rng rng = {1};
    for (int i = 0; i < image->imageSize; i++)
        image->imageData[i] = (char)rng_next(&rng);
    return image;
}

TEST(gives_cvflip_s_pixels_in_a_region, .count = 8)
{
    const int depth = _i / 4 ? IPL_DEPTH_16U : IPL_DEPTH_8U, channels = 1 + _i % 4;
    IplImage *image = noise(depth, channels), *expected = noise(depth, channels);
    cvSetImageROI(image, cvRect(2, 1, 7, 5));
    cvSetImageROI(expected, cvRect(2, 1, 7, 5));
    cvFlip(image, expected, 1);
    const imgpipe_view view = view_of(image);
    ASSERT_OK(imgpipe_run(NULL, test_parse("flip:h"), &view, &view, 1, NULL));

    cvResetImageROI(image);
    cvResetImageROI(expected);
    ck_assert(cvNorm(image, expected, CV_C, NULL) == 0);
}

TEST(a_matrix_is_bgr)
{
    uint8_t bgr[] = {255, 0, 0, 9, 9, 9, 0, 0, 255, 9, 9, 9}, gray[2];
    const CvMat whole = cvMat(2, 2, CV_8UC3, bgr), result = cvMat(2, 1, CV_8UC1, gray);
    CvMat column;
    const imgpipe_view in = view_of(cvGetCols(&whole, &column, 0, 1)), out = view_of(&result);
    ASSERT_OK(imgpipe_run(NULL, test_parse("gray"), &in, &out, 1, NULL));
    ck_assert_mem_eq(gray, ((uint8_t[]){29, 76}), 2);
}

TEST(a_bottom_up_image_is_upright)
{
    IplImage *image = noise(IPL_DEPTH_8U, 3), *upright = noise(IPL_DEPTH_8U, 3);
    cvSetImageROI(image, cvRect(2, 1, 7, 5));
    cvSetImageROI(upright, cvRect(0, 0, 7, 5));
    cvFlip(image, upright, 0);
    image->origin = IPL_ORIGIN_BL;
    const imgpipe_view expected = view_of(upright), actual = view_of(image);
    assert_same_pixels(&expected, &actual, "bottom-up");
}

static void assert_refused(const CvArr *array, const char *words)
{
    imgpipe_view view;
    ASSERT_CONTAINS(imgpipe_view_of_cvarr(array, &view), words);
    ASSERT_FAILS(imgpipe_run(NULL, test_parse(""), &view, &view, 1, NULL), IMGPIPE_ERROR_ARGUMENT,
                 "0x0");
}

TEST(a_channel_of_interest_picks_a_plane)
{
    IplImage *stack = noise(IPL_DEPTH_16U, 1), planes = *stack;
    planes.dataOrder = IPL_DATA_ORDER_PLANE;
    planes.nChannels = planes.height = 3;
    assert_refused(&planes, "needs a channel");

    planes.roi = &(IplROI){.coi = 3, .xOffset = 4, .yOffset = 1, .width = 5, .height = 2};
    cvSetImageROI(stack, cvRect(4, 7, 5, 2));
    const imgpipe_view expected = view_of(stack), actual = view_of(&planes);
    assert_same_pixels(&expected, &actual, "the third plane");
}

TEST(refuses_what_no_view_holds)
{
    IplImage *image = noise(IPL_DEPTH_8U, 3);
    cvSetImageCOI(image, 2);
    assert_refused(image, "interleaved");
    assert_refused(noise(IPL_DEPTH_32F, 1), "8 or 16");
    assert_refused(noise((int)IPL_DEPTH_8S, 1), "8 or 16");
    const CvMat five = cvMat(1, 1, CV_8UC(5), image->imageData), bare = cvMat(1, 1, CV_8U, NULL);
    assert_refused(&five, "1 to 4");
    assert_refused(&bare, "with pixels");
    assert_refused(NULL, "neither");
}
#endif

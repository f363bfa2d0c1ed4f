/* The programs in samples/, but for binarise, which is among the golden tests. */
#include <string.h>

#include "tests/harness/files.h"

/* The small sizes are no multiple of any block. */
static const struct {
    const char *name, *small, *usual, *on_gpu, *without_gpu;
    int checks_on_gpu, checks_without;
} samples[] = {
    {"brightness", "101", "1920x1080", "GPU, with the copies", "reference", 1, 1},
    {"threshold", "101", "1920x1080", "GPU, in device memory", "reference", 1, 1},
    {"gray_texture", "101", "1920x1080", "GPU, kernel", "reference", 1, 1},
    {"histogram", "10007", "32000000 floats", "GPU, global atomics", "plain loop", 2, 1},
    {"matmul", "19", "3200x1600 by 1600x3200", "GPU, naive kernel", "plain loop", 4, 2},
    {"visual_diff", "101", "640x360", "GPU, with the copies", "reference", 1, 1},
};

static char *sample(const char *name, const char *arguments)
{
    return test_printf("'%s/%s' %s", build_path("samples"), name, arguments);
}

static int occurrences(const char *text, const char *words)
{
    int count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

static const char *run_sample(int index, const char *other, int checks)
{
    const bool is_light = test_is_light();
    const char *out =
        expect_exit(0, sample(samples[index].name, is_light ? samples[index].small : "")).out;
    if (!is_light)
        ASSERT_CONTAINS(out, samples[index].usual);
    ASSERT_CONTAINS(out, "\n  CPU ");
    ASSERT_CONTAINS(out, test_printf("\n  %s", other));
    ck_assert_int_eq(occurrences(out, ": the same\n"), checks);
    return out;
}

TEST(run_without_a_gpu, .needs = NEED_NO_GPU, .count = COUNT_OF(samples))
{
    const char *out = run_sample(_i, samples[_i].without_gpu, samples[_i].checks_without);
    ASSERT_CONTAINS(out, "Running without a GPU (no usable GPU: ");
}

TEST(run_on_the_gpu, .needs = NEED_GPU, .count = COUNT_OF(samples), .alone = true)
{
    const char *out = run_sample(_i, samples[_i].on_gpu, samples[_i].checks_on_gpu);
    ck_assert_ptr_null(strstr(out, "without a GPU"));
}

TEST(take_the_smallest_size_and_no_less, .count = COUNT_OF(samples))
{
    expect_exit(0, sample(samples[_i].name, "1"));
    ASSERT_CONTAINS(expect_exit(2, sample(samples[_i].name, "0")).err, "usage");
}

TEST(opencv_swap_gives_opencvs_pixels)
{
    ASSERT_CONTAINS(expect_exit(0, sample("opencv_swap", test_is_light() ? "101" : "")).out,
                    ": the same\n");
    ASSERT_CONTAINS(expect_exit(2, sample("opencv_swap", "0")).err, "usage");
}

/* The sheet has a gap of 8 pixels around each picture. */
static void assert_on_sheet(const char *name, int x)
{
    const imgpipe_view expected = view_after(backend_open(BACKEND_REFERENCE, 1),
                                             "flatten,depth:8,rgb", test_read(scratch_path(name)));
    imgpipe_view place = *test_read(scratch_path("visual_diff.png"));
    place.data = view_pixel(&place, x, 8);
    place.shape = expected.shape;
    assert_same_pixels(&expected, &place, name);
}

TEST(visual_diff_takes_any_two_files)
{
    Rng rng = {1};
    const imgpipe_view other = view_noise((imgpipe_shape){20, 50, IMGPIPE_GRAYA16}, &rng);
    put_view("other.png", &other, FILE_PNG);
    put_picture("a.png");
    put_picture("b.png");
    ASSERT_CONTAINS(expect_exit(0, sample("visual_diff", "a.png a.png")).out, "the same");
    ASSERT_CONTAINS(expect_exit(1, sample("visual_diff", "a.png b.png")).out, "MISMATCH");
    expect_exit(1, sample("visual_diff", "a.png other.png"));
    assert_on_sheet("a.png", 8);
    assert_on_sheet("other.png", 8 + 37 + 8);
    ASSERT_CONTAINS(expect_exit(2, sample("visual_diff", "a.png absent.png")).err, "absent.png");
    ASSERT_CONTAINS(expect_exit(2, sample("visual_diff", "a.png ./visual_diff.png")).err,
                    "is an input");
}

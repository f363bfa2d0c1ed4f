/* The command, end to end: which files it takes, and what their outputs are called. */
#include "tests/harness/files.h"

static const struct {
    const char *input;
    const char *options, *output;
    FileType content, written;
} names[] = {
    {"a.JPEG", "", "a.JPEG", FILE_JPEG, FILE_JPEG},
    {"a.JPEG", "--format jpg", "a.JPEG", FILE_JPEG, FILE_JPEG},
    {"a.b.jpg", "--format tif", "a.b.tif", FILE_JPEG, FILE_TIFF},
    {"a.jpg", "--ops otsu", "a.png", FILE_JPEG, FILE_PNG},
    {"a.webp", "--ops otsu", "a.png", FILE_WEBP, FILE_PNG},
    {"a.jpg", "--ops otsu --format jpg", "a.jpg", FILE_JPEG, FILE_JPEG},
    {"a.jpg", "--ops thresh:type=trunc", "a.jpg", FILE_JPEG, FILE_JPEG},
    {"a.tif", "--ops otsu", "a.tif", FILE_TIFF, FILE_TIFF},
    {"really_png.jpg", "", "really_png.jpg", FILE_PNG, FILE_PNG},
    {"really_png.jpg", "--format png", "really_png.png", FILE_PNG, FILE_PNG},
    {"bare", "", "bare", FILE_JPEG, FILE_JPEG},
    {"scan.001", "--format png", "scan.001.png", FILE_JPEG, FILE_PNG},
    {"-50%d \xff.bmp", "--format pnm", "-50%d \xff.pnm", FILE_BMP, FILE_PNM},
};

TEST(follows_the_format, .count = COUNT_OF(names))
{
    const imgpipe_view pixels = view_noise((imgpipe_shape){9, 7, IMGPIPE_RGB8}, &(Rng){1});
    put_view(test_printf("in/%s", names[_i].input), &pixels, names[_i].content);
    expect_exit(0, test_printf("imgpipe in out %s", names[_i].options));
    assert_files("out", names[_i].output);
    ck_assert_int_eq(get_type(test_printf("out/%s", names[_i].output)), names[_i].written);
}

TEST(gives_each_namesake_its_own_output)
{
    static const char *const pairs[][2] = {
        {"same.png", "same.png"},           {"same.jpg", "same.jpg.png"},
        {"same-2.jpg", "same-2.png"},       {"both.bmp", "both.bmp.png"},
        {"both.tif", "both.tif.png"},       {"x.png", "x.png"},
        {"x.jpg.png", "x.jpg.png"},         {"x.jpg", "x.jpg.png.png"},
        {"dir.png/a.jpg", "dir.png/a.png"}, {"dir.jpg", "dir.jpg.png"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        put_picture(test_printf("in/%s", pairs[i][0]));
    const Result run = expect_exit(0, "imgpipe in out --format png --jobs 4");
    ASSERT_CONTAINS(run.err, "warning: in/same.jpg: written as same.jpg.png");
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_result(test_printf("in/%s", pairs[i][0]), "", test_printf("out/%s", pairs[i][1]));
}

TEST(a_lone_file_spares_its_neighbour)
{
    put_picture("in/a.jpg");
    put_text("in/a.png", "an original");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in/a.jpg in --ops otsu").err, "written as a.jpg.png");
    expect_exit(0, "grep -q original in/a.png && imgpipe in/a.jpg out --ops otsu");
    assert_files("out", "a.png");
}

TEST(takes_a_file_to_a_file_or_a_folder)
{
    put_picture("in/a.jpg");
    expect_exit(0, "mkdir -p out/old.d && cd out && imgpipe ../in/a.jpg b.tif && "
                   "imgpipe ../in/a.jpg new/c.png && imgpipe ../in/a.jpg old.d && "
                   "imgpipe ../in/a.jpg bare && imgpipe --format bmp -- ../in/a.jpg -v1.0/");
    assert_files("out", "-v1.0/a.bmp b.tif bare/a.jpg new/c.png old.d/a.jpg");
    assert_result("in/a.jpg", "", "out/b.tif");
}

TEST(skips_and_counts_what_is_no_image)
{
    put_picture("in/a.png");
    put_picture("in/.hidden.png");
    put_picture("in/.cache/b.png");
    put_text("in/cars.txt", "BMW is not a bitmap, though it starts like one");
    put_text("in/plan.txt", "P1 comes first");
    const Result run = expect_exit(0, "mkfifo in/pipe.png && ln -s . in/loop && imgpipe in out");
    ASSERT_CONTAINS(run.err, "1 written, 0 failed, 6 skipped");
    assert_files("out", "a.png");
}

TEST(leaves_out_an_output_folder_inside_the_input)
{
    put_picture("in/a.png");
    expect_exit(0, "imgpipe in in/out && imgpipe in in/out");
    assert_files("in", "a.png out/a.png");
}

static const char *const overwrites[] = {
    "imgpipe top/in/a.png top/in --ops invert",
    "mkdir top/in/in && cp b.png top/in/in/a.png && imgpipe top/in top --ops invert",
    "mkdir links && ln -s ../top/in/a.png links && imgpipe links top/in --ops invert",
};

TEST(never_overwrites_an_input, .count = COUNT_OF(overwrites))
{
    put_picture("top/in/a.png");
    put_picture("b.png");
    expect_exit(0, "cp top/in/a.png copy");
    ASSERT_CONTAINS(expect_exit(1, overwrites[_i]).err, "would overwrite the input top/in/a.png");
    expect_exit(0, "cmp top/in/a.png copy");
}

TEST(replaces_only_regular_files)
{
    put_picture("a.png");
    const Result run = expect_exit(1, "mkfifo b.png && imgpipe a.png b.png");
    ASSERT_CONTAINS(run.err, "not a regular file");
    expect_exit(0, "test -p b.png");
}

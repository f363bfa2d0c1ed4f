/* What a folder run says of files that did not fail, and --strict. */
#include <string.h>

#include "tests/harness/files.h"

static const char *const foreign[] = {"a.tga", "a.PSD", "a.svg", "a.exr",
                                      "a.ico", "a.cr3", "a.NEF", "a.dng"};

/* The last two begin like a TIFF, whose first page would be a small preview. */
TEST(names_each_picture_that_it_skips, .count = COUNT_OF(foreign))
{
    const char *name = test_printf("in/%s", foreign[_i]);
    put_picture("in/b.tif");
    put_text("in/notes.txt", "text");
    put_text(name, "whatever");
    if (_i >= 6)
        expect_exit(0, test_printf("cp in/b.tif %s", name));
    const Result run = expect_exit(0, "imgpipe in out --report -");
    ASSERT_CONTAINS(run.err, test_printf("warning: %s: skipped", name));
    ASSERT_CONTAINS(run.err, "1 written, 0 failed, 2 skipped");
    ASSERT_CONTAINS(run.out, "\"warnings\":[\"skipped, since imgpipe does not read .");
    ck_assert_ptr_null(strstr(run.err, "notes"));
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out --strict").err,
                    "1 written, 1 failed, 1 skipped");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe hist in --strict").err, name);
}

static const char *const notes[] = {
    "P6 2019 was a good year\n",
    "P6 2019 12 31\nwas its last day\n",
    "P1 2019",
    "P2 3 4 5 are the levels of the car park, each with room for a good many cars\n",
    "P3 # is the third point\r\n",
    "P4 20 \xe2\x82\xac\n",
    "P7 2019\n",
    "BM 2019 is the name of the project\n",
    "GIF89a came after GIF87a\n",
    "RIFF or WEBP?\n",
};

TEST(skips_text_that_begins_like_an_image, .count = COUNT_OF(notes))
{
    put_text("in/a.txt", notes[_i]);
    put_text("in/a", notes[_i]);
    put_text("in/plain", "P2 2 1 9\n3 4\n");
    put_text("in/bright", "P5 1 1 255 x");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in out --strict").err,
                    "2 written, 0 failed, 2 skipped");
    expect_exit(0, "rm in/plain in/bright && cp out/plain in && imgpipe hist in --strict");
    expect_exit(1, "mv in/a in/a.ppm && imgpipe in out");
}

TEST(says_when_it_found_nothing)
{
    put_text("in/notes.txt", "text");
    const Result run = expect_exit(0, "imgpipe in out --report -");
    ASSERT_CONTAINS(run.err, "warning: in: no images found");
    ASSERT_CONTAINS(run.out, "\"warnings\":[\"in: no images found\"]");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out --strict --quiet").err, "no images found");
    put_picture("in/a.png");
    expect_exit(1, "imgpipe in out --strict --files-from /dev/null");
    expect_exit(0, "imgpipe in out --strict --shard 0/2 && imgpipe in out --strict --shard 1/2 && "
                   "imgpipe in out --strict --resume");
}

/* The arguments, and the warning if there is one. */
static const char *const slips[][2] = {
    {"in/a.png out/a.png --format jpg", "a JPEG, in spite of the extension .png"},
    {"in/a.png out/a.tga --format png", "a PNG, in spite of the extension .tga"},
    {"in/a.png out/a.jpeg --format jpg"},
    {"in/a.png out/a.dat --format jpg"},
    {"in/a.png out/ --quality 50", "--quality has no effect"},
    {"in out --quality 50 --format tif", "--quality has no effect"},
    {"in out --quality 50 --ops otsu", "--quality has no effect"},
    {"in out --quality 50"},
    {"in/b.jpg out/a.webp --quality 50"},
};

TEST(warns_of_options_at_odds_and_writes_nothing_if_strict, .count = COUNT_OF(slips))
{
    put_picture("in/a.png");
    put_picture("in/b.jpg");
    const char *warning = slips[_i][1];
    const Result strict = expect_exit(!!warning, test_printf("imgpipe %s --strict", slips[_i][0]));
    if (!warning) {
        ck_assert_ptr_null(strstr(strict.err, "warning"));
        return;
    }
    assert_files("out", "");
    const Result run = expect_exit(0, test_printf("imgpipe %s --report -", slips[_i][0]));
    ASSERT_CONTAINS(run.err, warning);
    ck_assert_ptr_null(strstr(strstr(run.err, warning) + 1, warning));
    ck_assert_ptr_null(strstr(run.out, "\"warnings\":[]"));
}

TEST(lists_several_warnings_of_one_file)
{
    put_picture("in/a.jpg");
    put_picture("in/a.png");
    put_text("out/a.jpg.png", "mine");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in out --format png --report -").out,
                    "would get its name\",\"out/a.jpg.png was in the way");
    expect_exit(1, "imgpipe in strict --format png --strict");
    assert_files("strict", "a.png");
}

TEST(refuses_to_copy_into_a_pdf)
{
    put_picture("in/a.png");
    put_text("in/a.txt", "caption");
    ASSERT_CONTAINS(expect_exit(2, "imgpipe in out/a.pdf --copy txt").err, "--copy needs a folder");
    assert_files("out", "");
}

TEST(never_overwrites_an_operand)
{
    put_picture("a.png");
    expect_exit(0, "imgpipe a.png logo.png --ops invert && cp logo.png kept.png");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe a.png ./logo.png --ops absdiff:@logo.png").err,
                    "would overwrite the operand");
    expect_exit(0, "cmp logo.png kept.png && imgpipe a.png kept.png --ops absdiff:@logo.png");
}

static const char *const containers[] = {"pdf", "tar", "tgz"};

TEST(takes_no_earlier_container_for_an_input_of_one_inside_in, .count = COUNT_OF(containers),
     .needs = NEED_XATTR)
{
    const char *type = containers[_i];
    put_picture("in/a.png");
    const char *first = test_printf("imgpipe in in/1.%s", type);
    expect_exit(0, first);
    ASSERT_CONTAINS(expect_exit(2, first).err, "would overwrite the input");
    expect_exit(0, "imgpipe in in/folder");
    const Result run = expect_exit(0, test_printf("imgpipe in in/2.%s", type));
    ASSERT_CONTAINS(run.err, test_printf("in/1.%s: skipped, since it holds an earlier", type));
    ASSERT_CONTAINS(run.err, "1 written, 0 failed, 2 skipped");

    /* A file that is written over keeps its attributes. */
    put_picture("own/a.bmp");
    put_picture("own/b.bmp");
    const char *format = "imgpipe own own.%s && cat own.%s >in/1.%s && imgpipe in in/3.%s";
    ASSERT_CONTAINS(expect_exit(0, test_printf(format, type, type, type, type)).err, ", 2 skipped");
}

TEST(tells_of_a_new_folder_that_is_named_like_an_image)
{
    put_picture("in/a.png");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in all.tif --strict").err, "all.tif: it is a folder");
    ck_assert_ptr_null(
        strstr(expect_exit(0, "imgpipe in all.tif; imgpipe in b.tif/").err, "folder"));
}

TEST(lets_no_report_overwrite_what_copy_takes)
{
    put_picture("in/a.png");
    put_text("in/a.json", "{\"input\":1}");
    ASSERT_CONTAINS(expect_exit(2, "imgpipe in out --copy json --report in/a.json").err,
                    "input of --copy");
    ck_assert_str_eq(shell("cat in/a.json").out, "{\"input\":1}");
    expect_exit(0, "touch r; for i in 1 2; do imgpipe in out --copy json --report r || exit; done");
}

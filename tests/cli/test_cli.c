/* The command, end to end: its main job, its options and its refusals. */
#include <string.h>

#include "tests/harness/files.h"

static int count_lines(const char *text)
{
    int lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

static void check_main_job(const char *options, const char *device)
{
    put_picture("in/a.jpg");
    put_picture("in/sub/b.png");
    put_picture("in/sub/deep/c.bmp");
    const Result run =
        expect_exit(0, test_printf("imgpipe in/ out/ --ops gray,thresh %s", options));
    assert_files("out", "a.png sub/b.png sub/deep/c.bmp");
    assert_result("in/a.jpg", "gray,thresh", "out/a.png");
    assert_result("in/sub/b.png", "gray,thresh", "out/sub/b.png");
    assert_result("in/sub/deep/c.bmp", "gray,thresh", "out/sub/deep/c.bmp");
    ck_assert_str_eq(run.out, "");
    ck_assert_int_eq(count_lines(run.err), 1);
    ck_assert_ptr_null(strchr(run.err, '\r'));
    ASSERT_CONTAINS(run.err, "3 written, 0 failed, 0 skipped");
    ASSERT_CONTAINS(run.err, test_printf("on %s", device));
}

static const char *const ways[][2] = {
    {"", "cpu"},
    {"--jobs 1 --no-fuse", "cpu"},
    {"--jobs=7 --device cpu --verify", "cpu"},
    {"--device reference", "reference"},
};

TEST(runs_the_main_job, .count = COUNT_OF(ways))
{
    check_main_job(ways[_i][0], ways[_i][1]);
}

TEST(runs_the_main_job_on_the_gpu, .needs = NEED_GPU, .alone = true)
{
    check_main_job("--device cuda --verify --jobs 2", "cuda:0");
}

TEST(verifies_real_photographs, .needs = NEED_SHARED)
{
    const Result run = expect_exit(
        0, test_printf("mkdir in && cp '%s/'c*.* in && imgpipe in out --ops gray,thresh --verify",
                       shared_path("data/photos")));
    assert_files("out", "canyon-wren.png casa-mila.png chelsea.png coffee.png");
    ck_assert_int_eq(count_lines(run.err), 1); /* libpng would remark on chelsea.png */
}

TEST(writes_the_same_bytes_with_any_number_of_jobs)
{
    for (int i = 0; i < 40; i++)
        put_picture(test_printf("in/%d/%d.%s", i % 3, i, i % 2 ? "jpg" : "png"));
    expect_exit(0, "imgpipe in one --ops equalize --jobs 1 && "
                   "imgpipe run in many --ops equalize --jobs 8 && diff -r -x .imgpipe one many");
    assert_result("in/2/38.png", "equalize", "many/2/38.png");
}

TEST(reports_bad_files_and_goes_on)
{
    static const char *const types[] = {"bmp", "jpg", "png", "pnm", "tif", "webp"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const char *name = test_printf("in/cut_%s.%s", types[i], types[i]);
        put_picture(name);
        const Buffer whole = get_bytes(name);
        put_bytes(name, whole.data, whole.size * 2 / 3);
    }
    put_text("in/empty.png", "");
    put_text("in/page\n.jpg", "<html>");
    put_picture("in/z.png");
    const Result run = expect_exit(1, "ln -s nowhere in/gone.png && imgpipe in out --jobs 1");
    assert_files("out", "z.png");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        ASSERT_CONTAINS(run.err, test_printf("in/cut_%s.%s: can't read this", types[i], types[i]));
    ASSERT_CONTAINS(run.err, "JPEG: the file is cut short");
    ASSERT_CONTAINS(run.err, "in/empty.png: the file is empty");
    ASSERT_CONTAINS(run.err, "in/page\\x0a.jpg: not an image");
    ASSERT_CONTAINS(run.err, "in/gone.png: can't be read: No such file");
    ASSERT_CONTAINS(run.err, "1 written, 9 failed");
    ck_assert_int_eq(count_lines(run.err), 10);
}

TEST(a_bad_header_does_not_get_the_last_files_pixels)
{
    put_picture("in/a.png");
    const Buffer bytes = get_bytes("in/a.png");
    bytes.data[29] ^= 1; /* the header's checksum */
    put_bytes("in/b.png", bytes.data, bytes.size);
    expect_exit(1, "imgpipe in out --jobs 1");
    assert_files("out", "a.png");
}

TEST(a_failed_write_keeps_the_old_output)
{
    put_picture("in/a.bmp");
    put_text("out/a.bmp", "old");
    const Result run = expect_exit(1, "ulimit -f 1; imgpipe in out");
    ASSERT_CONTAINS(run.err, "in/a.bmp: can't write out/a.bmp: File too large");
    assert_files("out", "a.bmp");
    ck_assert_str_eq((const char *)get_bytes("out/a.bmp").data, "old");
}

static const char *const refusals[][2] = {
    {"in out --ops grey_,thresh", "gray"},
    {"in out --ops thresh:300", "255"},
    {"in out --ops", "--ops needs a value"},
    {"in out --ops --verify", "--ops needs a value"},
    {"in out --ops gray --ops thresh", "twice"},
    {"in out --ops gray thresh", "'thresh' is one word too many"},
    {"in out --verfiy", "did you mean --verify?"},
    {"in out -ops gray", "did you mean --ops?"},
    {"in out --zzz", "--help lists them"},
    {"in out --verify=no", "takes no value"},
    {"in out --jobs 0", "from 1 to 1024"},
    {"in out --jobs 99999999999999999999", "from 1 to 1024"},
    {"in out --quality 9.5", "from 1 to 100"},
    {"in out --format gif", "png, jpg"},
    {"in out --device gpu", "cuda:N"},
    {"in out --device cuda:999", ""},
    {"in", "an input and an output"},
    {"in ''", "need a path"},
    {"in -", "stdout takes one image"},
    {"in/a.png - --report -", "can't both go to stdout"},
    {"in out --report in/a.png", "is an image"},
    {"in out --files-from list --report list", "is the list of files"},
    {"in out --shard 2/2", "K from 0 to N-1"},
    {"in out --shard 1", "K/N"},
    {"in out --files-from list", "list: can't be read"},
    {"in out --files-from=", "needs a value"},
    {"in/a.png out --files-from -", "needs a folder"},
    {"in/a.png b.png --resume", "a folder to write"},
    {"in out --max-memory 1X", "such as 512M"},
    {"in out --ops $(yes invert | head -n 9999 | paste -sd ,)", "256"},
    {"missing out", "missing: No such file"},
    {"in ./in/", "never overwritten"},
    {"in/a.png in/a.png", "never overwritten"},
    {"in/a.png out/a.xyz", "the extension must be"},
    {"in in/a.png", "Not a directory"},
    {"ops blurry", "blurry"},
};

TEST(refuses_before_writing, .count = COUNT_OF(refusals))
{
    put_picture("in/a.png");
    const Result run = expect_exit(2, test_printf("imgpipe %s", refusals[_i][0]));
    ASSERT_CONTAINS(run.err, refusals[_i][1]);
    ck_assert_int_eq(count_lines(run.err), 1);
    ck_assert(!exists("out"));
    assert_files(".", ".stderr .stdout in/a.png");
}

TEST(never_falls_back_from_cuda, .needs = NEED_NO_GPU)
{
    put_picture("in/a.png");
    expect_exit(2, "imgpipe in out --device cuda");
    ck_assert(!exists("out"));
}

TEST(describes_itself)
{
    ck_assert(!strncmp(expect_exit(0, "imgpipe --help").out, "Examples:\n  imgpipe ", 20));
    ck_assert_str_eq(expect_exit(0, "imgpipe --version").out, "imgpipe " IMGPIPE_VERSION "\n");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe ops").out, "equalize");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe ops thresh").out, "tozero");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe devices").out, "cpu");
}

TEST(explains_and_goes_on)
{
    put_text("in/a.txt", "notes");
    put_picture("in/b.png");
    const Result fused = expect_exit(0, "imgpipe in out --ops gray,thresh --explain --quiet");
    ASSERT_CONTAINS(fused.out, "37x23");
    ck_assert_str_eq(fused.err, "");
    assert_files("out", "b.png");
    const Result apart = expect_exit(0, "imgpipe in out --ops gray,thresh --explain --no-fuse");
    ck_assert_int_gt(count_lines(apart.out), count_lines(fused.out));
}

TEST(sets_the_quality)
{
    put_picture("a.png");
    expect_exit(0, "imgpipe a.png default.jpg && imgpipe a.png 95.jpg --quality 95 && "
                   "imgpipe a.png 20.jpg --quality 20 && cmp default.jpg 95.jpg");
    ck_assert_uint_lt(get_bytes("20.jpg").size, get_bytes("95.jpg").size);
}

TEST(draws_a_progress_bar_on_a_terminal)
{
    put_picture("in/a.png");
    put_picture("in/b.png");
    const Result run = expect_exit(0, "script -qec 'imgpipe in out' typescript");
    ASSERT_CONTAINS(run.out, "] 0/2");
    ASSERT_CONTAINS(run.out, "\r\033[Kimgpipe: 2 written");
}

TEST(loads_no_module_from_the_current_folder)
{
    put_picture("a.png");
    const Result run = expect_exit(
        1, test_printf("mkdir bin && cp '%s' bin && cp '%s' . && ln -s bin/imgpipe imgpipe && "
                       "PATH=bin imgpipe a.png b.png --codec opencv",
                       build_path("imgpipe"), build_path("libimgpipe-opencv.so")));
    ASSERT_CONTAINS(run.err, "can't load OpenCV: libimgpipe-opencv.so");
    expect_exit(0, "mv libimgpipe-opencv.so bin && ./imgpipe a.png b.png --codec opencv");
}

/* The command on awkward folders, and the options that pick, list and report files. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "src/codec/codec.h"
#include "src/engine/options.h"
#include "tests/harness/files.h"

static const char *text_in(const char *name)
{
    return (const char *)get_bytes(name).data;
}

/* ---- --report and --dry-run ---- */

/* Scripts rely on every field of the stored report, so none may ever change or go. */
TEST(reports_each_file_in_version_1)
{
    put_picture("in/a.jpg");
    put_picture("in/b\n\xff.bmp");
    put_text("in/c.png", "");
    put_text("in/d.txt", "notes");
    expect_exit(1, "imgpipe in out --ops otsu");
    expect_exit(1,
                "rm out/a.png; imgpipe in out --ops otsu --resume --jobs 1 --report out/r.jsonl");
    char *stored = realpath("tests/data/report-v1.jsonl", NULL);
    test_defer(free, stored);
    expect_exit(0, test_printf("sed -E 's/(\"seconds\":)[0-9]+\\.[0-9]{3}/\\10.001/; "
                               "s/cpu-jpeg/libjpeg-turbo/; " /* it depends on the processor */
                               "s/,\"input_width.*/}/; s/,\"warnings\":\\[\\]//' out/r.jsonl | "
                               "diff '%s' - >&2",
                               stored));
}

TEST(keeps_any_name_as_text)
{
    const char *name = "in/\xc3\xa9\"\\\n\x1b\xc2\x9b\xff\xed\xa0\x80.png";
    put_picture(name);
    const Result run = expect_exit(0, "imgpipe in out --dry-run --report r && imgpipe in out");
    ck_assert(exists(test_printf("out/%s", name + 3)));
    ASSERT_CONTAINS(run.out, "in/\xc3\xa9\"\\\\x0a\\x1b\\xc2\\x9b\\xff\\xed\\xa0\\x80.png -> out/");
    ASSERT_CONTAINS(text_in("r"),
                    "{\"input\":\"in/\xc3\xa9\\\"\\\\\\u000a\\u001b\\u009b\\\\xff\\\\xed\\\\xa0"
                    "\\\\x80.png\",\"input_hex\":\"696e2fc3a9225c0a1bc29bffeda0802e706e67\",");
}

TEST(says_when_the_report_cannot_be_written)
{
    put_picture("in/a.png");
    ASSERT_CONTAINS(expect_exit(2, "imgpipe in out --report no/r").err, "can't write no/r");
    ck_assert(!exists("out/a.png"));
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out --report /dev/full").err, "not whole");
    put_text("r", "old");
    expect_exit(2, "imgpipe missing out --report r");
    ck_assert_str_eq(text_in("r"), "old");
}

TEST(a_dry_run_lists_and_writes_nothing)
{
    put_picture("in/a.jpg");
    put_picture("in/sub/b.bmp");
    const Result run = expect_exit(0, "imgpipe in out --ops otsu --dry-run --jobs 1");
    ck_assert_str_eq(run.out, "in/a.jpg -> out/a.png\nin/sub/b.bmp -> out/sub/b.bmp\n");
    ck_assert(!exists("out"));
    const Result rest = expect_exit(0, "imgpipe in out && rm out/a.jpg && cp -a out was && "
                                       "imgpipe in out --dry-run --resume && diff -r out was");
    ck_assert_str_eq(rest.out, "in/a.jpg -> out/a.jpg\n");
}

/* ---- --files-from and --shard ---- */

static const char *const lists[] = {
    "printf 'a.jpg\\nsub/b c.png\\n'",
    "printf '\\357\\273\\277a.jpg\\r\\n\\r\\n \\n./sub//b c.png\\r\\na.jpg'",
    "printf 'a.jpg\\rsub/b c.png\\r'",
    "printf 'a.jpg  \\n\\t in/sub/b c.png\\t\\r\\n'",
    "printf '\"a.jpg\"\\r\\n\"\"\\r\\n \"in/sub/b c.png\" \\r\\n'",
    "printf 'a.jpg,,\\n;\\n\"sub/b c.png\";\\n'",
    "find in ! -name a.png",
    "find \"$PWD/in/\" ! -name a.png -print0",
};

TEST(takes_the_listed_files_under_their_usual_names, .count = COUNT_OF(lists))
{
    put_picture("in/a.jpg");
    put_picture("in/a.png");
    put_picture("in/sub/b c.png");
    const Result run =
        expect_exit(0, test_printf("%s | imgpipe in out --format png --files-from -", lists[_i]));
    assert_files("out", "a.jpg.png sub/b c.png");
    ASSERT_CONTAINS(run.err, "2 written, 0 failed, 0 skipped");
}

TEST(keeps_the_blanks_of_a_listed_name_that_has_them)
{
    put_picture("in/a.png");
    put_picture("in/ a.png");
    expect_exit(0, "echo ' a.png' | imgpipe in out --files-from -");
    assert_files("out", " a.png");
}

TEST(tells_quotes_around_a_listed_name_from_those_in_it)
{
    put_picture("in/a, \"b\".png");
    put_picture("in/c.png");
    put_text("list", "\"a, \"\"b\"\".png\"\n\"c.png\"\n");
    expect_exit(0, "cp in/c.png 'in/\"c.png\"' && imgpipe in out --files-from list");
    assert_files("out", "\"c.png\" a, \"b\".png");
}

TEST(fails_listed_files_that_are_not_under_in)
{
    put_picture("in/a.png");
    put_picture("other.png");
    put_text("list", "a.jpg\n../other.png\nother.png\na.png\n");
    const Result run = expect_exit(1, "imgpipe in out --files-from list");
    ASSERT_CONTAINS(run.err, "imgpipe: ../other.png: listed, but not found in in\n");
    ASSERT_CONTAINS(run.err, "1 written, 3 failed");
    assert_files(".", ".stderr .stdout in/a.png list other.png out/a.png");
    put_bytes("list",
              "\xff\xfe"
              "a\0",
              4);
    ASSERT_CONTAINS(expect_exit(2, "imgpipe in out --files-from list").err, "UTF-16");
}

TEST(shards_share_one_out_and_stay_as_files_are_added)
{
    put_picture("in/0.png");
    expect_exit(0, "mkdir in/sub; for i in $(seq 89); do ln in/0.png in/sub/$i.png; done; "
                   "for k in 0 1 2; do imgpipe in in/out --shard $k/3 --resume --report r$k & done;"
                   "wait; mv in/out out; diff -r -x .imgpipe in out");
    /* These sizes must hold in every version, or an upgrade would move files between shards. */
    ck_assert_str_eq(shell("grep -ch '\"ok\",' r0 r1 r2").out, "26\n30\n34\n");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in out --resume").err, "90 unchanged");
    expect_exit(0,
                "cp in/0.png in/00.png && mv in moved && mv moved in && "
                "imgpipe \"$PWD/in\" o --shard 1/3 --dry-run | grep -o 'sub/.* ->' | sort >now;"
                "grep -o 'in/sub/[0-9]*.png' r1 | sed 's/in.\\(.*\\)/\\1 ->/' | sort | cmp - now");
}

/* ---- stdin and stdout ---- */

TEST(works_in_a_pipe)
{
    put_picture("a.jpg");
    const Result run = expect_exit(0, "cat a.jpg | imgpipe - - --ops gray --format pnm --explain | "
                                      "imgpipe - b.png --ops invert && imgpipe - out/ <a.jpg && "
                                      "imgpipe a.jpg - --ops otsu >c && imgpipe a.jpg - >d");
    ASSERT_CONTAINS(run.err, "37x23");
    assert_result("a.jpg", "gray,invert", "b.png");
    ck_assert(get_type("c") == FILE_PNG && get_type("d") == FILE_JPEG);
    assert_files(".", ".stderr .stdout a.jpg b.png c d out/stdin.jpg");

    ASSERT_CONTAINS(expect_exit(1, "imgpipe - e.png").err, "-: the file is empty");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe a.jpg - >/dev/full").err, "No space left");
    ASSERT_CONTAINS(expect_exit(2, "imgpipe - a.jpg <a.jpg").err, "never overwritten");
    ASSERT_CONTAINS(expect_exit(2, "script -qec 'imgpipe a.jpg -' /dev/null").out, "a terminal");
}

/* ---- Pages ---- */

static imgpipe_view page_of(int page)
{
    return view_noise((imgpipe_shape){5 + page, 4, IMGPIPE_GRAY8}, &(Rng){(uint64_t)page});
}

static void put_two_pages(const char *name)
{
    const CodecOptions options = options_default().codec;
    Buffer bytes = {0};
    const char *encoder;
    for (int page = 0; page < 2; page++)
        ASSERT_OK(codec_encode(&options, &(imgpipe_image){.view = page_of(page)}, FILE_TIFF, &bytes,
                               &encoder));
    put_bytes(name, bytes.data, bytes.size);
    buffer_free(&bytes);
}

TEST(numbers_pages_unless_they_go_to_one_tiff)
{
    put_two_pages("in/a.tif");
    expect_exit(0, "imgpipe in one && imgpipe one out --format png --report r");
    assert_files("one", "a.tif");
    assert_files("out", "a-001.png a-002.png");
    const imgpipe_view second = page_of(1);
    assert_same_pixels(&second, test_read(scratch_path("out/a-002.png")), "page 2");
    ASSERT_CONTAINS(text_in("r"), "\"output\":\"out/a-001.png\"");

    const char *resume = "imgpipe one out --format png --resume";
    ASSERT_CONTAINS(expect_exit(0, resume).err, "1 unchanged");
    expect_exit(0, test_printf("rm out/a-002.png && %s && test -e out/a-002.png", resume));
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in/a.tif b.bmp --dry-run").out, "-> b-002.bmp\n");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in/a.tif - --format png").err, "2 pages");
}

TEST(pages_give_way_to_other_inputs)
{
    put_two_pages("in/a.tif");
    put_picture("in/a-002.jpg");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in out --format png").err, "warning: in/a.tif");
    assert_files("out", "a-002.png a.tif-001.png a.tif-002.png");
    put_picture("in/a.tif-001.png");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out --format png").err, "rename either");
    assert_result("in/a.tif-001.png", "", "out/a.tif-001.png");
}

/* ---- What goes wrong ---- */

/* Root may read and write anywhere, until it drops the right to. */
#define AS_USER "$([ $(id -u) = 0 ] && echo setpriv --bounding-set -dac_override,-dac_read_search) "

TEST(goes_on_past_loops_fifos_and_locked_folders)
{
    put_picture("in/a.png");
    put_picture("in/locked/b.png");
    put_picture("in/sub/c.png");
    const Result run = expect_exit(
        1, "mkfifo in/fifo.png && ln -s . in/loop && ln -s self in/self && mkdir -p out/sub && "
           "chmod 0 in/locked && chmod 500 out/sub && " AS_USER "imgpipe in out; "
           "status=$?; chmod 700 in/locked; exit $status");
    ASSERT_CONTAINS(run.err, "in/locked: can't be read: Permission denied");
    ASSERT_CONTAINS(run.err, "in/sub/c.png: can't write out/sub/c.png: Permission denied");
    ASSERT_CONTAINS(run.err, "1 written, 2 failed, 3 skipped");
    ASSERT_CONTAINS(expect_exit(2, AS_USER "imgpipe in out/sub").err, "can't write to out/sub");
}

/* The run waits to open its report, which is after the walk and before the first file. */
TEST(reports_files_that_vanish_or_become_fifos)
{
    put_picture("in/a.png");
    put_picture("in/b.png");
    put_picture("in/c.png");
    put_picture("in/sub/d.png");
    const Result run = expect_exit(1, "mkfifo r; imgpipe in out --report r & "
                                      "until [ -d out ]; do sleep 0.01; done; "
                                      "rm -r in/a.png in/c.png in/sub; mkfifo in/c.png; "
                                      "cat r; wait $!");
    ASSERT_CONTAINS(run.err, "in/a.png: can't be read: No such file");
    ASSERT_CONTAINS(run.err, "in/c.png: not a regular file");
    ASSERT_CONTAINS(run.err, "in/sub/d.png: can't be read: No such file");
    assert_files("out", "b.png");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in/c.png c.png").err, "not a regular file");
}

static const char *const signals[] = {"INT", "TERM"};

TEST(stops_on_a_signal_even_if_it_is_stuck, .count = COUNT_OF(signals),
     .needs = NEED_PROMPT_SIGNALS)
{
    put_picture("in/a.png");
    const Result run = expect_exit(130, test_printf("mkfifo r; imgpipe in out --report r & "
                                                    "until [ -d out ]; do sleep 0.01; done; "
                                                    "kill -%s $!; wait $!",
                                                    signals[_i]));
    ASSERT_CONTAINS(run.err, "interrupted");
    ck_assert(!exists("out/a.png"));
}

/*
 * Nobody reads the report until the signal is sent, and it is longer than a pipe holds. With more
 * jobs, the others could finish before the one that got the signal has its turn.
 */
TEST(an_interrupted_run_counts_what_is_left_and_can_be_resumed)
{
    put_picture("in/0.bmp");
    const Result run = expect_exit(
        130, "long=$(printf %0200d 0); for i in $(seq 199); do ln in/0.bmp in/$long$i.bmp; done; "
             "mkfifo r; imgpipe in out --report r --jobs 1 & "
             "{ read -r line; kill -INT $!; cat; } <r; wait $!");
    ASSERT_CONTAINS(run.err, "interrupted");
    const char *written = shell("ls out | wc -l | tr -d '\\n'").out;
    ck_assert_str_ne(written, "200");
    /* On a busy machine the time to finish can run out, and then there is no summary. */
    if (strstr(run.err, "not reached"))
        ASSERT_CONTAINS(run.out, test_printf("\"total\":200,\"ok\":%s,", written));
    expect_exit(0, "imgpipe in out --resume && diff -r -x .imgpipe in out");
}

TEST(goes_on_past_folders_that_link_to_each_other)
{
    put_picture("in/a/1.png");
    put_picture("in/b/2.png");
    expect_exit(0, "ln -s ../b in/a/b && ln -s ../a in/b/a && ln -s .. in/a/up && imgpipe in out");
    assert_files("out", "a/1.png a/b/2.png b/2.png b/a/1.png");
}

TEST(takes_the_longest_name_and_fails_only_one_that_must_grow)
{
    const char *name = test_printf("%0251d.png", 0);
    put_picture(test_printf("in/%s", name));
    expect_exit(
        0, "cp in/*.png in/$(printf %0255d 1) && imgpipe in same && diff -r -x .imgpipe in same");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out --format png").err, "File name too long");
    assert_files("out", name);
}

/* An allocation for its pixels would fail, or under a sanitizer abort, with another message. */
TEST(refuses_a_header_that_claims_too_many_pixels)
{
    put_text("in/a.ppm", "P6 2000000 2000000 255 ");
    put_picture("in/b.png");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out").err, "limit of 1073741824");
    assert_files("out", "b.png");
}

/* The most memory that any of this test's commands has held. */
static long peak_after(const char *command)
{
    expect_exit(0, test_printf("ASAN_OPTIONS=\"$ASAN_OPTIONS:quarantine_size_mb=0\" %s", command));
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    return usage.ru_maxrss;
}

/* malloc gives the largest images back by itself, but not those below 32 MB. */
static const char *const enlarging[] = {"pad:5000x5000,crop:9x9", "pad:3000x3000,crop:9x9",
                                        "pad:2500x2500 --format pnm"};

TEST(a_waiting_worker_holds_no_image, .count = COUNT_OF(enlarging), .isolated = true)
{
    for (int i = 0; i < 6; i++)
        put_picture(test_printf("in/%d.png", i));
    const char *run =
        test_printf("imgpipe in out --device cpu --ops %s --max-memory 1", enlarging[_i]);
    const long alone = peak_after(test_printf("%s --jobs 1", run));
    ck_assert_int_lt(peak_after(test_printf("%s --jobs 6", run)), 2 * alone);
}

TEST(runs_an_image_above_the_memory_bound_alone)
{
    for (int i = 0; i < 30; i++)
        put_picture(test_printf("in/%d.%s", i, i % 2 ? "png" : "bmp"));
    expect_exit(0, "imgpipe in free --jobs 1 && imgpipe in none --jobs 6 --max-memory 1 && "
                   "imgpipe in some --jobs 6 --max-memory 25K --sync && "
                   "diff -r -x .imgpipe free none && diff -r -x .imgpipe free some");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in/1.png a.png --max-pixels 850").err, "limit of 850");
}

/* --variant, --seed, chains that measure or take a file, and what the report says of them. */
#include <string.h>

#include "src/codec/codec.h"
#include "src/engine/options.h"
#include "tests/harness/files.h"

#define VARIANTS "--ops invert --variant s=resize:10x8 --variant mask=otsu --variant same="

static void put_pages(const char *name, int count)
{
    const CodecOptions options = options_default().codec;
    const char *encoder;
    Buffer pages = {0};
    for (int i = 0; i < count; i++) {
        const imgpipe_image page = {
            .view = view_noise((imgpipe_shape){20 + i, 9, IMGPIPE_RGB8}, &(Rng){i})};
        ASSERT_OK(codec_encode(&options, &page, FILE_TIFF, &pages, &encoder));
    }
    put_bytes(name, pages.data, pages.size);
    buffer_free(&pages);
}

static void check_variants(const char *device, const char *flags)
{
    put_picture("in/a.jpg");
    put_picture("in/sub/b.png");
    put_pages("in/c.tif", 12);
    expect_exit(0, test_printf("imgpipe in out " VARIANTS " --verify --jobs 3 --device %s %s",
                               device, flags));
    expect_exit(0, test_printf("set -e; f='--jobs 1 %s'; imgpipe in one/same --ops invert $f;"
                               "imgpipe in one/s --ops invert,resize:10x8 $f;"
                               "imgpipe in one/mask --ops invert,otsu $f;"
                               "diff -r -x .imgpipe one out",
                               flags));
    ck_assert(exists("out/mask/a.png") && exists("out/s/sub/b.png"));
}

TEST(each_is_what_a_run_of_its_own_writes, .count = 2)
{
    check_variants("cpu", _i ? "--format png" : "");
}

TEST(each_is_the_same_on_the_gpu, .needs = NEED_GPU, .count = 2, .alone = true)
{
    check_variants("cuda", _i ? "--format png" : "");
}

static void check_codings(const char *device)
{
    put_picture("in/a.jpg");
    put_picture("in/b.png");
    put_pages("in/c.tif", 3);
    const char *run = test_printf(
        "imgpipe in out --device %s --verify --resume --quality 90 --variant x:jpg:40=invert "
        "--variant y:jpg= --variant t:tif= --variant z",
        device);
    expect_exit(0, test_printf("%s:60:webp=gray", run));
    expect_exit(0, "set -e; imgpipe in one/x --ops invert --format jpg --quality 40;"
                   "imgpipe in one/y --format jpg --quality 90; imgpipe in one/t --format tif;"
                   "imgpipe in one/z --ops gray --format webp --quality 60;"
                   "diff -r -x .imgpipe one out");
    ASSERT_CONTAINS(expect_exit(0, test_printf("%s:webp:60=gray", run)).err, "3 unchanged");
    const char *plan = expect_exit(0, test_printf("%s:webp:61=gray --dry-run", run)).out;
    ASSERT_CONTAINS(plan, "out/z/a.webp");
    ck_assert(!strstr(plan, "out/x/"));
}

TEST(each_may_have_its_own_format_and_quality)
{
    check_codings("cpu");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in two --variant a:png:50= --variant b:jpg=").err,
                    "variant a: its quality has no effect");
    expect_exit(
        0, "imgpipe in book.pdf && imgpipe book.pdf pages/ --variant a:png= --variant b:jpg:50=");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe book.pdf mixed/ --variant a= --variant b:tif=").err,
                    "must be all PDF");
    assert_files("mixed", "");
}

TEST(the_gpu_encodes_each_in_its_own_way, .needs = NEED_GPU, .alone = true)
{
    check_codings("cuda");
}

TEST(refuses_what_could_not_be_a_folder)
{
    static const char *const refusals[][2] = {
        {"in out --variant gray", "NAME=CHAIN"},
        {"in out --variant =gray", "name is 1 to 64"},
        {"in out --variant ../x=gray", "name is 1 to 64"},
        {"in out --variant a/b=gray", "name is 1 to 64"},
        {"in out --variant .imgpipe=gray", "name is 1 to 64"},
        {"in out --variant a=gray --variant A=otsu", "'a' already"},
        {"in out --variant a:0=gray", "not '0'"},
        {"in out --variant a:png:jpg=gray", "not 'jpg'"},
        {"in out --variant a:=gray", "one format"},
        {"in out --variant a:png", "NAME=CHAIN"},
        {"in out --variant a:pdf= --variant b=", "all must be"},
        {"in out --variant a=blur:4", "variant a: at character"},
        {"in out $(seq -f '--variant v%g=gray' 17)", "at most 16"},
        {"in/a.png out.png --variant a=gray", "needs a folder"},
        {"in/a.png - --variant a=gray", "needs a folder"},
        {"in . --variant in=gray --format bmp", "both the input and the output"},
        {"in out --seed -1", "seed must be"},
        {"in out --seed 18446744073709551616", "seed must be"}};
    put_picture("in/a.png");
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        ASSERT_CONTAINS(expect_exit(2, test_printf("imgpipe %s", refusals[i][0])).err,
                        refusals[i][1]);
    ck_assert(!exists("out") && !exists("out.png") && !exists("in/a.bmp"));
}

TEST(are_planned_backed_up_and_resumed_each_by_itself)
{
    put_picture("in/a.bmp");
    put_text("out/y/a.bmp", "mine");
    const char *run = "imgpipe in out/ --resume --variant x=gray --variant y=";
    ck_assert_str_eq(expect_exit(0, test_printf("%s --dry-run", run)).out,
                     "in/a.bmp -> out/x/a.bmp\nin/a.bmp -> out/y/a.bmp\n");
    expect_exit(0, run);
    ck_assert_str_eq((char *)get_bytes("out/.imgpipe/replaced/y/a.bmp").data, "mine");
    ASSERT_CONTAINS(expect_exit(0, run).err, "1 unchanged");
    ck_assert_str_eq(expect_exit(0, test_printf("%sinvert --dry-run", run)).out,
                     "in/a.bmp -> out/y/a.bmp\n");
    expect_exit(0, test_printf("%sinvert --strict", run));
    assert_result("in/a.bmp", "invert", "out/y/a.bmp");
    ASSERT_CONTAINS(expect_exit(0, test_printf("%sinvert", run)).err, "1 unchanged");
}

/* The resolved chains of a run, by name. */
static const char *draws(const char *arguments)
{
    return expect_exit(0, test_printf("imgpipe %s --ops flip:h:p=0.5 --report - | "
                                      "sed -n 's|^{\"input\":\"[^/]*/\\([^.]*\\).*\"resolved\":"
                                      "\\(\"[^\"]*\"\\).*|\\1 \\2|p' | sort",
                                      arguments))
        .out;
}

TEST(draws_go_by_the_seed_and_the_path_alone)
{
    for (int i = 0; i < 24; i++) {
        put_picture(test_printf("in/%s%d.png", i % 2 ? "sub/" : "", i));
        put_picture(test_printf("masks/%s%d.bmp", i % 2 ? "sub/" : "", i));
    }
    const char *first = draws("in a");
    ASSERT_CONTAINS(first, "flip");
    ASSERT_CONTAINS(first, "\"\"");
    ck_assert_str_eq(draws("masks/ b --seed 0 --jobs 1 --device reference"), first);
    ck_assert_str_ne(draws("in c --seed 1"), first);
    for (int i = 0; i < 12; i += 2)
        ASSERT_CONTAINS(first, draws(test_printf("in/%d.png d/", i)));
    expect_exit(0, "for k in 0 1; do imgpipe in e --ops flip:h:p=0.5 --shard $k/2; done; "
                   "diff -r -x .imgpipe a e");
}

TEST(a_seed_or_an_operand_makes_an_output_stale_if_it_matters)
{
    static const char *const steps[][2] = {{"--ops invert", "1 written"},
                                           {"--ops invert --seed 5", "1 unchanged"},
                                           {"--ops flip:h:p=0.5", "1 written"},
                                           {"--ops flip:h:p=0.5 --seed 0", "1 unchanged"},
                                           {"--ops flip:h:p=0.5 --seed 5", "1 written"},
                                           {"--ops absdiff:@b.png", "1 written"},
                                           {"--ops absdiff:@b.png; cp c.png b.png", "1 unchanged"},
                                           {"--ops absdiff:@b.png", "1 written"}};
    put_picture("in/a.png");
    put_picture("b.png");
    put_picture("c.png");
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        ASSERT_CONTAINS(expect_exit(0, test_printf("imgpipe in out --resume %s", steps[i][0])).err,
                        steps[i][1]);
}

static void check_trim(const char *device)
{
    const imgpipe_view page = view_blank((imgpipe_shape){40, 30, IMGPIPE_GRAY8});
    view_set(&page, 5, 7, 0, 128);
    put_view("in/dot.png", &page, FILE_PNG);
    view_set(&page, 24, 16, 0, 128);
    put_view("in/box.png", &page, FILE_PNG);
    const char *run =
        test_printf("imgpipe in out --device %s --verify --jobs 1 --report -", device);
    ASSERT_CONTAINS(expect_exit(0, test_printf("%s --ops trim,resize:400x100:nearest", run)).out,
                    "\"input_width\":40,\"input_height\":30,\"width\":400,\"height\":100,"
                    "\"resolved\":\"crop:20x10:5:7,resize:400x100:nearest\","
                    "\"transform\":[20,0,-100,0,10,-70,0,0,1]}");
    assert_result("in/box.png", "crop:20x10:5:7,resize:400x100:nearest", "out/box.png");

    /* What does not fit one image's measures fails that one alone. */
    const Result result = expect_exit(1, test_printf("%s --ops trim,crop:4x4:2:2", run));
    ASSERT_CONTAINS(result.out, "\"ok\":1,\"failed\":1");
    ASSERT_CONTAINS(result.out, "\"input_height\":30,\"width\":null,\"height\":null,"
                                "\"resolved\":null,\"transform\":null}");
}

TEST(reports_what_was_measured)
{
    check_trim("cpu");
}

TEST(reports_what_the_gpu_measured, .needs = NEED_GPU, .alone = true)
{
    check_trim("cuda");
}

TEST(a_file_fails_with_its_first_bad_page)
{
    put_pages("in/a.tif", 30);
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out --jobs 4 --max-pixels 230").err, "page 7: 26x9");
    assert_files("out", "");
}

/* imgpipe_diff as a program calls it, on several threads. tests/python has the command. */
#include <math.h>
#include <string.h>

#include "src/codec/codec.h"
#include "tests/harness/files.h"

static _Atomic int decodes;

__typeof__(codec_decode) __wrap_codec_decode, __real_codec_decode;

imgpipe_status __wrap_codec_decode(const CodecOptions *options, const Probe *probe, int page,
                                   const Header *header, imgpipe_image *image, Remarks *remarks)
{
    decodes++;
    return __real_codec_decode(options, probe, page, header, image, remarks);
}

typedef struct Heard {
    int equal, located, without_figures;
    int64_t updated;
} Heard;

static void hear(const imgpipe_event *event, void *user)
{
    Heard *heard = user;
    heard->updated = imgpipe_event_count(event, "updated");
    if (strcmp(imgpipe_event_text(event, "event"), "file") != 0)
        return;
    heard->equal += isinf(imgpipe_event_number(event, "psnr")) != 0;
    heard->located +=
        imgpipe_event_number(event, "box_x") == 7 && imgpipe_event_text(event, "picture") != NULL;
    heard->without_figures += isnan(imgpipe_event_number(event, "ssim")) != 0;
}

TEST(tells_of_each_pair_and_renews_the_failures)
{
    const imgpipe_view pixels = view_noise((imgpipe_shape){20, 10, IMGPIPE_RGBA16}, &(Rng){1});
    for (int i = 0; i < 12; i++) {
        put_view(test_printf("e/%d.png", i), &pixels, FILE_PNG);
        view_set(&pixels, 7, 2, 3, view_get(&pixels, 7, 2, 3) ^ (i % 2));
        put_view(test_printf("a/%d.png", i), &pixels, FILE_PNG);
    }
    put_picture("a/new/extra.bmp");
    const char *expected = scratch_path("e"), *actual = scratch_path("a");
    imgpipe_context *context;
    ASSERT_OK(imgpipe_context_new(&context));
    ASSERT_OK(imgpipe_set(context, "jobs", "4"));
    ASSERT_OK(imgpipe_set(context, "max-memory", "16K"));
    ASSERT_OK(imgpipe_set(context, "out", scratch_path("out")));

    Heard heard = {0};
    ASSERT_FAILS(imgpipe_diff(context, expected, actual, hear, &heard), IMGPIPE_ERROR_MISMATCH,
                 "7 of 13");
    ck_assert(heard.equal == 6 && heard.located == 6 && heard.without_figures == 1);
    ck_assert(exists("out/index.html"));

    ASSERT_OK(imgpipe_set(context, "update", "yes"));
    ASSERT_OK(imgpipe_set(context, "dry-run", "yes"));
    ASSERT_FAILS(imgpipe_diff(context, expected, actual, NULL, NULL), IMGPIPE_ERROR_ARGUMENT,
                 "no dry run");
    ASSERT_OK(imgpipe_set(context, "dry-run", "no"));
    ASSERT_OK(imgpipe_diff(context, expected, actual, hear, &heard));
    ck_assert_int_eq(heard.updated, 7);
    imgpipe_context_free(context);
    expect_exit(0, "diff -r e a");
}

TEST(decodes_equal_bytes_once)
{
    put_picture("a.png");
    expect_exit(0, "cp a.png b.png");
    const int before = decodes;
    ASSERT_OK(imgpipe_diff(NULL, scratch_path("a.png"), scratch_path("b.png"), NULL, NULL));
    ck_assert_int_eq(decodes - before, 1);
    ASSERT_FAILS(imgpipe_diff(NULL, "", NULL, NULL, NULL), IMGPIPE_ERROR_ARGUMENT, "need a path");
}

/* The public calls, with each host allocation failing in turn. */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/base/error.h"
#include "src/base/file.h"
#include "src/base/hash.h"
#include "src/engine/stamp.h"
#include "tests/harness/alloc_fail.h"
#include "tests/harness/files.h"

/* A real GPU's runtime is linked in, and its own allocations would fail too. */
static const char *const DEVICES[] = {
    "reference",
    "cpu",
#ifdef CUDA_SIM
    "cuda",
#endif
};

static uint64_t view_digest(const imgpipe_view *view)
{
    uint64_t digest = hash_bytes(HASH_START, &view->shape, sizeof(view->shape));
    for (int y = 0; y < view->shape.height; y++)
        digest = hash_bytes(digest, (const uint8_t *)view->data + y * view->stride,
                            view->shape.width * imgpipe_pixel_size(view->shape.format));
    return digest;
}

static imgpipe_status open_context(const char *device, imgpipe_context **context)
{
    imgpipe_status status = imgpipe_context_new(context);
    if (!status)
        status = imgpipe_set(*context, "device", device);
    return status ? status : imgpipe_set(*context, "jobs", "2");
}

/* ---- One image ---- */

typedef struct Conversion {
    const char *device, *chain, *from, *to;
} Conversion;

static imgpipe_status convert(const void *user, uint64_t *digest)
{
    const Conversion *job = user;
    imgpipe_context *context = NULL;
    imgpipe_image *image = NULL, *again = NULL;
    imgpipe_status status = open_context(job->device, &context);
    if (!status)
        status = imgpipe_read(context, job->from, &image);
    if (!status)
        status = imgpipe_apply(context, job->chain, image);
    if (!status)
        status = imgpipe_write(context, image, job->to);
    if (!status)
        status = imgpipe_read(context, job->to, &again);
    if (!status)
        *digest = view_digest(imgpipe_image_view(again));
    imgpipe_image_free(again);
    imgpipe_image_free(image);
    imgpipe_context_free(context);
    return status;
}

TEST(chains, .count = COUNT_OF(DEVICES))
{
    put_picture("a.png");
    put_picture("b.png");
    const char *chain =
        test_printf("absdiff:@%s,conv:0/1/0/1/4/1/0/1/0:8,absdiff:(blur:5),pad:50x40,"
                    "trim,flip:h:p=0.5,rotate:10,fit:20x20,clahe:2:2,otsu,open",
                    scratch_path("b.png"));
    assert_survives_failed_allocations(
        convert, &(Conversion){DEVICES[_i], chain, scratch_path("a.png"), scratch_path("c.png")});
}

static const char *const EXTENSIONS[] = {"jpg", "png", "tif", "webp", "bmp", "ppm"};

TEST(codecs, .count = COUNT_OF(EXTENSIONS))
{
    const char *name = test_printf("a.%s", EXTENSIONS[_i]);
    put_picture(name);
    assert_survives_failed_allocations(
        convert, &(Conversion){"cpu", "", scratch_path(name),
                               scratch_path(test_printf("b.%s", EXTENSIONS[_i]))});
}

/* ---- Folders ---- */

/* A file that fails must say that memory is the cause. */
static void count_failures(const imgpipe_event *event, void *user)
{
    const char *status = imgpipe_event_text(event, "status");
    const char *error = imgpipe_event_text(event, "error");
    if (status && strcmp(status, "failed") == 0 && error && strstr(error, "memory"))
        ++*(int *)user;
}

static imgpipe_status folder_status(imgpipe_status status, int failures)
{
    return status && failures ? IMGPIPE_ERROR_MEMORY : status;
}

static const char *const OUTPUTS[] = {"out/a.png", "out/sub/b.jpg"};

static void put_folder(void)
{
    put_picture("in/a.png");
    put_picture("in/sub/b.jpg");
    put_text("in/notes.txt", "no image");
    ck_assert_int_eq(chdir(scratch_path("")), 0);
}

static imgpipe_status process(const void *device, uint64_t *digest)
{
    for (size_t i = 0; i < COUNT_OF(OUTPUTS); i++)
        (void)remove(OUTPUTS[i]);
    imgpipe_context *context = NULL;
    imgpipe_pipeline *pipeline = NULL;
    int failures = 0;
    imgpipe_status status = open_context(device, &context);
    if (!status)
        status = imgpipe_set(context, "sync", "no");
    if (!status)
        status = imgpipe_set(context, "resume", "yes");
    if (!status)
        status = imgpipe_parse(context, "gray,blur:3", &pipeline);
    if (!status)
        status = imgpipe_process(context, pipeline, "in", "out", count_failures, &failures);
    for (size_t i = 0; i < COUNT_OF(OUTPUTS) && !status; i++) {
        imgpipe_image *image;
        if (!(status = imgpipe_read(NULL, OUTPUTS[i], &image)))
            *digest += view_digest(imgpipe_image_view(image));
        imgpipe_image_free(image);
    }
    imgpipe_pipeline_free(pipeline);
    imgpipe_context_free(context);
    return folder_status(status, failures);
}

TEST(folder_runs, .count = COUNT_OF(DEVICES))
{
    put_folder();
    assert_survives_failed_allocations(process, DEVICES[_i]);
}

/* A folder into a PDF, that into another, and both through tar files. */
static imgpipe_status pack(const void *user, uint64_t *digest)
{
    (void)user;
    static const char *const steps[][2] = {
        {"in", "a.pdf"}, {"a.pdf", "b.pdf"}, {"b.pdf", "a.tar"}, {"in.tar", "b.tar"}};
    imgpipe_context *context = NULL;
    imgpipe_pipeline *pipeline = NULL;
    int failures = 0;
    imgpipe_status status = open_context("cpu", &context);
    if (!status)
        status = imgpipe_parse(context, "", &pipeline);
    for (size_t i = 0; i < COUNT_OF(steps) && !status; i++) {
        Stamp stamp;
        (void)remove(steps[i][1]);
        status =
            imgpipe_process(context, pipeline, steps[i][0], steps[i][1], count_failures, &failures);
        if (!status && !stamp_read(steps[i][1], true, &stamp))
            status = fail_memory();
        *digest += status ? 0 : i == 2 ? stamp.size : stamp.crc; /* a.tar has b.pdf's time */
    }
    imgpipe_pipeline_free(pipeline);
    imgpipe_context_free(context);
    return folder_status(status, failures);
}

TEST(runs_into_containers)
{
    put_folder();
    expect_exit(0, "tar -cf in.tar in");
    assert_survives_failed_allocations(pack, NULL);
}

static imgpipe_status add_digest(const imgpipe_view *pixels, void *sum)
{
    *(atomic_uint_least64_t *)sum += view_digest(pixels);
    return IMGPIPE_OK;
}

/* The visitor and the listener share one pointer. */
typedef struct Visit {
    atomic_uint_least64_t digest;
    int failures;
} Visit;

static void hear_visit(const imgpipe_event *event, void *visit)
{
    count_failures(event, &((Visit *)visit)->failures);
}

static imgpipe_status visit(const void *folder, uint64_t *digest)
{
    Visit state = {0};
    const imgpipe_status status = imgpipe_visit(NULL, folder, add_digest, hear_visit, &state);
    *digest = state.digest;
    return folder_status(status, state.failures);
}

TEST(visits)
{
    put_folder();
    assert_survives_failed_allocations(visit, "in");
}

static void hear_diff(const imgpipe_event *event, void *visit)
{
    Visit *state = visit;
    count_failures(event, &state->failures);
    const char *status = imgpipe_event_text(event, "status");
    if (status)
        state->digest += hash_text(HASH_START, status);
}

static imgpipe_status diff(const void *out, uint64_t *digest)
{
    Visit state = {0};
    imgpipe_context *context = NULL;
    imgpipe_status status = open_context("cpu", &context);
    if (!status)
        status = imgpipe_set(context, "out", out);
    if (!status)
        status = imgpipe_set(context, "rules", "rules.txt");
    if (!status)
        status = imgpipe_diff(context, "in", "other", hear_diff, &state);
    imgpipe_context_free(context);
    *digest = state.digest;
    status = folder_status(status, state.failures);
    return status == IMGPIPE_ERROR_MISMATCH ? IMGPIPE_OK : status;
}

TEST(diffs)
{
    put_folder();
    put_picture("other/a.png");
    put_text("rules.txt", "a.png --allow 0.5%\n** --ignore 2x2:0:0\n");
    /* A file that can't be looked at counts as an image, and so would be missed in "other". */
    ck_assert_int_eq(remove("in/notes.txt"), 0);
    assert_survives_failed_allocations(diff, "page");
}

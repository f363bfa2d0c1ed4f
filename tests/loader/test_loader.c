/* The loader from C. tests/python/test_loader*.py hold it to Pillow. */
#include <string.h>
#include <unistd.h>

#include "src/base/hash.h"
#include "src/loader/order.h"
#include "tests/harness/alloc_fail.h"
#include "tests/harness/files.h"

enum { SIDE = 8, BATCH_SIZE = 2, ELEMENT = 3 * SIDE * SIDE };

typedef struct Trial {
    const char *device, *source, *masks;
} Trial;

static void put_set(void)
{
    put_picture("set/a/1.jpg");
    put_picture("set/a/2.png");
    put_picture("set/b/3.jpg");
    put_text("set/b/3.cls", "7");
    expect_exit(
        0, "imgpipe set masks --ops gray --format png --quiet && "
           "tar -C set -cf plain.tar a b/3.cls b/3.jpg && tar -czf packed.tgz set/a set/b/3.jpg");
    ck_assert_int_eq(chdir(scratch_path("")), 0);
}

static imgpipe_loader_settings settings_of(const Trial *trial)
{
    return (imgpipe_loader_settings){sizeof(imgpipe_loader_settings),
                                     &trial->source,
                                     1,
                                     "randcrop:8x8,flip:h:p=0.5",
                                     trial->masks,
                                     BATCH_SIZE,
                                     .world_size = 1,
                                     .flags = IMGPIPE_SHUFFLE,
                                     .std = {1, 1, 1},
                                     .mask_fill = trial->masks ? -100 : 0};
}

static imgpipe_status run_epoch(imgpipe_loader *loader, uint64_t *digest)
{
    static float images[2][BATCH_SIZE * ELEMENT];
    static int64_t masks[2][BATCH_SIZE * SIDE * SIDE];
    memset(images, 0, sizeof(images));
    memset(masks, 0, sizeof(masks));
    imgpipe_status status = imgpipe_loader_start(loader, 5);
    for (int i = 0; i < 2 && !status; i++)
        status = imgpipe_loader_queue(loader, images[i], masks[i], NULL);
    *digest = HASH_START;
    for (int i = 0; i < 2 && !status; i++) {
        imgpipe_samples *samples;
        status = imgpipe_loader_take(loader, -1, &samples);
        for (size_t k = 0; !status && k < samples->count; k++) {
            const imgpipe_sample *sample = &samples->samples[k];
            *digest = hash_text(hash_text(*digest, sample->name), sample->resolved);
            *digest = hash_number(*digest, (uint64_t)sample->label + sample->member_count);
        }
        imgpipe_free(samples);
    }
    imgpipe_loader_stop(loader);
    *digest = hash_bytes(hash_bytes(*digest, images, sizeof(images)), masks, sizeof(masks));
    return status;
}

static imgpipe_status load(const void *user, uint64_t *digest)
{
    const Trial *trial = user;
    const imgpipe_loader_settings settings = settings_of(trial);
    imgpipe_context *context = NULL;
    imgpipe_loader *loader = NULL;
    imgpipe_status status = imgpipe_context_new(&context);
    if (!status)
        status = imgpipe_set(context, "device", trial->device);
    if (!status)
        status = imgpipe_set(context, "jobs", "2");
    if (!status)
        status = imgpipe_loader_new(context, &settings, &loader);
    imgpipe_context_free(context);
    if (!status)
        status = run_epoch(loader, digest);
    imgpipe_loader_free(loader);
    return status;
}

static const Trial trials[] = {
    {"cpu", "set", "masks"}, {"cpu", "plain.tar", NULL}, {"cpu", "packed.tgz", NULL}};

TEST(survives_failed_allocations, .count = COUNT_OF(trials))
{
    put_set();
    assert_survives_failed_allocations(load, &trials[_i]);
}

static void assert_like_reference(const char *device)
{
    uint64_t expected = 0, actual = 1;
    put_set();
    ck_assert_int_eq(load(&(Trial){"reference", "set", "masks"}, &expected), IMGPIPE_OK);
    ck_assert_int_eq(load(&(Trial){device, "set", "masks"}, &actual), IMGPIPE_OK);
    ck_assert_uint_eq(actual, expected);
}

TEST(the_cpu_gives_the_references_numbers)
{
    assert_like_reference("cpu");
}

TEST(the_gpu_gives_the_references_numbers, .needs = NEED_GPU, .alone = true)
{
    assert_like_reference("cuda");
}

TEST(calls_out_of_turn_are_refused)
{
    static float images[BATCH_SIZE * ELEMENT];
    put_set();
    imgpipe_loader_settings settings = settings_of(&trials[1]);
    settings.flags = IMGPIPE_DROP_LAST;
    imgpipe_loader *loader;
    imgpipe_samples *samples;
    ck_assert_int_eq(imgpipe_loader_new(NULL, &settings, &loader), IMGPIPE_OK);
    ck_assert_int_eq(imgpipe_loader_queue(loader, images, NULL, NULL), IMGPIPE_ERROR_ARGUMENT);
    ck_assert_int_eq(imgpipe_loader_start(loader, 0), IMGPIPE_OK);
    ck_assert_int_eq(imgpipe_loader_take(loader, 0, &samples), IMGPIPE_ERROR_ARGUMENT);
    ck_assert_int_eq(imgpipe_loader_queue(loader, NULL, NULL, NULL), IMGPIPE_ERROR_ARGUMENT);
    ck_assert_int_eq(imgpipe_loader_queue(loader, (char *)images + 1, NULL, NULL),
                     IMGPIPE_ERROR_ARGUMENT);
    ck_assert_int_eq(imgpipe_loader_queue(loader, images, NULL, NULL), IMGPIPE_OK);
    ck_assert_int_eq(imgpipe_loader_queue(loader, images, NULL, NULL), IMGPIPE_ERROR_ARGUMENT);
    imgpipe_loader_free(loader);

    settings.struct_size--;
    ck_assert_int_eq(imgpipe_loader_new(NULL, &settings, &loader), IMGPIPE_ERROR_ARGUMENT);
    ck_assert_ptr_null(loader);
}

static bool is_fair(const Dataset *set, imgpipe_loader_settings settings)
{
    uint64_t seen = 0;
    size_t given = 0;
    const size_t batches = ceil_div(set->count, settings.world_size * settings.batch_size);
    for (; settings.rank < settings.world_size; settings.rank++) {
        const EpochOrder order = order_of(set, &settings);
        if (order.batch_count != batches || order_batch_start(&order, 0))
            return false;
        for (size_t batch = 0, at = 0; batch < batches; batch++) {
            const size_t end = order_batch_start(&order, batch + 1);
            if (end <= at || end - at > settings.batch_size)
                return false;
            for (; at < end; at++, given++)
                seen |= UINT64_C(1) << order_sample(&order, at);
        }
    }
    return seen == (UINT64_C(1) << set->count) - 1 &&
           given == size_max(set->count, batches * settings.world_size);
}

TEST(ranks_share_any_set_in_equal_numbers_of_batches, .count = 2)
{
    for (size_t count = 1; count < 64; count++)
        for (size_t ranks = 1; ranks < 10; ranks++)
            for (size_t size = 1; size < 10; size++)
                if (!is_fair(&(Dataset){.count = count, .is_streamed = _i},
                             (imgpipe_loader_settings){.batch_size = size, .world_size = ranks}))
                    ck_abort_msg("%zu samples, %zu ranks, batches of %zu", count, ranks, size);
}

/* The engine between a source and a sink of the test's own: order, window, parts and places. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "src/engine/device.h"
#include "src/engine/engine.h"
#include "tests/harness/files.h"

enum { JOBS = 4, FILES = 120, PARTS = 5, SIDE = 8 };

typedef struct Trial {
    Sink sink;
    Source source;
    Buffer picture;
    bool has_parts;
    atomic_bool interrupted;
    size_t interrupt_at;
    atomic_int taken, open_sources;
    int put, most_ahead;
    Buffer log;
    imgpipe_view places; /* a row of SIDE x SIDE pixels for each item, if its data is set */
} Trial;

static Trial *trial;

/* Every seventh is no picture, and every eleventh is damaged. */
static bool next_picture(Source *source, Item *item)
{
    if (source->taken == source->count)
        return false;
    trial->taken++;
    item->index = source->taken + (source->parent ? 1000 * (source->parent->index + 1) : 0);
    item->verdict = item->index % 7 == 6 ? VERDICT_SKIPPED : VERDICT_OK;
    item_settle(item,
                probe_bytes(trial->picture.data, item->index % 11 == 10 ? 100 : trial->picture.size,
                            &item->probe));
    return true;
}

static void close_parts(Source *source)
{
    trial->open_sources--;
    free(source);
}

static imgpipe_status read_parts(Source *source, Item *item, size_t limit)
{
    (void)source, (void)limit;
    if (!trial->has_parts || item->index % 5)
        return IMGPIPE_OK;
    if (!(item->parts = malloc(sizeof(Source))))
        return fail_memory();
    *item->parts = (Source){next_picture, .close = close_parts, .count = item->index ? PARTS : 0};
    trial->open_sources++;
    return IMGPIPE_OK;
}

static imgpipe_view place_of(size_t index)
{
    return view_packed((uint8_t *)trial->places.data + index * (size_t)trial->places.stride,
                       (imgpipe_shape){SIDE, SIDE, IMGPIPE_GRAY8}, trial->places.memory);
}

static imgpipe_status prepare(Sink *sink, Item *item)
{
    (void)sink;
    if (trial->places.data)
        item->outputs->place = place_of(item->index);
    return IMGPIPE_OK;
}

static char letter_of(bool has_failed, bool is_skipped)
{
    return is_skipped ? 's' : has_failed ? 'f' : 'o';
}

static void put(Sink *sink, Item *item, Worker *worker)
{
    (void)sink, (void)worker;
    for (int i = 0; i < 20; i++) /* lets the others run ahead */
        sched_yield();
    trial->most_ahead = imax(trial->most_ahead, trial->taken - trial->put++);
    (void)buffer_printf(&trial->log, "%zu%c ", item->index, letter_of(item->status, item->verdict));
    trial->interrupted |= item->index == trial->interrupt_at;
}

static void run_trial(Trial *own, Device device)
{
    put_picture("a.jpg");
    own->picture = get_bytes("a.jpg");
    own->sink = (Sink){.prepare = prepare, .put = put, .is_ordered = true};
    own->source = (Source){next_picture, read_parts, .count = FILES};
    Options options = options_default();
    options.jobs = JOBS;
    options.device = device;
    trial = own;
    const Engine engine = {&options, test_parse("gray,resize:8x8"), &own->interrupted, &own->source,
                           .sink = &own->sink};
    ASSERT_OK(engine_run_once(engine));
    test_defer(imgpipe_free, own->log.data);
    ck_assert_int_eq(own->put, own->taken);
    ck_assert_int_eq(own->open_sources, 0);
}

static void check_order(DeviceKind kind)
{
    Trial own = {.has_parts = true, .interrupt_at = SIZE_MAX};
    run_trial(&own, (Device){kind, -1});
    const char *expected = "";
    for (size_t i = 0; i < FILES; i++) {
        const bool has_parts = i % 5 == 0 && i % 7 != 6;
        for (size_t part = 1000 * (i + 1); i && has_parts && part % 1000 < PARTS; part++)
            expected =
                test_printf("%s%zu%c ", expected, part, letter_of(part % 11 == 10, part % 7 == 6));
        expected =
            test_printf("%s%zu%c ", expected, i, letter_of(!has_parts && i % 11 == 10, i % 7 == 6));
    }
    ck_assert_str_eq(buffer_text(&own.log), expected);
}

TEST(puts_items_and_their_parts_in_order)
{
    check_order(DEVICE_CPU);
}

TEST(puts_the_gpus_batches_in_order, .needs = NEED_GPU)
{
    check_order(DEVICE_CUDA);
}

TEST(a_slow_sink_holds_the_source_back)
{
    Trial own = {.interrupt_at = SIZE_MAX};
    run_trial(&own, (Device){DEVICE_CPU, -1});
    ck_assert_int_eq(own.put, FILES);
    ck_assert_int_le(own.most_ahead, 5 * JOBS);
}

TEST(an_interrupt_closes_all_parts)
{
    Trial own = {.has_parts = true, .interrupt_at = 6001};
    run_trial(&own, (Device){DEVICE_CPU, -1});
    ck_assert_int_lt(own.put, FILES);
}

TEST(results_go_where_the_sink_places_them)
{
    Trial own = {.interrupt_at = SIZE_MAX,
                 .places = view_blank((imgpipe_shape){SIDE * SIDE, FILES, IMGPIPE_GRAY8})};
    run_trial(&own, (Device){DEVICE_CPU, -1});
    imgpipe_image *expected;
    ASSERT_OK(imgpipe_read(NULL, scratch_path("a.jpg"), &expected));
    ASSERT_OK(imgpipe_apply(NULL, "gray,resize:8x8", expected));
    for (size_t i = 0; i < FILES; i++)
        ck_assert_int_eq(!memcmp(place_of(i).data, expected->view.data, (size_t)SIDE * SIDE),
                         i % 7 != 6 && i % 11 != 10);
    imgpipe_image_free(expected);
}

TEST(results_stay_on_the_gpu, .needs = NEED_GPU)
{
    const imgpipe_shape shape = {SIDE * SIDE, FILES, IMGPIPE_GRAY8};
    Trial on_cpu = {.interrupt_at = SIZE_MAX, .places = view_blank(shape)};
    run_trial(&on_cpu, (Device){DEVICE_CPU, -1});

    Executor *gpu;
    uint8_t *memory;
    const imgpipe_view host = view_blank(shape);
    ASSERT_OK(executor_open((Device){DEVICE_CUDA, -1}, 1, &gpu));
    ASSERT_OK(gpu->reserve(gpu, RESERVE_UNIT, &memory));
    Trial on_gpu = {.interrupt_at = SIZE_MAX, .places = view_packed(memory, shape, IMGPIPE_CUDA)};
    ASSERT_OK(executor_copy(gpu, &on_gpu.places, &host, NULL));
    run_trial(&on_gpu, (Device){DEVICE_CUDA, -1});
    ASSERT_OK(executor_copy(gpu, &host, &on_gpu.places, NULL));
    executor_close(gpu);
    ASSERT_OK(imgpipe_compare(NULL, &on_cpu.places, &host, NULL));
}

/* imgpipe_visit. */
#include <stdatomic.h>
#include <string.h>

#include "tests/harness/files.h"

typedef struct Seen {
    imgpipe_context *context;
    atomic_int pages, busy, overlaps;
    atomic_size_t reds;
    imgpipe_status answer;
    bool interrupts;
    Buffer errors;
    int64_t ok, skipped;
} Seen;

static size_t sum_of_reds(const imgpipe_view *pixels)
{
    size_t sum = 0;
    for (int y = 0; y < pixels->shape.height; y++)
        for (int x = 0; x < pixels->shape.width; x++)
            sum += (size_t)view_get(pixels, x, y, 0);
    return sum;
}

static imgpipe_status look(const imgpipe_view *pixels, void *user)
{
    Seen *seen = user;
    seen->overlaps += seen->busy++ > 0;
    seen->pages++;
    seen->reds += sum_of_reds(pixels);
    if (seen->interrupts)
        imgpipe_interrupt(seen->context);
    seen->busy--;
    return seen->answer;
}

static void hear(const imgpipe_event *event, void *user)
{
    Seen *seen = user;
    if (imgpipe_event_text(event, "error"))
        (void)buffer_printf(&seen->errors, "%s: %s\n", imgpipe_event_text(event, "input"),
                            imgpipe_event_text(event, "error"));
    seen->ok = imgpipe_event_count(event, "ok");
    seen->skipped = imgpipe_event_count(event, "skipped");
}

static imgpipe_status visit(Seen *seen, const char *in, const char *jobs, const char *memory)
{
    ASSERT_OK(imgpipe_context_new(&seen->context));
    ASSERT_OK(imgpipe_set(seen->context, "jobs", jobs));
    ASSERT_OK(imgpipe_set(seen->context, "max-memory", memory));
    const imgpipe_status status = imgpipe_visit(seen->context, scratch_path(in), look, hear, seen);
    imgpipe_context_free(seen->context);
    return status;
}

TEST(shows_each_image_as_rgb_and_tells_of_the_rest)
{
    static const char *const names[] = {"in/a.png", "in/sub/b.bmp", "in/sub/c.jpg"};
    size_t reds = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        put_picture(names[i]);
        reds += sum_of_reds(test_read(scratch_path(names[i])));
    }
    expect_exit(0, "mv in/a.png in/no-extension; cp in/sub/b.bmp in/.hidden.bmp");
    put_text("in/notes.txt", "text");
    put_text("in/broken.png", "text");

    Seen seen = {0};
    ASSERT_FAILS(visit(&seen, "in", "3", "1G"), IMGPIPE_ERROR_FILES, "1 of 6");
    ck_assert(seen.pages == 3 && seen.ok == 3 && seen.skipped == 2 && seen.reds == reds);
    ASSERT_CONTAINS(buffer_text(&seen.errors), "in/broken.png: not an image");
    buffer_free(&seen.errors);
    ASSERT_FAILS(visit(&seen, "absent", "1", "1G"), IMGPIPE_ERROR_IO, "absent");
}

TEST(a_visitors_failure_is_the_files)
{
    put_picture("a.png");
    Seen seen = {.answer = IMGPIPE_ERROR_LIMIT};
    ASSERT_FAILS(visit(&seen, "a.png", "1", "1G"), IMGPIPE_ERROR_FILES, "1 of 1");
    ASSERT_CONTAINS(buffer_text(&seen.errors), "a.png: the visitor refused it");
    buffer_free(&seen.errors);
}

TEST(keeps_to_the_memory_bound_and_can_be_interrupted)
{
    for (int i = 0; i < 40; i++)
        put_picture(test_printf("in/%d.png", i));
    Seen seen = {0};
    ASSERT_OK(visit(&seen, "in", "4", "1"));
    ck_assert(seen.pages == 40 && !seen.overlaps);

    Seen stopped = {.interrupts = true};
    ASSERT_FAILS(visit(&stopped, "in", "1", "1G"), IMGPIPE_ERROR_INTERRUPTED, "interrupted");
    ck_assert_int_eq(stopped.pages, 1);
}

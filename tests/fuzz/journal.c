/*
 * Any damage to a journal: the input is XORed onto the journal of a real run, and gives it its
 * length. A resumed run must then end well, and leave nothing for the next one to do.
 */
#include <errno.h>
#include <unistd.h>

#include "src/base/common.h"
#include "src/base/hash.h"
#include "src/engine/output/journal.h"
#include "tests/fuzz/fuzz.h"

#define JOURNAL "out/.imgpipe/0.journal"

static const char *const inputs[] = {"in/a.pgm", "in/sub/b.pgm"};

static imgpipe_context *context;
static imgpipe_pipeline *pipeline;

/* Moves into a folder beside the program. The caller moves back, for libFuzzer's paths. */
static void enter_folder(void)
{
    Buffer folder = {0};
    REQUIRE(!buffer_printf(&folder, "%s.files", program_invocation_name));
    REQUIRE(!folder_make(buffer_text(&folder), folder.size, false) && !chdir(buffer_text(&folder)));
    buffer_free(&folder);
}

static void prepare(void)
{
    static uint8_t pixel[] = "P5 1 1 255 x";
    REQUIRE(!imgpipe_context_new(&context) && !imgpipe_set(context, "jobs", "1") &&
            !imgpipe_set(context, "resume", "yes") && !imgpipe_parse(NULL, "", &pipeline));
    REQUIRE(!folder_make("in/sub", strlen("in/sub"), false));
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        REQUIRE(!file_write(inputs[i], &(Buffer){pixel, .size = sizeof(pixel) - 1}, (Writing){0}));
}

static void count_unchanged(const imgpipe_event *event, void *count)
{
    *(int64_t *)count = imgpipe_event_count(event, "unchanged");
}

/* Gives the files that were found done, or -1 if the run took the journal for a later version's. */
static int64_t resume(void)
{
    int64_t unchanged = -1;
    const imgpipe_status status =
        imgpipe_process(context, pipeline, "in", "out", count_unchanged, &unchanged);
    REQUIRE(status == (unchanged < 0 ? IMGPIPE_ERROR_UNSUPPORTED : IMGPIPE_OK));
    return unchanged;
}

/* No fuzzer would guess a check, so a record whose check the input leaves alone gets a good one. */
static void damage(Buffer *journal, const uint8_t *data, size_t size)
{
    const size_t real = journal->size;
    REQUIRE(!buffer_reserve(journal, size));
    journal->size = size;
    for (size_t i = 0; i < size; i++)
        journal->data[i] = data[i] ^ (i < real ? journal->data[i] : 0);

    const size_t checked = offsetof(Record, check);
    for (size_t at = sizeof(Record); at + sizeof(Record) <= size; at += sizeof(Record)) {
        const uint32_t check = htole32(hash_bytes(HASH_START, journal->data + at, checked) >> 32);
        if (!memcmp(data + at + checked, &(uint32_t){0}, sizeof(check)))
            memcpy(journal->data + at + checked, &check, sizeof(check));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *start = getcwd(NULL, 0);
    REQUIRE(start);
    enter_folder();
    if (!context)
        prepare();
    REQUIRE(!unlink(JOURNAL) || errno == ENOENT);
    REQUIRE(resume() == 0);

    Buffer journal = {0};
    REQUIRE(!file_read(JOURNAL, SIZE_MAX, &journal));
    damage(&journal, data, size);
    REQUIRE(!file_write(JOURNAL, &journal, (Writing){0}));
    REQUIRE(resume() < 0 || resume() == COUNT_OF(inputs));

    buffer_free(&journal);
    REQUIRE(!chdir(start));
    free(start);
    return 0;
}

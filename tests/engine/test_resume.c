/* --resume and its journal. */
#include <stdlib.h>

#include "src/engine/stamp.h"
#include "tests/harness/files.h"

static void put_inputs(void)
{
    put_picture("in/a.bmp");
    put_picture("in/b.bmp");
    put_picture("in/sub/c.jpg");
}

/* The inputs that a resumed run writes again. */
static const char *redone(const char *options)
{
    expect_exit(0, test_printf("imgpipe in out --resume --report r --jobs 1 %s", options));
    return shell("grep '\"ok\",' r | cut -d '\"' -f 4 | paste -sd ' ' | tr -d '\\n'").out;
}

#define ALL "in/a.bmp in/b.bmp in/sub/c.jpg"

/* What happens after the first run, the second run's options, and what that must redo. */
static const char *const changes[][3] = {
    {"true", "--ops invert", ""},
    {"true", "--ops ' INVERT' --device reference --no-fuse --verify --sync", ""},
    {"chmod 600 in/a.bmp out/b.bmp", "--ops invert", ""},
    {"mv in i && mv out o && cp -a i in && cp -a o out", "--ops invert", ""},
    {"imgpipe in out --ops invert --shard 0/2", "--ops invert", ""},
    {"true", "--ops gray", ALL},
    {"true", "--ops invert --keep-exif", ALL},
    {"true", "--ops invert --keep exif", ALL},
    {"imgpipe in out --ops invert --keep-exif", "--ops invert --keep gps,exif", ""},
    {"imgpipe in out --ops invert --keep-exif", "--ops invert --keep exif", ALL},
    {"true", "--ops invert --dpi scale", ALL},
    {"true", "--ops invert --chroma 444", "in/sub/c.jpg"},
    {"true", "--ops invert --progressive", "in/sub/c.jpg"},
    {"true", "--ops invert --codec opencv", ALL},
    {"true", "--ops invert --quality 50", "in/sub/c.jpg"},
    {"true", "--ops invert --format bmp", "in/sub/c.jpg"},
    {"rm -r out/.imgpipe", "--ops invert", ALL},
    {"cp in/a.bmp in/b.bmp", "--ops invert", "in/b.bmp"},
    {"touch -r in/b.bmp t && cp in/a.bmp in/b.bmp && touch -r t in/b.bmp", "--ops invert",
     "in/b.bmp"},
    {"cp in/a.bmp in/d.bmp", "--ops invert", "in/d.bmp"},
    {"rm out/sub/c.jpg", "--ops invert", "in/sub/c.jpg"},
    {"truncate -s -1 out/a.bmp", "--ops invert", "in/a.bmp"},
    {"imgpipe in/a.bmp out/a.bmp --ops gamma:2", "--ops invert", "in/a.bmp"},
    {"truncate -s -5 out/.imgpipe/0.journal", "--ops invert", "in/sub/c.jpg"},
    {"printf xxxx | dd of=out/.imgpipe/0.journal bs=1 seek=134 conv=notrunc", "--ops invert",
     "in/b.bmp"},
    {"truncate -s 7 out/.imgpipe/0.journal", "--ops invert", ALL},
};

TEST(redoes_exactly_what_is_stale, .count = COUNT_OF(changes))
{
    put_inputs();
    /* The pause lets the file system's clock tick. */
    expect_exit(
        0, test_printf("imgpipe in out --ops invert --jobs 1 && sleep 0.02 && %s", changes[_i][0]));
    ck_assert_str_eq(redone(changes[_i][1]), changes[_i][2]);
    ck_assert_str_eq(redone(changes[_i][1]), "");
    expect_exit(0, test_printf("imgpipe in fresh %s && cd fresh && for f in *.* sub/*; do "
                               "cmp $f ../out/$f || exit; done",
                               changes[_i][1]));
}

TEST(trusts_no_ctime_that_is_a_coarse_mtime)
{
    ck_assert(!stamp_is_telling(&(Stamp){.mtime = {100, 0}, .ctime = {100, 0}}));
    ck_assert(!stamp_is_telling(&(Stamp){.mtime = {100, 30000000}, .ctime = {100, 30000000}}));
    ck_assert(stamp_is_telling(&(Stamp){.mtime = {100, 30000001}, .ctime = {100, 30000001}}));
    ck_assert(stamp_is_telling(&(Stamp){.mtime = {100, 0}, .ctime = {101, 0}}));
}

TEST(follows_a_name_that_a_new_input_takes)
{
    put_picture("in/a.jpg");
    expect_exit(0, "imgpipe in out --format png");
    put_picture("in/a.png");
    ck_assert_str_eq(redone("--format png"), "in/a.jpg in/a.png");
    assert_result("in/a.png", "", "out/a.png");
}

TEST(tries_a_failed_file_again)
{
    put_inputs();
    put_text("in/b.bmp", "not yet");
    expect_exit(1, "imgpipe in out");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out --resume").err, "1 failed, 0 skipped, 2 unch");
}

TEST(clears_temporary_files_but_not_those_of_a_living_run)
{
    put_inputs();
    expect_exit(0, "imgpipe in out && touch out/.imgpipe-0-1.tmp out/sub/.imgpipe-7-2.tmp "
                   "out/.imgpipe-3-3.tmp out/.mine.tmp && "
                   "flock out/.imgpipe/3.lock imgpipe in out --resume");
    assert_files("out", ".imgpipe-3-3.tmp .mine.tmp a.bmp b.bmp sub/c.jpg");
}

TEST(keeps_its_journal_from_growing)
{
    put_inputs();
    expect_exit(0, "for i in 1 2 3 4; do imgpipe in out; done; imgpipe in out --resume");
    ck_assert_uint_eq(get_bytes("out/.imgpipe/0.journal").size, 32 + 3 * 2 * 32);
}

static const uint32_t absurd_pages[] = {0, INT32_MAX, UINT32_MAX};

TEST(redoes_a_file_whose_record_has_absurd_pages, .count = COUNT_OF(absurd_pages))
{
    put_picture("in/a.bmp");
    expect_exit(0, "imgpipe in out");
    Journal journal = JOURNAL_CLOSED;
    ASSERT_OK(journal_load(&journal, scratch_path("out")));
    const Record *records = (const Record *)journal.records.data;
    Record record = records[!records->pages]; /* the other is a claim */
    record.pages = absurd_pages[_i];
    expect_exit(0, "rm out/.imgpipe/0.journal");
    ASSERT_OK(journal_open(&journal, scratch_path("out"), false));
    ASSERT_OK(journal_add(&journal, record));
    ASSERT_OK(journal_close(&journal));
    ck_assert_str_eq(redone(""), "in/a.bmp");
}

TEST(leaves_a_later_versions_journal_alone)
{
    put_inputs();
    const char *later = "imgpipe journal 2\n and whatever comes with it";
    put_text("out/.imgpipe/0.journal", later);
    ASSERT_CONTAINS(expect_exit(2, "imgpipe in out --resume").err, "a later version");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in out").err, "warning: out: ");
    ck_assert_str_eq((const char *)get_bytes("out/.imgpipe/0.journal").data, later);
}

/* The archive holds a run of version 1, with its files' times. It must never be renewed. */
TEST(opens_a_version_1_journal)
{
    put_fixture("journal-v1", 0);
    expect_exit(0, "rm out/b.png");
    ck_assert_str_eq(redone("--ops bc:1.25:10,gray --format png"), "in/b.pgm");
}

TEST(warns_once_a_run_while_it_keeps_outputs_of_the_first_release)
{
    put_fixture("journal-v1", 0);
    expect_exit(0, "rm out/b.png");
    static const char *const runs[][2] = {{"--resume --ops invert --dry-run", "0\n"},
                                          {"--resume --strict", "1\n"},
                                          {"--resume", "1\n"},
                                          {"", "0\n"},
                                          {"--resume", "0\n"}};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        const char *ops = i ? "--ops bc:1.25:10,gray" : "";
        expect_exit(0, test_printf("imgpipe in out --format png %s %s 2>err", ops, runs[i][0]));
        ck_assert_str_eq(shell("grep -c 'outputs of release 0.1' err").out, runs[i][1]);
    }
}

/* Kills a run as soon as it has reported this many files, and so in the middle of the next. */
TEST(survives_being_killed, .count = 4)
{
    const imgpipe_view noise = view_noise((imgpipe_shape){400, 300, IMGPIPE_RGB8}, &(Rng){1});
    put_view("in/0.ppm", &noise, FILE_PNM);
    expect_exit(0, test_printf("for i in $(seq 60); do ln in/0.ppm in/$i.ppm; done; mkfifo r; "
                               "imgpipe in out --report r --jobs 4 & "
                               "{ head -n %d >/dev/null; kill -9 $!; } <r; wait; rm r; "
                               "for f in out/*; do cmp $f in/0.ppm || exit; done",
                               1 + 9 * _i));
    expect_exit(0, "imgpipe in out --resume && diff -r -x .imgpipe in out");
}

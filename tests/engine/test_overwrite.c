/* What is in an output's way, and the folders that lie in one another. */
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

#include "tests/harness/files.h"

#define REPLACED "out/.imgpipe/replaced"

static const char *text_in(const char *name)
{
    return (const char *)get_bytes(name).data;
}

TEST(keeps_the_originals_of_a_run_typed_the_wrong_way_round)
{
    put_picture("in/a.png");
    put_picture("in/sub/b.jpg");
    put_text("out/a.png", "first");
    put_text("out/sub/b.jpg", "second");
    const Result dry = expect_exit(0, "imgpipe in out --dry-run");
    ASSERT_CONTAINS(dry.err,
                    "out/a.png was in the way, and would be moved to " REPLACED "/a.png\n");
    ck_assert(!exists("out/.imgpipe"));

    const Result run = expect_exit(0, "imgpipe in out/ --report r");
    ASSERT_CONTAINS(run.err, "warning: in/sub/b.jpg: out/sub/b.jpg was in the way, and is moved "
                             "to " REPLACED "/sub/b.jpg\n");
    ASSERT_CONTAINS(text_in("r"), "\"warnings\":[\"out/a.png was in the way");
    ck_assert_str_eq(text_in(REPLACED "/a.png"), "first");
    ck_assert_str_eq(text_in(REPLACED "/sub/b.jpg"), "second");
    assert_result("in/a.png", "", "out/a.png");
}

TEST(a_backup_never_replaces_a_backup)
{
    put_picture("in/a.png");
    expect_exit(0, "mkdir out; for i in 1 2 3; do echo $i >out/a.png; imgpipe in out; done");
    ck_assert_str_eq(shell("cd " REPLACED "; cat a.png a~2.png a~3.png").out, "1\n2\n3\n");
    ASSERT_CONTAINS(expect_exit(0, "echo 4 >out/a.png; imgpipe in out --dry-run").err, "a~4.png");
}

#define EDIT "printf xy | dd of=out/a.bmp bs=1 seek=99 conv=notrunc"

/* What happens between two runs, and what the second must back up. */
static const char *const changes[][2] = {
    {"true", ""},
    {"rm in/a.bmp && cp other/a.bmp in", ""},
    {"imgpipe other out --ops gray", ""},
    {"imgpipe - out/ <in/a.bmp && imgpipe - out/ <other/a.bmp", ""},
    {"chmod 600 out/a.bmp", ""},
    {"mv out o && cp -r o out", ""},
    {"flock out/.imgpipe/0.lock imgpipe in out --ops gray", ""},
    {"cp in/a.bmp out", "a.bmp"},
    {"touch -r out/a.bmp t && " EDIT " && touch -r t out/a.bmp", "a.bmp"},
    {EDIT " && imgpipe in/b.bmp out", "a.bmp"},
    {"mv out/a.bmp out/b.bmp", "b.bmp"},
    {"rm -r out/.imgpipe", "a.bmp b.bmp"},
};

TEST(replaces_quietly_only_what_is_as_a_run_wrote_it, .count = COUNT_OF(changes))
{
    put_picture("in/a.bmp");
    put_picture("in/b.bmp");
    put_picture("other/a.bmp");
    expect_exit(0, test_printf("imgpipe in out --ops invert && sleep 0.02 && %s && "
                               "imgpipe in out --ops gamma:2 && mkdir -p " REPLACED,
                               changes[_i][0]));
    assert_files(REPLACED, changes[_i][1]);
    assert_result("in/a.bmp", "gamma:2", "out/a.bmp");
}

/* The archive's files get new ctimes, so only the same settings can prove them. */
TEST(knows_the_outputs_of_a_version_1_journal)
{
    put_fixture("journal-v1", 0);
    expect_exit(0, "echo >>out/b.png && imgpipe in out --ops bc:1.25:10,gray --format png");
    assert_files(REPLACED, "b.png");
}

/* With one job, the journal is a header and then a claim and a record for each file. Release 0.1
 * wrote only the records. */
TEST(knows_outputs_without_claims_whatever_the_chain)
{
    put_picture("in/a.bmp");
    put_picture("in/b.bmp");
    expect_exit(0, "imgpipe in out --ops invert --jobs 1 && j=out/.imgpipe/0.journal && "
                   "for i in 0 2 4; do dd if=$j bs=32 skip=$i count=1; done >j && mv j $j && "
                   "touch -r out/a.bmp t && " EDIT " && touch -r t out/a.bmp && "
                   "imgpipe in out --ops gray");
    assert_files(REPLACED, "a.bmp");
}

static const char *const refusing[] = {"--overwrite no", "--strict", "--overwrite no --dry-run"};

TEST(can_leave_what_is_in_the_way, .count = COUNT_OF(refusing))
{
    put_picture("in/a.png");
    put_picture("in/b.png");
    expect_exit(0, "imgpipe in out && echo mine >out/a.png");
    const Result run = expect_exit(1, test_printf("imgpipe in out %s", refusing[_i]));
    ASSERT_CONTAINS(run.err, "in/a.png: out/a.png is in the way");
    ASSERT_CONTAINS(run.err, ", 1 failed");
    ck_assert_str_eq(text_in("out/a.png"), "mine\n");
    expect_exit(0, "imgpipe in out --strict --overwrite backup && grep mine " REPLACED "/a.png");
}

TEST(replaces_a_named_file_unless_told_otherwise)
{
    put_picture("a.png");
    put_text("out/a.png", "mine");
    expect_exit(0, "imgpipe a.png out --overwrite yes && cmp a.png out/a.png && "
                   "echo mine >b.png && imgpipe a.png b.png && cmp a.png b.png");
    ck_assert(!exists(REPLACED) && !exists(".imgpipe"));
    expect_exit(1, "echo mine >b.png; imgpipe a.png b.png --overwrite no");
    expect_exit(0, "imgpipe a.png b.png --overwrite backup && grep mine .imgpipe/replaced/b.png");
}

static const char *const containers[] = {"all.pdf", "all.tar", "all.tar.gz"};

TEST(keeps_a_container_that_no_run_wrote, .count = COUNT_OF(containers))
{
    const char *name = containers[_i], *backup = test_printf(".imgpipe/replaced/%s", name);
    put_picture("in/a.png");
    put_text(name, "mine");
    ASSERT_CONTAINS(expect_exit(0, test_printf("imgpipe in %s --dry-run", name)).err,
                    test_printf("would be moved to %s", backup));
    ASSERT_CONTAINS(expect_exit(0, test_printf("imgpipe in %s --strict", name)).err,
                    test_printf("%s was in the way, and is moved to %s", name, backup));
    ck_assert_str_eq(text_in(backup), "mine");

    /* A copy has no mark, but the same bytes. */
    expect_exit(0, test_printf("f=%s && rm -r .imgpipe && cat $f >copy && mv copy $f && "
                               "imgpipe in $f && echo mine >$f && imgpipe in $f --overwrite yes",
                               name));
    ck_assert(!exists(".imgpipe"));
    expect_exit(2, test_printf("imgpipe in %s --overwrite no", name));
}

TEST(replaces_its_own_container_until_that_is_edited, .count = COUNT_OF(containers))
{
    const char *name = containers[_i];
    put_picture("in/a.png");
    const bool has_attributes = !setxattr(scratch_path("in/a.png"), "user.test", "", 0, 0);
    expect_exit(0, test_printf("imgpipe in %s && imgpipe in %s --ops invert", name, name));
    ck_assert(exists(".imgpipe") != has_attributes);
    expect_exit(0, test_printf("f=%s && rm -rf .imgpipe && "
                               "printf xy | dd of=$f bs=1 seek=99 conv=notrunc && cp $f edited && "
                               "imgpipe in $f --ops invert && cmp edited .imgpipe/replaced/$f",
                               name));
}

TEST(fails_a_file_whose_backup_fails)
{
    put_picture("in/a.png");
    put_text("out/a.png", "mine");
    put_text(REPLACED, "no folder");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out").err, "can't move out/a.png");
    ck_assert_str_eq(text_in("out/a.png"), "mine");
    assert_files("out", "a.png");
}

TEST(runs_at_the_same_time_keep_every_original)
{
    put_picture("in/0.bmp");
    expect_exit(0, "mkdir out; for i in $(seq 60); do ln in/0.bmp in/$i.bmp; echo mine $i "
                   ">out/$i.bmp; done; cat out/* | sort >was; "
                   "for s in 0/2 1/2 0/3 1/3 2/3; do imgpipe in out --shard $s || touch bad & done;"
                   "wait; grep -ahr ^mine " REPLACED " | sort | cmp - was && ! test -e bad && "
                   "diff -r -x .imgpipe in out");
}

/* ---- OUT inside IN ---- */

TEST(keeps_the_files_of_a_subfolder_that_is_out)
{
    put_picture("in/a.png");
    put_text("in/best/a.png", "mine");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in in/best").err, "in/best: its files are not inputs");
    ck_assert_str_eq(text_in("in/best/.imgpipe/replaced/a.png"), "mine");
    ck_assert_ptr_null(strstr(expect_exit(0, "imgpipe in in/best").err, "warning"));
}

static const char *const inner_runs[] = {"imgpipe in in/new/two", "cd in; imgpipe . new/two/",
                                         "mkdir -p in/new/two; ln -s in/new/two l; imgpipe in l"};

TEST(takes_no_earlier_outputs_beside_out, .count = COUNT_OF(inner_runs))
{
    put_picture("in/sub/a.png");
    expect_exit(0, "imgpipe in in/one");
    const Result run = expect_exit(0, inner_runs[_i]);
    ASSERT_CONTAINS(run.err, "/one: skipped, since it holds an earlier run's outputs");
    ASSERT_CONTAINS(run.err, "1 written, 0 failed, 1 skipped");
    assert_files("in/new/two", "sub/a.png");
}

TEST(takes_earlier_outputs_that_are_asked_for)
{
    put_picture("in/a.png");
    expect_exit(0, "imgpipe in in/one && imgpipe in apart && imgpipe in/one in/one/again && "
                   "echo one/a.png | imgpipe in in/listed --files-from -");
    assert_files("apart", "a.png one/a.png");
    assert_files("in", "a.png listed/one/a.png one/a.png one/again/a.png");
}

/* ---- Case ---- */

/* An input, and its output where OUT ignores case and where it does not. */
static const char *const cases[][3] = {
    {"Scan.jpg", "Scan.jpg.png", "Scan.png"},
    {"scan.png", "scan.png", "scan.png"},
    {"B.png", "B.png", "B.png"},
    {"b.png", "b~2.png", "b.png"},
    {"c.BMP", "c.png", "c.BMP.png"},
    {"c.bmp", "c~2.png", "c.bmp.png"},
    {"\xc3\x84.png", "\xc3\x84.png", "\xc3\x84.png"},
    {"\xc3\xa4.png", "\xc3\xa4~2.png", "\xc3\xa4.png"},
    {"SUB/d.png", "SUB/d.png", "SUB/d.png"},
    {"sub/d.png", "sub/d~2.png", "sub/d.png"},
    {"sub/\xff.png", "sub/\xff.png", "sub/\xff.png"},
};

/* The link is how a run tells such a file system. */
TEST(gives_names_that_differ_in_more_than_case_where_out_ignores_it)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        put_picture(test_printf("in/%s", cases[i][0]));
    const Result run = expect_exit(
        0, "mkdir out && ln -s .imgpipe out/.ImgPipe && imgpipe in plain --format png --quiet && "
           "for k in 0 1 2; do imgpipe in out --format png --shard $k/3 || exit; done");
    ASSERT_CONTAINS(run.err, "in/b.png: written as b~2.png");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_result(test_printf("in/%s", cases[i][0]), "", test_printf("out/%s", cases[i][1]));
        assert_result(test_printf("in/%s", cases[i][0]), "", test_printf("plain/%s", cases[i][2]));
    }
    put_picture("in/B~2.jpg");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out --format png").err, "rename either");
}

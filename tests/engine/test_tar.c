/* Tar files in and out. GNU tar makes the inputs, and is the judge of the outputs. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/harness/files.h"

#define MEMBERS "2.jpg 2.txt d d/1.png d/1.json"

static void put_shard(void)
{
    put_picture("src/2.jpg");
    put_text("src/2.txt", "a caption");
    put_picture("src/d/1.png");
    put_text("src/d/1.json", "{}");
    expect_exit(0, "mkdir in && tar -C src --no-recursion -cf in/a.tar " MEMBERS);
}

/* Also unpacks it into x/. */
static void assert_members(const char *tar, const char *names)
{
    const Result run = expect_exit(
        0, test_printf("rm -rf x && mkdir x && tar -C x -xf %s && tar -tf %s | xargs", tar, tar));
    ck_assert_str_eq(run.err, "");
    ck_assert_str_eq(run.out, test_printf("%s\n", names));
}

TEST(becomes_a_tar_file_with_other_members_in_their_places, .needs = NEED_GPU, .count = 2,
     .alone = true)
{
    put_shard();
    const Result run = expect_exit(
        0, test_printf("imgpipe in out --ops invert --format png --report - --device %s",
                       _i ? "cuda" : "cpu"));
    ASSERT_CONTAINS(run.out, "\"input\":\"in/a.tar/2.jpg\",\"output\":\"out/a.tar/2.png\"");
    ASSERT_CONTAINS(run.out, "\"total\":4,\"ok\":4");
    assert_files("out", "a.tar");
    assert_members("out/a.tar", "2.png 2.txt d/ d/1.png d/1.json");
    assert_result("src/2.jpg", "invert", "x/2.png");
    assert_result("src/d/1.png", "invert", "x/d/1.png");
    expect_exit(0, "cmp src/2.txt x/2.txt && cmp src/d/1.json x/d/1.json");
}

static const char *const routes[][2] = {
    {"imgpipe - - <in/a.tar >b.tar", "b.tar"},
    {"gzip <in/a.tar | imgpipe - out", "out/stdin.tar"},
    {"gzip in/a.tar && imgpipe in out && gzip -t out/a.tar.gz", "out/a.tar.gz"},
    {"xz in/a.tar && imgpipe in/a.tar.xz b.tgz && gzip -t b.tgz", "b.tgz"},
    {"imgpipe in b.tar.xz && xz -t b.tar.xz", "b.tar.xz"},
    {"mv in/a.tar shard && imgpipe shard out", "out/shard.tar"},
    {"mkdir b.tar && imgpipe in b.tar", "b.tar/a.tar"},
    {"imgpipe in out --variant a=gray --variant b= --explain | grep -q .", "out/b/a.tar"},
};

TEST(goes_through_pipes_and_compression, .count = COUNT_OF(routes))
{
    put_shard();
    expect_exit(0, routes[_i][0]);
    assert_members(routes[_i][1], "2.jpg 2.txt d/ d/1.png d/1.json");
    assert_result("src/d/1.png", "", "x/d/1.png");
}

static const char *const damages[][2] = {
    {"head -c 1500 in/a.tar >b.tar", "can't read this tar file"},
    {"echo text >b.tar", "can't read this tar file"},
    {"printf x | dd of=in/a.tar bs=1 seek=130 conv=notrunc && mv in/a.tar b.tar", "can't read"},
    {"gzip <in/a.tar | head -c -4 >b.tar", "it is cut short"},
    {"gzip <in/a.tar | head -c -8 >b.tar; printf 12345678 >>b.tar", "incorrect data check"},
    {"truncate -s 5G big && tar -Scf b.tar big", "more than --max-memory"},
};

TEST(that_is_damaged_leaves_no_output, .count = COUNT_OF(damages))
{
    put_shard();
    expect_exit(0, damages[_i][0]);
    ASSERT_CONTAINS(expect_exit(1, "imgpipe b.tar out").err, damages[_i][1]);
    assert_files("out", "");
}

TEST(loses_no_member_at_an_end_mark_or_for_want_of_one)
{
    put_shard();
    expect_exit(0, "tar -C src -cf - 2.txt >b.tar && tar -C src -cf - 2.jpg >>b.tar && "
                   "imgpipe b.tar c.tar --strict");
    assert_members("c.tar", "2.txt 2.jpg");
    ASSERT_CONTAINS(expect_exit(0, "head -c 1024 b.tar | imgpipe - c.tar").err, "no end mark");
    expect_exit(1, "head -c 1024 b.tar | imgpipe - d.tar --strict");
    ck_assert(!exists("d.tar"));
}

TEST(leaves_out_a_failed_member_and_tries_it_again)
{
    put_shard();
    put_text("src/bad.jpg", "no picture");
    expect_exit(0, "cd src && ln bad.jpg link.jpg && tar -cf ../in/a.tar bad.jpg link.jpg 2.*");
    for (int pass = 0; pass < 2; pass++) {
        const Result run = expect_exit(1, "imgpipe in out --resume");
        ASSERT_CONTAINS(run.err, "in/a.tar/bad.jpg: not an image");
        ASSERT_CONTAINS(run.err, "link.jpg: a hard link to bad.jpg, which is not in the output");
        ASSERT_CONTAINS(run.err, "2 written, 2 failed");
        assert_files("out", "a.tar");
        ck_assert(!exists("out/.imgpipe/replaced"));
        assert_members("out/a.tar", "2.jpg 2.txt");
    }
}

TEST(gives_each_member_a_name_of_its_own)
{
    put_shard();
    put_picture("src/2.png");
    const Result run = expect_exit(0, "tar -C src --hard-dereference -cf b.tar 2.jpg 2.png 2.txt "
                                      "2.jpg 2.txt && imgpipe b.tar c.tar --format png");
    ASSERT_CONTAINS(run.err, "written as 2.png.png, since an earlier member has the name 2.png");
    assert_members("c.tar", "2.png 2.png.png 2.txt 2~2.png 2~2.txt");
    assert_result("src/2.png", "", "x/2.png.png");
}

TEST(keeps_links_and_odd_names_as_they_are)
{
    put_shard();
    const Result run = expect_exit(
        0,
        "cd src && ln 2.jpg hard.jpg && ln -s 2.jpg soft.jpg && n=$(printf 'e\\314\\201%0120d' 0) "
        "&& cp 2.txt $n && cp 2.txt ._2.jpg && tar --format=pax -cf ../b.tar 2.jpg hard.jpg "
        "soft.jpg ._2.jpg $n && cd .. && imgpipe b.tar c.tar --format png && mkdir x && "
        "tar -C x -xf c.tar && test x/hard.png -ef x/2.png && test -L x/soft.jpg && "
        "cmp x/$n src/2.txt && cmp x/._2.jpg src/2.txt");
    ASSERT_CONTAINS(run.err, "soft.jpg: kept as it is, so this symbolic link leads nowhere");
}

TEST(makes_no_path_of_a_name)
{
    put_shard();
    const Result run = expect_exit(0, "tar -C src -Pcf in/a.tar --transform 's,^,../up/,' 2.jpg && "
                                      "imgpipe in deep/out && tar -Ptf deep/out/a.tar");
    ASSERT_CONTAINS(run.err, "leads outside the folder");
    ck_assert_str_eq(run.out, "../up/2.jpg\n");
    assert_files("deep/out", "a.tar");
    ck_assert(!exists("deep/up") && !exists("up"));
}

TEST(draws_alike_for_a_sample_and_for_its_file)
{
    put_picture("src/1.png");
    expect_exit(0, "cp src/1.png src/1.seg.png && cp src/1.png src/2.png && tar -C src -cf a.tar . "
                   "&& imgpipe src out --ops randcrop:9x9 && imgpipe a.tar - --ops randcrop:9x9 | "
                   "tar -xf - && cmp 1.png 1.seg.png && cmp 1.png out/1.png && ! cmp 1.png 2.png");
}

TEST(is_resumed_and_backed_up_like_any_file)
{
    put_shard();
    put_text("out/a.tar", "mine");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out --overwrite no").err, "0 written, 1 failed");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in out --dry-run").out,
                    "in/a.tar/2.jpg -> out/a.tar/2.jpg\n");
    ASSERT_CONTAINS(expect_exit(0, "grep -q mine out/a.tar && imgpipe in out").err, "in the way");
    expect_exit(0, "grep -q mine out/.imgpipe/replaced/a.tar");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in out --resume").err, "1 unchanged");
    ASSERT_CONTAINS(expect_exit(0, "chmod o-r in/* out/*; imgpipe in out --resume").err,
                    "1 unchanged");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in out --resume --format png").err, "4 written");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe in out --resume --format png --copy jpg").err,
                    "4 written");
    assert_members("out/a.tar", "2.jpg 2.txt d/ d/1.png d/1.json");
    assert_files("out/.imgpipe/replaced", "a.tar");
}

TEST(that_is_out_takes_all_inputs_in_natural_order)
{
    static const char *const names[] = {"in/10.png", "in/9.png", "in/9-b.png", "in/c10/1.png",
                                        "in/c2/1.png"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        put_picture(names[i]);
    put_text("in/9.TXT", "nine");
    put_text("in/notes.md", "left");
    expect_exit(0, "imgpipe in all.tar --copy txt --jobs 3");
    assert_members("all.tar", "9.TXT 9.png 9-b.png 10.png c2/1.png c10/1.png");
    expect_exit(0, "cmp in/9.TXT x/9.TXT && imgpipe in/9.png one.tar --format bmp");
    assert_members("one.tar", "9.bmp");
    expect_exit(0, "for k in 0 1 2 3 4 5 6; do imgpipe in $k.tar --copy txt --shard $k/7; done; "
                   "for f in ?.tar; do tar -tf $f | xargs; done | grep -q '9.TXT 9.png'");
    ASSERT_CONTAINS(expect_exit(2, "imgpipe all.tar a.png").err, "must end in .tar");
    ASSERT_CONTAINS(expect_exit(2, "cp all.tar in && imgpipe in in/all.tar").err, "overwrite");
}

TEST(that_can_not_be_written_leaves_nothing)
{
    put_shard();
    const Result run = expect_exit(1, "trap '' XFSZ; ulimit -f 4; imgpipe in out/all.tar");
    ASSERT_CONTAINS(run.err, "can't write out/all.tar");
    assert_files("out", "");
}

TEST(that_is_unfinished_has_no_name)
{
    put_shard();
    expect_exit(0, "mkdir out && mkfifo pipe && { imgpipe - out/a.tar --report r <pipe & } && "
                   "exec 3>pipe && head -c 9216 in/a.tar >&3 && "
                   "until grep -qs 2.jpg r; do sleep 0.01; done && kill -9 $! && ! wait $!");
    ck_assert(!exists("out/a.tar"));
    const int unnamed = open(scratch_path("out"), O_RDWR | O_TMPFILE, 0600);
    if (unnamed >= 0 && !close(unnamed)) /* other file systems keep a hidden one */
        assert_files("out", "");
}

TEST(is_counted_as_its_files_are)
{
    put_shard();
    ck_assert_str_eq(expect_exit(0, "imgpipe hist in --json").out,
                     expect_exit(0, "imgpipe hist src --json").out);
}

TEST(copies_files_along)
{
    put_picture("in/a.jpg");
    put_picture("in/a.seg.png");
    put_text("in/d/a.txt", "one");
    put_text("in/a.md", "left");
    const char *command = "imgpipe in out --ops invert --copy txt,cls --copy .seg.png --resume";
    ASSERT_CONTAINS(expect_exit(0, command).err, "3 written, 0 failed, 1 skipped");
    assert_files("out", "a.jpg a.seg.png d/a.txt");
    put_text("in/d/a.txt", "other");
    ASSERT_CONTAINS(expect_exit(0, command).err, "1 written, 0 failed, 1 skipped, 2 unchanged");
    expect_exit(0, "cmp in/d/a.txt out/d/a.txt && cmp in/a.seg.png out/a.seg.png");
    expect_exit(2, "imgpipe in out --copy '*.txt'");
}

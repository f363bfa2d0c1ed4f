/* Runs that are killed, or whose disk fills, at each of their writes in turn. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/harness/files.h"

typedef enum Fault { FAULT_NONE, FAULT_KILL, FAULT_FULL_DISK } Fault;

/* Set only in a child. The fault comes with call `fault_at`, and stays. */
static Fault fault;
static int fault_at;

/* What a file system may lack. */
static struct {
    bool rename, rename_flags, folder_sync, locks;
} lacks;

static atomic_int mkdir_calls;

static int refuse(int cause)
{
    errno = cause;
    return -1;
}

/* What became of a run. It lies in shared memory, to outlive a child. */
typedef struct Tally {
    atomic_int calls;
    int64_t ok, unchanged, out_of_space, warnings;
} Tally;

static Tally *tally;

static bool is_struck(void)
{
    return fault && tally->calls++ >= fault_at;
}

static int strike(void)
{
    if (fault == FAULT_KILL)
        (void)raise(SIGKILL);
    return refuse(ENOSPC);
}

__typeof__(write) __wrap_write, __real_write;
__typeof__(pwrite) __wrap_pwrite, __real_pwrite;
__typeof__(fsync) __wrap_fsync, __real_fsync;
__typeof__(rename) __wrap_rename, __real_rename;
__typeof__(renameat2) __wrap_renameat2, __real_renameat2;
__typeof__(flock) __wrap_flock, __real_flock;
__typeof__(mkdir) __wrap_mkdir, __real_mkdir;

/* A write that is struck leaves half of its bytes behind. */
ssize_t __wrap_write(int file, const void *bytes, size_t size)
{
    const bool struck = is_struck();
    const ssize_t written = __real_write(file, bytes, struck ? size / 2 : size);
    return struck ? strike() : written;
}

ssize_t __wrap_pwrite(int file, const void *bytes, size_t size, off_t at)
{
    const bool struck = is_struck();
    const ssize_t written = __real_pwrite(file, bytes, struck ? size / 2 : size, at);
    return struck ? strike() : written;
}

/* The children spare the disk their many syncs. */
int __wrap_fsync(int file)
{
    struct stat about;
    if (lacks.folder_sync && !fstat(file, &about) && S_ISDIR(about.st_mode))
        return refuse(EINVAL);
    return is_struck() ? strike() : fault ? 0 : __real_fsync(file);
}

int __wrap_rename(const char *from, const char *to)
{
    if (lacks.rename)
        return refuse(ENOSYS);
    return is_struck() ? strike() : __real_rename(from, to);
}

int __wrap_renameat2(int from_folder, const char *from, int folder, const char *to, unsigned flags)
{
    if (lacks.rename || lacks.rename_flags)
        return refuse(EINVAL);
    return is_struck() ? strike() : __real_renameat2(from_folder, from, folder, to, flags);
}

int __wrap_flock(int file, int operation)
{
    return lacks.locks ? refuse(ENOLCK) : __real_flock(file, operation);
}

int __wrap_mkdir(const char *path, mode_t mode)
{
    mkdir_calls++;
    return __real_mkdir(path, mode);
}

static void count(const imgpipe_event *event, void *user)
{
    (void)user;
    const char *error = imgpipe_event_text(event, "error");
    tally->ok = imgpipe_event_count(event, "ok");
    tally->unchanged = imgpipe_event_count(event, "unchanged");
    tally->warnings += !strcmp(imgpipe_event_text(event, "event"), "warning");
    tally->out_of_space += error && strstr(error, "No space left");
}

static imgpipe_status process(const char *out, const char *jobs, const char *flag)
{
    imgpipe_context *context;
    ASSERT_OK(imgpipe_context_new(&context));
    ASSERT_OK(imgpipe_set(context, "jobs", jobs));
    ASSERT_OK(imgpipe_set(context, flag, "yes"));
    *tally = (Tally){0};
    const imgpipe_status status = imgpipe_process(context, test_parse("invert"), scratch_path("in"),
                                                  scratch_path(out), count, NULL);
    imgpipe_context_free(context);
    return status;
}

static const char *const files[] = {"a.bmp", "b.png", "sub/c.jpg", "sub/d.tif"};
enum { FILE_COUNT = COUNT_OF(files) };

static void prepare(void)
{
    tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(tally, MAP_FAILED);
    for (int i = 0; i < FILE_COUNT; i++)
        put_picture(test_printf("in/%s", files[i]));
    ASSERT_OK(process("whole", "1", "fuse"));
}

/* Gives the child's wait status. */
static int process_with_fault(Fault kind, int at, const char *jobs)
{
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (!child) {
        fault = kind;
        fault_at = at;
        _exit(process("out", jobs, "sync"));
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status;
}

/* Whatever has its final name must be whole. A resumed run must leave exactly the right files. */
static void check_and_resume(void)
{
    int64_t present = 0;
    for (int i = 0; i < FILE_COUNT; i++) {
        const char *name = test_printf("out/%s", files[i]);
        if (!exists(name))
            continue;
        const Buffer expected = get_bytes(test_printf("whole/%s", files[i])), got = get_bytes(name);
        ck_assert_uint_eq(got.size, expected.size);
        ck_assert_mem_eq(got.data, expected.data, got.size);
        present++;
    }
    ck_assert_int_ge(present, tally->ok);
    ASSERT_OK(process("out", "1", "resume"));
    ck_assert_int_le(tally->unchanged, present);
    expect_exit(0, "diff -r -x 0.journal whole out && rm -r out");
}

static const char *const jobs[] = {"1", "3"};

TEST(a_kill_at_any_moment_loses_only_the_files_in_hand, .count = COUNT_OF(jobs), .isolated = true)
{
    prepare();
    int at = 0;
    for (int status; (status = process_with_fault(FAULT_KILL, at, jobs[_i])); at++) {
        ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        const int64_t reported = tally->ok;
        check_and_resume();
        ck_assert_int_ge(tally->unchanged, reported);
    }
    /* Each file is written, synced, renamed, synced by name and recorded. */
    ck_assert_int_ge(at, FILE_COUNT * INT64_C(5));
}

TEST(a_full_disk_fails_each_file_and_leaves_no_part_of_it, .count = COUNT_OF(jobs),
     .isolated = true)
{
    prepare();
    ck_assert_int_eq(process_with_fault(FAULT_FULL_DISK, INT_MAX, jobs[_i]), 0);
    expect_exit(0, "rm -r out");
    int failed_runs = 0;
    for (int at = tally->calls - 1; at >= 0; at--) {
        const int status = process_with_fault(FAULT_FULL_DISK, at, jobs[_i]);
        ck_assert(WIFEXITED(status));
        if (WEXITSTATUS(status) != IMGPIPE_ERROR_IO || at > 0) { /* else OUT could not be made */
            ck_assert_int_eq(tally->ok + tally->out_of_space, FILE_COUNT);
            ck_assert_int_eq(WEXITSTATUS(status), tally->out_of_space ? IMGPIPE_ERROR_FILES : 0);
        }
        failed_runs += tally->out_of_space > 0;
        ck_assert_str_eq(shell("find out -name '*.tmp'").out, "");
        check_and_resume();
    }
    ck_assert_int_gt(failed_runs, FILE_COUNT);
}

/* Also where a rename can't refuse to replace, as on NFS. */
TEST(a_kill_at_any_moment_keeps_the_originals, .count = 2, .isolated = true)
{
    prepare();
    int at = 0;
    for (int status = 1; status; at++) {
        put_text("out/a.bmp", "mine 1\n");
        put_text("out/sub/c.jpg", "mine 2\n");
        put_text("out/.imgpipe/replaced/a.bmp", "mine 3\n");
        lacks.rename_flags = _i;
        status = process_with_fault(FAULT_KILL, at, "1");
        ASSERT_OK(process("out", "1", "resume"));
        /* The killed run's own outputs are not among the backups. */
        const Result kept = expect_exit(0, "diff -r -x .imgpipe whole out && find out/.imgpipe/"
                                           "replaced -type f -exec cat {} + | sort && rm -r out");
        ck_assert_str_eq(kept.out, "mine 1\nmine 2\nmine 3\n");
    }
    ck_assert_int_ge(at, FILE_COUNT * INT64_C(5));
    lacks.rename_flags = false;
}

/* ---- File systems that lack something ---- */

TEST(syncs_where_folders_cannot_be_synced)
{
    prepare();
    lacks.folder_sync = true;
    ASSERT_OK(process("out", "1", "sync"));
    lacks.folder_sync = false;
    ck_assert(tally->ok == FILE_COUNT && !tally->warnings);
}

TEST(refuses_a_mount_without_rename_at_the_start)
{
    prepare();
    lacks.rename = true;
    ASSERT_FAILS(process("out", "1", "fuse"), IMGPIPE_ERROR_IO, "can't rename files in");
    lacks.rename = false;
    ck_assert_str_eq(shell("ls -A out").out, "");
}

TEST(warns_once_without_locks_and_removes_no_other_runs_file)
{
    prepare();
    put_text("out/.imgpipe-0-1.tmp", "on its way");
    lacks.locks = true;
    ASSERT_OK(process("out", "1", "resume"));
    lacks.locks = false;
    ck_assert(tally->ok == FILE_COUNT && tally->warnings == 1);
    ck_assert(exists("out/.imgpipe-0-1.tmp"));
}

TEST(makes_each_folder_of_a_deep_tree_with_one_call)
{
    enum { DEPTH = 100 };
    prepare();
    expect_exit(
        0, test_printf("cd in; for i in $(seq %d); do mkdir d && ln a.bmp d && cd d; done", DEPTH));
    mkdir_calls = 0;
    ASSERT_OK(process("deep/er//out/", "1", "fuse"));
    ck_assert_int_eq(tally->ok, FILE_COUNT + DEPTH);
    ck_assert_int_lt(mkdir_calls, DEPTH + 20);
}

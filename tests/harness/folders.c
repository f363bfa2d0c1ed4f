/* The folders that tests read from and write to. */
#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "tests/harness/runner.h"

static char source_root[PATH_MAX], build_root[PATH_MAX], shared_root[PATH_MAX];
static char run_root[PATH_MAX], case_root[PATH_MAX + 8];
static const char *scratch;

char *scratch_path(const char *name)
{
    return test_printf("%s/%s", scratch, name);
}

char *build_path(const char *name)
{
    return test_printf("%s/%s", build_root, name);
}

char *shared_path(const char *name)
{
    return test_printf("%s/%s", shared_root, name);
}

bool find_shared_folder(void)
{
    const char *shared = getenv("SHARED");
    return realpath(shared ? shared : "../shared", shared_root);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(const char *path)
{
    if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0)
        perror(path);
}

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder ? folder : "/tmp";
}

void open_run_folder(void)
{
    require(getcwd(source_root, sizeof(source_root)), "getcwd");
    require(realpath("/proc/self/exe", build_root), "/proc/self/exe");
    *strrchr(build_root, '/') = '\0';

    (void)snprintf(run_root, PATH_MAX, "%s/imgpipe-XXXXXX", temporary_folder());
    require(mkdtemp(run_root), run_root);
}

void close_run_folder(void)
{
    remove_folder(run_root);
}

void open_case_folder(void)
{
    (void)snprintf(case_root, sizeof(case_root), "%s/XXXXXX", run_root);
    require(mkdtemp(case_root), case_root);
}

/* Files that have not reached the disk yet are far quicker to remove. */
void close_case_folder(void)
{
    remove_folder(case_root);
}

void open_row_folder(void)
{
    ck_assert_int_eq(chdir(source_root), 0);
    char *folder = test_printf("%s/XXXXXX", case_root);
    ck_assert_ptr_nonnull(mkdtemp(folder));
    scratch = folder;
}

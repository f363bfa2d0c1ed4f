/*
 * Runs the registered tests under Check.
 *
 *     imgpipe-tests [--gpu] [--light|--full] [-jN] [PREFIX...]
 *
 * A prefix picks by SUITE/TEST/BACKEND. --gpu picks the tests that need special hardware, and
 * fails without a GPU. --light gives smaller cases, for sanitizers, and --full gives
 * the simulator the cases of a real GPU. N processes share the cases, by default one for each core.
 * A case's time is in CPU seconds, which its neighbours don't change.
 */
#include <dlfcn.h>
#include <ftw.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/cpu/isa.h"
#include "src/base/cores.h"
#include "src/engine/device.h"
#include "tests/harness/harness.h"

#ifdef CUDA_SIM
enum { SIMULATED = true };
#else
enum { SIMULATED = false };
#endif

#ifdef __SANITIZE_THREAD__
enum { PROMPT_SIGNALS = 0 };
#else
enum { PROMPT_SIGNALS = NEED_PROMPT_SIGNALS };
#endif

enum { ANY_GPU = NEED_GPU | NEED_REAL_GPU, TIMEOUT_SECONDS = 120 };

/* By default. Each worker has a CUDA context of its own, of half a gigabyte. */
enum { MAX_JOBS = 12 };

/* In the order of Need's bits. */
static const char *const LACKS[] = {"no GPU",
                                    "no real GPU",
                                    "there is a GPU",
                                    "no AVX2",
                                    "no AVX-512",
                                    "no public images in $SHARED",
                                    "ThreadSanitizer delays signals",
                                    "no OpenBLAS",
                                    "no qpdf or poppler"};

static const unsigned BACKEND_NEEDS[BACKEND_COUNT] = {
    [BACKEND_AVX2] = NEED_AVX2, [BACKEND_AVX512] = NEED_AVX512, [BACKEND_CUDA] = NEED_GPU};

/* A test on one backend. */
typedef struct Case {
    const Test *test;
    Backend backend;
    unsigned needs;
    char name[160];
    TTest check;
    pid_t worker; /* while it runs */
    int failures;
    double seconds;
} Case;

static Test *first_test, **last_test = &first_test;
static size_t test_count;
static Case *cases;              /* shared with the workers, */
static atomic_size_t *next_case; /* as is this */
static size_t case_count;
static const Case *current;
static const char *scratch;

static bool gpu_only, light, full;
static char scratch_root[PATH_MAX], case_root[PATH_MAX + 8], source_root[PATH_MAX],
    build_root[PATH_MAX], shared_root[PATH_MAX];

void test_register(Test *test)
{
    test->count = imax(test->count, 1);
    *last_test = test;
    last_test = &test->next;
    test_count++;
}

bool test_is_light(void)
{
    return light || (SIMULATED && !full && (current->needs & ANY_GPU));
}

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

static void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(2);
    }
}

static void find_folders(void)
{
    require(getcwd(source_root, sizeof(source_root)), "getcwd");
    require(realpath("/proc/self/exe", build_root), "/proc/self/exe");
    *strrchr(build_root, '/') = '\0';

    const char *temporary = getenv("TMPDIR");
    (void)snprintf(scratch_root, PATH_MAX, "%s/imgpipe-XXXXXX", temporary ? temporary : "/tmp");
    require(mkdtemp(scratch_root), scratch_root);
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

static bool has_gpu(void)
{
    Executor *executor = NULL;
    const imgpipe_status status = executor_open((Device){DEVICE_CUDA, 0}, 1, &executor);
    if (status && gpu_only)
        (void)fprintf(stderr, "The GPU tests can't run: %s\n", imgpipe_error());
    return !status;
}

static bool has_blas(void)
{
    return dlopen("libopenblas.so.0", RTLD_LAZY);
}

static bool has_pdf_tools(void)
{
    execlp("sh", "sh", "-c", "(command -v qpdf && command -v pdftoppm) >/dev/null", NULL);
    return false;
}

/* A process that has used CUDA can't fork and use it again, and OpenBLAS starts threads. */
static bool ask_in_child(bool (*question)(void))
{
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0)
        _exit(!question());
    int status = 0;
    require(waitpid(child, &status, 0) == child, "waitpid");
    return status == 0;
}

static bool find_shared(void)
{
    const char *shared = getenv("SHARED");
    return realpath(shared ? shared : "../shared", shared_root);
}

static unsigned needs_met(void)
{
    const unsigned gpu = SIMULATED ? NEED_GPU : ask_in_child(has_gpu) ? ANY_GPU : NEED_NO_GPU;
    return gpu | PROMPT_SIGNALS | (isa_best() >= ISA_AVX2 ? NEED_AVX2 : 0) |
           (isa_best() >= ISA_AVX512 ? NEED_AVX512 : 0) | (find_shared() ? NEED_SHARED : 0) |
           (ask_in_child(has_blas) ? NEED_BLAS : 0) |
           (ask_in_child(has_pdf_tools) ? NEED_PDF_TOOLS : 0);
}

static bool is_picked(const Case *c, char **prefixes)
{
    if (gpu_only && !(c->needs & (ANY_GPU | (light || SIMULATED ? 0 : NEED_AVX512))))
        return false;
    for (char **prefix = prefixes; *prefix; prefix++)
        if (strncmp(c->name, *prefix, strlen(*prefix)) == 0)
            return true;
    return !*prefixes;
}

static void add_case(const Test *test, Backend backend, char **prefixes)
{
    Case *c = &cases[case_count];
    *c = (Case){.test = test, .backend = backend, .needs = test->needs | BACKEND_NEEDS[backend]};
    const char *suite = strrchr(test->file, '/') + strlen("/test_");
    (void)snprintf(c->name, sizeof(c->name), "%.*s/%s%s%s", (int)strcspn(suite, "."), suite,
                   test->name, test->backends ? "/" : "",
                   test->backends ? backend_name(backend) : "");
    case_count += is_picked(c, prefixes);
}

static void *share(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mmap");
    return memory;
}

static bool is_on_real_gpu(const Case *c)
{
    return !SIMULATED && (c->needs & ANY_GPU);
}

/* A CUDA context is slow to start and can't be forked, so a worker's tests on a GPU come last. */
static int compare_cases(const void *left, const void *right)
{
    const Case *a = left, *b = right;
    const int order = is_on_real_gpu(a) - is_on_real_gpu(b);
    return order ? order : strcmp(a->name, b->name);
}

static void list_cases(char **prefixes)
{
    next_case = share(sizeof(*next_case));
    cases = share((test_count * BACKEND_COUNT + 1) * sizeof(*cases));
    case_count = 0;
    for (const Test *test = first_test; test; test = test->next)
        for (Backend backend = 0; backend < BACKEND_COUNT; backend++)
            if (test->backends ? test->backends >> backend & 1 : backend == 0)
                add_case(test, backend, prefixes);
    qsort(cases, case_count, sizeof(*cases), compare_cases);
}

static void run_current(int index)
{
    test_release(0); /* what a failed test left in a shared process */
    ck_assert_int_eq(chdir(source_root), 0);
    char *folder = test_printf("%s/XXXXXX", case_root);
    ck_assert_ptr_nonnull(mkdtemp(folder));
    scratch = folder;
    current->test->body(index, current->backend);
    test_release(0);
}

static double cpu_seconds(int who)
{
    struct rusage used;
    require(getrusage(who, &used) == 0, "getrusage");
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e-6;
}

static void run_case(Case *c)
{
    const double start = cpu_seconds(RUSAGE_SELF) + cpu_seconds(RUSAGE_CHILDREN);
    (void)snprintf(case_root, sizeof(case_root), "%s/XXXXXX", scratch_root);
    require(mkdtemp(case_root), case_root);
    current = c;
    c->check = (TTest){c->test->name, run_current, c->test->file, c->test->line};
    TCase *tcase = tcase_create(c->name);
    tcase_set_timeout(tcase, TIMEOUT_SECONDS);
    tcase_add_loop_test(tcase, &c->check, 0, c->test->count);
    Suite *suite = suite_create(c->name);
    suite_add_tcase(suite, tcase);

    SRunner *runner = srunner_create(suite);
    if (is_on_real_gpu(c))
        srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_SILENT);
    c->failures = srunner_ntests_failed(runner);
    c->seconds = cpu_seconds(RUSAGE_SELF) + cpu_seconds(RUSAGE_CHILDREN) - start;
    TestResult **results = srunner_results(runner);
    for (int i = 0; i < srunner_ntests_run(runner); i++)
        if (tr_rtype(results[i]) != CK_PASS)
            printf("FAIL %s [%d]\n     %s:%d: %s\n", c->name, i, tr_lfile(results[i]),
                   tr_lno(results[i]), tr_msg(results[i]));
    if (!c->failures)
        printf("ok   %6.2f s  %s%s\n", c->seconds, c->name,
               SIMULATED && (c->needs & ANY_GPU) ? " (simulated)" : "");
    free(results);
    srunner_free(runner);
    /* Files that have not reached the disk yet are far quicker to remove. */
    remove_folder(case_root);
}

static void start_worker(unsigned met)
{
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child)
        return;
    for (size_t i; (i = (*next_case)++) < case_count;) {
        Case *c = &cases[i];
        const unsigned lacking = c->needs & ~met;
        c->worker = getpid();
        if (lacking)
            printf("skip %s: %s\n", c->name, LACKS[__builtin_ctz(lacking)]);
        else
            run_case(c);
        c->worker = 0;
        if (c->failures && is_on_real_gpu(c))
            break; /* a kernel's fault would fail all later calls in this context */
    }
    exit(0);
}

/* Returns false if a worker ended badly. One that dies in a case fails that. */
static bool run_cases(int jobs, unsigned met)
{
    for (int i = 0; i < jobs; i++)
        start_worker(met);
    bool is_clean = true;
    int status;
    for (pid_t worker; (worker = wait(&status)) > 0; is_clean &= status == 0) {
        for (Case *c = cases; c < cases + case_count; c++) {
            if (c->worker != worker)
                continue;
            printf("FAIL %s\n     its process ended with wait status %d\n", c->name, status);
            c->failures = c->test->count;
            c->worker = 0;
        }
        if (*next_case < case_count)
            start_worker(met);
    }
    return is_clean;
}

/* Returns how many runs failed. */
static int summarise(unsigned met)
{
    int passed = 0, failed = 0, skipped = 0;
    double seconds = 0;
    for (const Case *c = cases; c < cases + case_count; c++) {
        if (c->failures)
            printf("failed: %s\n", c->name);
        *(c->needs & ~met ? &skipped : &passed) += c->test->count - c->failures;
        failed += c->failures;
        seconds += c->seconds;
    }
    if (SIMULATED)
        puts("The GPU was simulated on the CPU: no test ran on a real one.");
    printf("%d passed, %d failed, %d skipped, in %.1f CPU seconds\n", passed, failed, skipped,
           seconds);
    return failed;
}

int main(int argc, char **argv)
{
    (void)argc;
    int jobs = imin(usable_cores(), MAX_JOBS);
    for (argv++; *argv && **argv == '-'; argv++) {
        if (strcmp(*argv, "--gpu") == 0) {
            gpu_only = true;
        } else if (strcmp(*argv, "--light") == 0) {
            light = true;
        } else if (strcmp(*argv, "--full") == 0) {
            full = true;
        } else if ((*argv)[1] != 'j' || (jobs = (int)strtol(*argv + 2, NULL, 10)) < 1) {
            (void)fputs("usage: imgpipe-tests [--gpu] [--light|--full] [-jN] [PREFIX...]\n",
                        stderr);
            return 2;
        }
    }
    require(setvbuf(stdout, NULL, _IOLBF, 0) == 0, "setvbuf");

    const unsigned met = needs_met();
    if (gpu_only && !(met & NEED_GPU))
        return 1;
    find_folders();
    list_cases(argv);
    const bool is_clean = run_cases(jobs, met);
    remove_folder(scratch_root);
    return summarise(met) || !is_clean || !case_count;
}

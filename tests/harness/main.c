/*
 * The test program: picks among the registered tests, has them run, and counts.
 *
 *     imgpipe-tests [--gpu] [--light|--full] [--list] [-jN] [PREFIX...]
 *
 * A prefix picks by SUITE/TEST/BACKEND. --gpu picks the tests that need special hardware, and
 * fails without a GPU. --light gives smaller cases, for sanitizers, and --full gives
 * the simulator the cases of a real GPU. --list prints the cases for sanitize_gpu and runs none. N
 * processes share the cases, by default one for each core. A case's time is in CPU seconds, which
 * its neighbours don't change.
 */
#include <string.h>

#include "src/base/cores.h"
#include "tests/harness/runner.h"

/* By default. Each worker has a CUDA context of its own, of half a gigabyte. */
enum { MAX_JOBS = 12 };

static const unsigned BACKEND_NEEDS[BACKEND_COUNT] = {
    [BACKEND_AVX2] = NEED_AVX2, [BACKEND_AVX512] = NEED_AVX512, [BACKEND_CUDA] = NEED_GPU};

static Test *first_test, **last_test = &first_test;
static size_t test_count;
static Case *cases;
static size_t case_count;

static bool gpu_only, light, full, lists;

void test_register(Test *test)
{
    test->count = imax(test->count, 1);
    *last_test = test;
    last_test = &test->next;
    test_count++;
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

static void add_case(const Test *test, Backend backend, unsigned met, char **prefixes)
{
    Case *c = &cases[case_count];
    *c = (Case){.test = test, .backend = backend, .needs = test->needs | BACKEND_NEEDS[backend]};
    c->lacking = c->needs & ~met;
    c->is_light = light || (SIMULATED && !full && (c->needs & ANY_GPU));
    const char *suite = strrchr(test->file, '/') + strlen("/test_");
    (void)snprintf(c->name, sizeof(c->name), "%.*s/%s%s%s", (int)strcspn(suite, "."), suite,
                   test->name, test->backends ? "/" : "",
                   test->backends ? backend_name(backend) : "");
    case_count += is_picked(c, prefixes);
}

/* A CUDA context is slow to start and can't be forked, so a worker's tests on a GPU come last. */
static int compare_cases(const void *left, const void *right)
{
    const Case *a = left, *b = right;
    const int order = is_on_real_gpu(a) - is_on_real_gpu(b);
    return order ? order : strcmp(a->name, b->name);
}

static void list_cases(unsigned met, char **prefixes)
{
    cases = shared_memory((test_count * BACKEND_COUNT + 1) * sizeof(*cases));
    case_count = 0;
    for (const Test *test = first_test; test; test = test->next)
        for (Backend backend = 0; backend < BACKEND_COUNT; backend++)
            if (test->backends ? test->backends >> backend & 1 : backend == 0)
                add_case(test, backend, met, prefixes);
    qsort(cases, case_count, sizeof(*cases), compare_cases);
}

/* Returns how many runs failed. */
static int summarise(void)
{
    int passed = 0, failed = 0, skipped = 0;
    double seconds = 0;
    for (const Case *c = cases; c < cases + case_count; c++) {
        if (c->failures)
            printf("failed: %s\n", c->name);
        *(c->lacking ? &skipped : &passed) += c->test->count - c->failures;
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
        } else if (strcmp(*argv, "--list") == 0) {
            lists = true;
        } else if ((*argv)[1] != 'j' || (jobs = (int)strtol(*argv + 2, NULL, 10)) < 1) {
            (void)fputs(
                "usage: imgpipe-tests [--gpu] [--light|--full] [--list] [-jN] [PREFIX...]\n",
                stderr);
            return 2;
        }
    }
    require(setvbuf(stdout, NULL, _IOLBF, 0) == 0, "setvbuf");

    const unsigned met = needs_met(gpu_only);
    if (gpu_only && !(met & NEED_GPU))
        return 1;
    list_cases(met, argv);
    if (lists) {
        for (const Case *c = cases; c < cases + case_count; c++)
            printf("%s %s\n", c->test->alone ? "alone" : "shared", c->name);
        return !case_count;
    }
    open_run_folder();
    const bool is_clean = run_cases(cases, case_count, jobs);
    close_run_folder();
    return summarise() || !is_clean || !case_count;
}

/* Runs the cases under Check, in worker processes that each take the next one. */
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/harness/runner.h"

enum { TIMEOUT_SECONDS = 300 };

static Case *current;

bool test_is_light(void)
{
    return current->is_light;
}

bool test_may_start_command(void)
{
    return current->test->alone || !(current->needs & ANY_GPU);
}

void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mmap");
    return memory;
}

static double cpu_seconds_of(int who)
{
    struct rusage used;
    require(getrusage(who, &used) == 0, "getrusage");
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e-6;
}

static double cpu_seconds(void)
{
    return cpu_seconds_of(RUSAGE_SELF) + cpu_seconds_of(RUSAGE_CHILDREN);
}

/* Runs the row in hand, and those after it that may share its process. */
static void run_rows(int unused)
{
    (void)unused;
    const Test *test = current->test;
    test_release(0); /* what a failed test left in a shared process */
    for (;; current->row++) {
        open_row_folder();
        test->body(current->row, current->backend);
        test_release(0);
        if (test->isolated || current->row + 1 == test->count)
            return;
    }
}

/* Leaves c->row at the last row that ran. */
static void run_under_check(Case *c)
{
    const TTest rows = {c->test->name, run_rows, c->test->file, c->test->line};
    TCase *tcase = tcase_create(c->name);
    tcase_set_timeout(tcase, TIMEOUT_SECONDS);
    tcase_add_test(tcase, &rows);
    Suite *suite = suite_create(c->name);
    suite_add_tcase(suite, tcase);

    SRunner *runner = srunner_create(suite);
    if (is_on_real_gpu(c))
        srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_SILENT);
    TestResult **results = srunner_results(runner);
    if (tr_rtype(results[0]) != CK_PASS) {
        printf("FAIL %s [%d]\n     %s:%d: %s\n", c->name, c->row, tr_lfile(results[0]),
               tr_lno(results[0]), tr_msg(results[0]));
        c->failures++;
    }
    free(results);
    srunner_free(runner);
}

static void run_case(Case *c)
{
    const double start = cpu_seconds();
    open_case_folder();
    current = c;
    for (c->row = 0; c->row < c->test->count; c->row++)
        run_under_check(c);
    c->seconds = cpu_seconds() - start;
    if (!c->failures)
        printf("ok   %6.2f s  %s%s\n", c->seconds, c->name,
               SIMULATED && (c->needs & ANY_GPU) ? " (simulated)" : "");
    close_case_folder();
}

static void start_worker(Case *cases, size_t count, atomic_size_t *next)
{
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child)
        return;
    for (size_t i; (i = (*next)++) < count;) {
        Case *c = &cases[i];
        c->worker = getpid();
        if (c->lacking)
            printf("skip %s: %s\n", c->name, skip_reason(c->lacking));
        else
            run_case(c);
        c->worker = 0;
        if (c->failures && is_on_real_gpu(c))
            break; /* a kernel's fault would fail all later calls in this context */
    }
    exit(0);
}

/* A worker that dies in a case fails that. */
bool run_cases(Case *cases, size_t count, int jobs)
{
    atomic_size_t *next = shared_memory(sizeof(*next));
    for (int i = 0; i < jobs; i++)
        start_worker(cases, count, next);
    bool is_clean = true;
    int status;
    for (pid_t worker; (worker = wait(&status)) > 0; is_clean &= status == 0) {
        for (Case *c = cases; c < cases + count; c++) {
            if (c->worker != worker)
                continue;
            printf("FAIL %s\n     its process ended with wait status %d\n", c->name, status);
            c->failures = c->test->count;
            c->worker = 0;
        }
        if (*next < count)
            start_worker(cases, count, next);
    }
    return is_clean;
}

/*
 * Holds executors to the reference on many random chains, in several processes.
 *
 *     imgpipe-chains cpu|gpu CHAINS SEED JOBS SECONDS
 *
 * Each chain follows from a seed of its own, from SEED on. JOBS may be 0, for all cores, and
 * SECONDS too, for no limit. It runs in the repository's root.
 */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "kernels/cpu/isa.h"
#include "src/base/cores.h"
#include "tests/harness/runner.h"
#include "tests/ops/random_batch.h"
#include "tests/ops/random_chain.h"

enum { MOST_FAILURES = 20, SECONDS_FOR_A_CHAIN = 120, EXIT_REPORTED = 3 };

typedef struct Tally {
    atomic_ulong compared, varied, refused, failed;
} Tally;

/* What a process is doing, for its parent to report if it dies. */
typedef struct Job {
    pid_t process;
    uint64_t seed;
    Backend backend;
    char chain[2000];
} Job;

/* Shared by all processes. */
static struct {
    atomic_ulong taken, failures;
    Tally tallies[BACKEND_COUNT];
    Job jobs[];
} * progress;

static Job *own;
static Backend first_backend, last_backend;
static uint64_t chain_count, first_seed, seconds;
static time_t start;

static bool take_seed(uint64_t *seed)
{
    if (progress->failures >= MOST_FAILURES || (seconds && time(NULL) - start >= (time_t)seconds))
        return false;
    const uint64_t index = progress->taken++;
    *seed = first_seed + index;
    return index < chain_count;
}

/* The reference takes most of the time, so most chains get little work, and a few get much. */
static double draw_cost(Rng *rng)
{
    return one_in(rng, 100) ? 4e6 : one_in(rng, 10) ? 5e5 : 4e4;
}

static void check_chain(Executor *executors[][2])
{
    Rng rng = {own->seed};
    own->backend = BACKEND_REFERENCE;
    *own->chain = '\0';
    RandomBatch *batch = random_batch_draw(&rng, draw_cost(&rng));
    (void)snprintf(own->chain, sizeof(own->chain), "%s", batch->chains.texts[0]);
    random_batch_run_reference(batch);
    const bool has_threads = one_in(&rng, 4);
    for (own->backend = first_backend; own->backend <= last_backend; own->backend++) {
        random_batch_check(batch, executors[own->backend][has_threads]);
        Tally *tally = &progress->tallies[own->backend];
        ++*(batch->refusal ? &tally->refused : &tally->compared);
        tally->varied += batch->is_varied;
    }
    own->backend = last_backend;
}

START_TEST(check_chains)
{
    Executor *executors[BACKEND_COUNT][2];
    for (Backend backend = first_backend; backend <= last_backend; backend++) {
        executors[backend][0] = backend_open(backend, 1);
        executors[backend][1] = backend_open(backend, 3);
    }
    const size_t mark = test_mark();
    while (take_seed(&own->seed)) {
        alarm(SECONDS_FOR_A_CHAIN);
        check_chain(executors);
        test_release(mark);
    }
    test_release(0);
}
END_TEST

static void report_failure(const Job *job, const char *why)
{
    printf("FAIL %s, CHAINS=1 SEED=%" PRIu64 "\n     %s\n     %s\n", backend_name(job->backend),
           job->seed, job->chain, why);
    progress->tallies[job->backend].failed++;
    progress->failures++;
}

/* A process ends at its first failure, since a kernel's fault would fail all later calls. */
static void start_job(Job *job)
{
    *job = (Job){.seed = first_seed, .backend = first_backend};
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child) {
        job->process = child;
        return;
    }
    own = job;
    TCase *tcase = tcase_create("chains");
    tcase_add_test(tcase, check_chains);
    Suite *suite = suite_create("chains");
    suite_add_tcase(suite, tcase);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_SILENT);
    if (srunner_ntests_failed(runner)) {
        report_failure(job, tr_msg(*srunner_failures(runner)));
        _exit(EXIT_REPORTED);
    }
    srunner_free(runner);
    exit(0);
}

static void run_jobs(size_t count)
{
    for (size_t i = 0; i < count; i++)
        start_job(&progress->jobs[i]);
    int status;
    for (pid_t process; (process = wait(&status)) > 0;) {
        Job *job = progress->jobs;
        while (job->process != process)
            job++;
        job->process = 0;
        if (status && WEXITSTATUS(status) != EXIT_REPORTED)
            report_failure(job, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
        if (status && progress->failures < MOST_FAILURES)
            start_job(job);
    }
}

static bool read_number(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end;
}

int main(int argc, char **argv)
{
    uint64_t jobs;
    if (argc != 6 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "gpu") != 0) ||
        !read_number(argv[2], &chain_count) || !read_number(argv[3], &first_seed) ||
        !read_number(argv[4], &jobs) || !read_number(argv[5], &seconds)) {
        (void)fputs("usage: imgpipe-chains cpu|gpu CHAINS SEED JOBS SECONDS\n", stderr);
        return 2;
    }
    require(setvbuf(stdout, NULL, _IOLBF, 0) == 0, "setvbuf");
    const bool on_gpu = strcmp(argv[1], "gpu") == 0;
    if (on_gpu && !(needs_met(true) & NEED_GPU)) {
        printf("cuda      skipped: %s\n", skip_reason(NEED_GPU));
        return 0;
    }
    first_backend = on_gpu ? BACKEND_CUDA : BACKEND_PORTABLE;
    last_backend = on_gpu ? BACKEND_CUDA : (Backend)(BACKEND_PORTABLE + (int)isa_best());
    jobs = size_min(jobs ? jobs : (size_t)usable_cores(), chain_count);
    progress = mmap(NULL, sizeof(*progress) + jobs * sizeof(Job), PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(progress != MAP_FAILED, "mmap");

    start = time(NULL);
    run_jobs(jobs);
    for (Backend backend = first_backend; backend <= last_backend; backend++) {
        const Tally *tally = &progress->tallies[backend];
        printf("%-9s %lu compared (%lu with more than one colour), %lu refused alike, %lu failed\n",
               backend_name(backend), tally->compared, tally->varied, tally->refused,
               tally->failed);
    }
    for (Backend backend = last_backend + 1; backend < BACKEND_CUDA; backend++)
        printf("%-9s skipped: this processor or build lacks it\n", backend_name(backend));
    if (on_gpu && SIMULATED)
        puts("The GPU was simulated on the CPU.");
    printf("From seed %" PRIu64 ", in %" PRIu64 " processes and %ld s: %lu failures\n", first_seed,
           jobs, (long)(time(NULL) - start), progress->failures);
    return progress->failures > 0;
}

#include "src/cli/signals.h"

#include <signal.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#include "src/cli/messages.h"

/* How long the files in hand have to finish. A codec can't be stopped in the middle of one. */
enum { GRACE_NANOSECONDS = 500000000 };

static imgpipe_context *_Atomic running;
static timer_t grace;

static void give_up(int signal)
{
    (void)signal;
    static const char line[] = "imgpipe: interrupted\n";
    const ssize_t written = write(STDERR_FILENO, line, sizeof(line) - 1);
    (void)written;
    _exit(EXIT_INTERRUPTED);
}

static void interrupt(int signal)
{
    imgpipe_interrupt(running);
    if (timer_settime(grace, 0, &(struct itimerspec){.it_value.tv_nsec = GRACE_NANOSECONDS}, NULL))
        give_up(signal);
}

void signals_interrupt(imgpipe_context *context)
{
    running = context;
    if (!context)
        return;
    const bool has_timer = !timer_create(CLOCK_MONOTONIC, NULL, &grace);
    const struct sigaction action = {.sa_handler = has_timer ? interrupt : give_up,
                                     .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL);
    /* A limit on file sizes should fail a file, not end the run. */
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

#include "src/api/context.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/error.h"
#include "src/engine/device.h"
#include "src/engine/events.h"

const char *imgpipe_version(void)
{
    return IMGPIPE_VERSION;
}

void imgpipe_free(void *memory)
{
    free(memory);
}

imgpipe_status imgpipe_context_new(imgpipe_context **context)
{
    if (!context)
        return fail_null();
    *context = calloc(1, sizeof(**context));
    if (!*context)
        return fail_memory();
    (*context)->options = options_default();
    return IMGPIPE_OK;
}

static void loan_close(Loan *loan)
{
    if (loan && loan->process == getpid())
        executor_close(loan->executor);
    free(loan);
}

void context_close_idle(imgpipe_context *context)
{
    for (int i = 0; i < MAX_IDLE_LOANS; i++)
        if (atomic_load(&context->idle[i]))
            loan_close(atomic_exchange(&context->idle[i], NULL));
}

void imgpipe_context_free(imgpipe_context *context)
{
    if (!context)
        return;
    context_close_idle(context);
    plugins_free(&context->plugins);
    variants_clear(&context->variants);
    free(context);
}

imgpipe_status imgpipe_listen(imgpipe_context *context, imgpipe_listener *listener, void *user)
{
    if (!context)
        return fail_null();
    context->listener = listener;
    context->user = user;
    return IMGPIPE_OK;
}

void context_warn(const imgpipe_context *context, const char *input, double index,
                  const Warnings *warnings)
{
    if (!context)
        return;
    Events events = {context->listener, context->user, .lock = PTHREAD_MUTEX_INITIALIZER};
    Warnings line;
    const Field fields[] = {
        {"text", .text = line.text}, {"input", .text = input}, {"index", .number = &index}, {0}};
    for (size_t cursor = 0; warnings_next(warnings, &cursor, &line);)
        events_tell(&events, "warning", fields);
}

void imgpipe_interrupt(imgpipe_context *context)
{
    if (context)
        atomic_store(&context->interrupted, true);
}

Options context_options(const imgpipe_context *context)
{
    return context ? context->options : options_default();
}

static Loan *take_idle(imgpipe_context *context, Device device, pid_t process)
{
    for (int i = 0; i < MAX_IDLE_LOANS; i++) {
        Loan *loan =
            atomic_load(&context->idle[i]) ? atomic_exchange(&context->idle[i], NULL) : NULL;
        if (loan && loan->process != process)
            loan_close(loan);
        else if (loan && device_equal(loan->device, device))
            return loan;
        else
            context_give_back(context, loan);
    }
    return NULL;
}

imgpipe_status context_borrow(imgpipe_context *context, Device device, Loan **loan)
{
    *loan = NULL;
    TRY(device_for_memory(&device, IMGPIPE_HOST));
    const pid_t process = getpid();
    if (context && (*loan = take_idle(context, device, process)))
        return IMGPIPE_OK;
    Loan *opened = malloc(sizeof(*opened));
    if (!opened)
        return fail_memory();
    *opened = (Loan){.device = device, .process = process};
    const imgpipe_status status =
        executor_open(device, context_options(context).jobs, &opened->executor);
    if (status)
        free(opened);
    else
        *loan = opened;
    return status;
}

void context_give_back(imgpipe_context *context, Loan *loan)
{
    for (int i = 0; context && loan && i < MAX_IDLE_LOANS; i++)
        if (atomic_compare_exchange_strong(&context->idle[i], &(Loan *){NULL}, loan))
            return;
    loan_close(loan);
}

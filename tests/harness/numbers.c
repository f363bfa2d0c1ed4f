#include "tests/harness/numbers.h"

#include "src/api/context.h"
#include "src/cpu/threads.h"

imgpipe_context *context_on(Backend backend, int threads)
{
    imgpipe_context *context = context_with("jobs", test_printf("%d", threads));
    if (backend == BACKEND_REFERENCE || backend == BACKEND_CUDA) {
        ASSERT_OK(imgpipe_set(context, "device", backend == BACKEND_CUDA ? "cuda" : "reference"));
    } else {
        Loan *loan;
        ASSERT_OK(context_borrow(context, context->options.device, &loan));
        cpu_threads(loan->executor)->isa = (Isa)(backend - BACKEND_PORTABLE);
        context_give_back(context, loan);
    }
    return context;
}

Placement any_placement(Backend backend, imgpipe_format format, Rng *rng)
{
    const size_t size = format_item_size(format) / (size_t)format_channels(format);
    Placement placement = {.memory = backend == BACKEND_CUDA && rng_int(rng, 0, 2) ? IMGPIPE_CUDA
                                                                                   : IMGPIPE_HOST};
    if (rng_int(rng, 0, 2)) {
        placement.before = size * (size_t)rng_int(rng, 0, 16);
        placement.between = size * (size_t)rng_int(rng, 0, 4);
        placement.bottom_up = !rng_int(rng, 0, 2);
    }
    return placement;
}

#include "src/numbers/components.h"

#include <stdlib.h>

#include "kernels/components.h"
#include "kernels/cpu/pass.h"
#include "src/base/error.h"
#include "src/cpu/threads.h"
#include "src/ops/plain.h"

/* Smaller shares would not pay for waking a thread. */
enum { SHARE_PIXELS = 1 << 18 };

imgpipe_status components_check(const imgpipe_view *mask, int connectivity,
                                const imgpipe_view *labels)
{
    if (connectivity != 4 && connectivity != 8)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the connectivity must be 4 or 8, not %d",
                    connectivity);
    imgpipe_status status = view_check(mask);
    if (status)
        return fail(status, "the mask: %s", imgpipe_error());
    if (mask->shape.format != IMGPIPE_GRAY8)
        return fail(IMGPIPE_ERROR_ARGUMENT, "a mask is 8-bit gray, not %s",
                    format_name(mask->shape.format));
    if (!labels)
        return IMGPIPE_OK;
    if ((status = view_check_any(labels)))
        return fail(status, "the labels: %s", imgpipe_error());
    if (!shape_equal(labels->shape, shape_as(mask->shape, IMGPIPE_INT32)))
        return fail(IMGPIPE_ERROR_ARGUMENT, "the labels must be %dx%d INT32, not %dx%d %s",
                    mask->shape.width, mask->shape.height, labels->shape.width,
                    labels->shape.height, format_name(labels->shape.format));
    return IMGPIPE_OK;
}

static imgpipe_status label_plainly(const Labelling *task)
{
    const imgpipe_shape shape = task->mask.shape;
    uint32_t *labels;
    size_t count;
    imgpipe_status status = plain_labels(task->sieve, &task->mask, &labels, &count);
    if (!status)
        status = buffer_reset(task->moments, count * sizeof(Moments));
    if (!status)
        memset(task->moments->data, 0, task->moments->size = count * sizeof(Moments));
    for (int y = 0; !status && y < shape.height; y++) {
        const uint32_t *row = labels + (size_t)y * shape.width;
        for (int x = 0; x < shape.width; x++) {
            Moments *moments = (Moments *)task->moments->data + row[x];
            moments->area++;
            moments->x += (unsigned)x;
            moments->y += (unsigned)y;
            bounds_add(&moments->bounds, shape, x, y);
        }
        if (task->labels.data)
            memcpy(view_row(&task->labels, y), row, (size_t)shape.width * sizeof(*row));
    }
    free(labels);
    return status;
}

typedef struct Phase {
    void (*run)(const Pass *pass, Share share);
    const Pass *pass;
    const CpuThreads *threads;
    int shares;
} Phase;

static void share_task(void *shared, size_t index, int worker)
{
    const Phase *phase = shared;
    phase->run(phase->pass,
               (Share){(int)index, phase->shares, threads_scratch(phase->threads, (size_t)worker)});
}

static imgpipe_status label_on_cpu(Executor *executor, const Labelling *task)
{
    CpuThreads *threads = cpu_threads(executor);
    const imgpipe_shape shape = task->mask.shape;
    const CpuKernel *code = isa_row_kernels(threads->isa)->kernels[KERNEL_LABELS];
    Pass pass = {.kernel = &(Kernel){KERNEL_LABELS, .sieve = task->sieve},
                 .from = task->mask,
                 .to = task->labels};
    TRY(executor->carry(executor, 0, components_in(NULL, task->sieve, shape).size,
                        &pass.shared_scratch));
    TRY(threads_reserve_scratch(threads, (size_t)threads->count, code->scratch_size(&pass)));
    const size_t shares =
        size_min(ceil_div(shape_pixels(shape), SHARE_PIXELS), (size_t)threads->count);
    for (int i = 0; i < MAX_PHASES; i++)
        pool_for(threads->pool, shares, share_task,
                 &(Phase){code->phases[i], &pass, threads, (int)shares});
    const Components all = components_in(pass.shared_scratch, task->sieve, shape);
    return buffer_append(task->moments, all.moments,
                         ((size_t)all.roots_before[all.count] + 1) * sizeof(Moments));
}

static void give_background_the_rest(Moments *moments, size_t count, imgpipe_shape shape)
{
    const size_t pixels = shape_pixels(shape);
    moments->area = pixels;
    moments->x = pixels * ((size_t)shape.width - 1) / 2;
    moments->y = pixels * ((size_t)shape.height - 1) / 2;
    for (size_t i = 1; i < count; i++) {
        moments->area -= moments[i].area;
        moments->x -= moments[i].x;
        moments->y -= moments[i].y;
    }
}

static imgpipe_component component_of(const Moments *moments, imgpipe_shape shape)
{
    if (!moments->area)
        return (imgpipe_component){.x = NAN, .y = NAN};
    const Bounds box = moments->bounds;
    const int left = shape.width - box.from_right, top = shape.height - box.from_bottom;
    const double area = (double)moments->area;
    return (imgpipe_component){left,
                               top,
                               box.from_left - left,
                               box.from_top - top,
                               (int64_t)moments->area,
                               (double)moments->x / area,
                               (double)moments->y / area};
}

static imgpipe_status describe(const Labelling *task, imgpipe_component **components, size_t *count)
{
    Moments *moments = (Moments *)task->moments->data;
    const size_t found = task->moments->size / sizeof(Moments);
    if (!(*components = calloc(found, sizeof(**components))))
        return fail_memory();
    give_background_the_rest(moments, found, task->mask.shape);
    for (size_t i = 0; i < found; i++)
        (*components)[i] = component_of(&moments[i], task->mask.shape);
    *count = found;
    return IMGPIPE_OK;
}

imgpipe_status components_find(Executor *executor, const imgpipe_view *mask, int connectivity,
                               const imgpipe_view *labels, imgpipe_component **components,
                               size_t *count, void *stream)
{
    Buffer moments = {0};
    const Labelling task = {{SIEVE_LABELS, connectivity, .darkest_light = 1, .ink_is_light = true},
                            *mask,
                            labels ? *labels : (imgpipe_view){0},
                            &moments};
    imgpipe_status status = executor->label ? executor->label(executor, &task, stream)
                            : executor->run ? label_on_cpu(executor, &task)
                                            : label_plainly(&task);
    if (!status)
        status = describe(&task, components, count);
    buffer_free(&moments);
    return status;
}

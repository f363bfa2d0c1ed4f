#include "src/plan/binding.h"

enum { SCRATCH_ALIGNMENT = 256 };

void binding_select_phase(Binding *binding, int phase)
{
    const Stage *stage = binding->plan->stages, *const end = stage + binding->plan->count;
    while (stage->phase < phase)
        stage++;
    binding->first = stage;
    while (stage < end && stage->phase == phase)
        stage++;
    binding->end = stage;
}

imgpipe_shape binding_shape(const Binding *binding, int image)
{
    const PlanImage *planned = &binding->plan->images[image];
    return shape_as(binding->nodes[planned->sized_as].shape, planned->format);
}

static size_t kernel_scratch_size(const Binding *binding, const Stage *stage, imgpipe_memory memory)
{
    const Kernel *kernel = &stage->kernel;
    const imgpipe_shape from = shape_as(binding_shape(binding, stage->from), stage->map.out);
    const imgpipe_shape to = binding_shape(binding, stage->to);
    const bool on_gpu = memory == IMGPIPE_CUDA;
    switch (kernel->kind) {
    case KERNEL_STENCIL: /* a GPU keeps the sums along the rows */
        return on_gpu && stencil_gpu_way(&kernel->stencil, from.format) == WAY_TWO_PASSES
                   ? shape_pixels(from) * format_colours(from.format) *
                         (kernel->stencil.is_rectangle ? format_sample_size(from.format) : 4)
                   : 0;
    case KERNEL_CANNY: /* a GPU keeps a class in aligned rows, and a link, for each pixel */
        return on_gpu
                   ? round_up((size_t)from.width, 16) * from.height + (shape_pixels(from) + 1) * 4
                   : canny_cells_per_row(from.width) * ((size_t)from.height + 3) * CANNY_CELL_SIZE;
    case KERNEL_CLAHE: { /* a table for each tile, and on a GPU its counts too */
        const Tiling tiling = clahe_tiling(kernel->clahe, from);
        return (size_t)kernel->clahe.tiles * kernel->clahe.tiles * clahe_table_length(tiling) *
               (on_gpu ? 4 + 2 : format_sample_size(from.format));
    }
    case KERNEL_RESIZE:
        return on_gpu ? ((size_t)to.width + to.height) * sizeof(Taps) : 0;
    default:
        return 0;
    }
}

static size_t slot_size(const Binding *binding, int slot)
{
    size_t size = 0;
    for (const Stage *stage = binding->first; stage < binding->end; stage++)
        if (binding->plan->images[stage->to].slot == slot)
            size = size_max(size, shape_size(binding_shape(binding, stage->to)));
    return round_up(size, SCRATCH_ALIGNMENT);
}

size_t binding_scratch_size(const Binding *binding, imgpipe_memory memory)
{
    size_t size = 0;
    for (const Stage *stage = binding->first; stage < binding->end; stage++)
        size = size_max(size, kernel_scratch_size(binding, stage, memory));
    for (int slot = 0; slot < binding->plan->slot_count; slot++)
        if (binding->plan->slots[slot].kind == SLOT_SCRATCH)
            size += slot_size(binding, slot);
    return size;
}

uint8_t *binding_place_scratch(const Binding *binding, uint8_t *scratch, imgpipe_memory memory)
{
    for (int slot = 0; slot < binding->plan->slot_count; slot++)
        if (binding->plan->slots[slot].kind == SLOT_SCRATCH) {
            binding->placed[slot] = (imgpipe_view){.data = scratch, .memory = memory};
            scratch += slot_size(binding, slot);
        }
    return scratch;
}

imgpipe_view binding_view(const Binding *binding, int image)
{
    if (image == NO_IMAGE)
        return (imgpipe_view){0};
    const int slot = binding->plan->images[image].slot;
    const imgpipe_view *placed = &binding->placed[slot];
    return binding->plan->slots[slot].kind == SLOT_SCRATCH
               ? view_packed(placed->data, binding_shape(binding, image), placed->memory)
               : *placed;
}

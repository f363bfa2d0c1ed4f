#include "src/plan/binding.h"

#include "kernels/components.h"
#include "kernels/skew.h"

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

/* Mirrors the `from` stored pixels if asked to, and takes the `to` that begin at `start`. */
static void move_axis(PlacedAxis *placed, bool mirrors, int start, int from, int to)
{
    Axis *axis = &placed->axis;
    const int offset = (mirrors ? from - placed->offset - axis->count : placed->offset) -
                       move_start(start, from, to);
    const int before = imax(-offset, 0), after = imax(offset + axis->count - to, 0);
    placed->is_mirrored ^= mirrors;
    axis->count = imax(axis->count - before - after, 0);
    axis->start += !axis->count ? 0 : placed->is_mirrored ? after : before;
    placed->offset = axis->count ? offset + before : 0;
}

Resampling binding_resampling(const Binding *binding, const Stage *stage)
{
    if (stage->kernel.kind != KERNEL_RESAMPLE)
        return (Resampling){0};
    const Node *crop = stage->crop_node ? &binding->nodes[stage->crop_node] : NULL;
    const imgpipe_shape loaded = binding_shape(binding, stage->from),
                        from = crop ? crop->shape : loaded;
    imgpipe_shape to = binding->nodes[stage->node].shape;
    const Filter filter = stage->kernel.resample.filter;
    const bool is_16bit = format_is_16bit(loaded.format);
    Resampling made = {{.axis = {filter, is_16bit, from.width, to.width, .count = to.width}},
                       {.axis = {filter, is_16bit, from.height, to.height, .count = to.height}}};
    if (crop) {
        made.x.source_start = move_start(crop->numbers.move.x, loaded.width, from.width);
        made.y.source_start = move_start(crop->numbers.move.y, loaded.height, from.height);
    }
    for (int i = 0; i < stage->move_count; i++) {
        const Node *node = &binding->nodes[stage->move_nodes[i]];
        const Move move = node->numbers.move;
        move_axis(&made.x, orientation_goes_left(move.orientation), move.x, to.width,
                  node->shape.width);
        move_axis(&made.y, orientation_goes_up(move.orientation), move.y, to.height,
                  node->shape.height);
        to = node->shape;
    }
    return made;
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
    case KERNEL_SIEVE:
        return components_in(NULL, kernel->sieve, from).size;
    case KERNEL_SKEW:
        return skew_in(NULL, kernel->steepest, from).size;
    case KERNEL_ADJUST: /* the sum of its gray */
        return sizeof(uint64_t);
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
            size = size_max(size, shape_aligned_size(binding_shape(binding, stage->to)));
    return size;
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

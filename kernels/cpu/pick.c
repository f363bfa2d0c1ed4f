#include "kernels/cpu/pick.h"

#include <stdlib.h>

/* Until the picker is finished, an order holds the low bytes of offsets into the whole row. */
void PER_ISA(picker_add)(Picker *picker, size_t offset, const Pattern *pattern)
{
    Handful *last = &picker->handfuls[picker->count ? picker->count - 1 : 0];
    const size_t count = pattern->count, end = offset + pattern->span;
    if (!picker->count || last->count + count > SHUFFLE_SIZE ||
        size_max(picker->end, end) - size_min(last->from, offset) > SHUFFLE_SIZE) {
        last = &picker->handfuls[picker->count++];
        *last = (Handful){.from = offset, .to = (uint32_t)picker->to_size};
        picker->end = end;
    }
    uint8_t *order = last->order + last->count;
    last->from = size_min(last->from, offset);
    last->count += count;
    picker->end = size_max(picker->end, end);
    picker->to_size += count;
    for (size_t i = 0; i < count; i++)
        order[i] = (uint8_t)(offset + pattern->bytes[i]);
}

/* Whether this handful is the one before it, `step` bytes further on in the source. */
static bool repeats(const Handful *handful, size_t step)
{
    const Handful *before = handful - 1;
    return handful->from - before->from == step && handful->count == before->count &&
           !memcmp(handful->order, before->order, before->count);
}

/* The first handful is left out: a mirror's lies against the row's end, and so has its own order.
 */
static size_t count_even(const Picker *picker)
{
    const Handful *handfuls = picker->handfuls;
    size_t end = 2;
    while (end < picker->count && repeats(&handfuls[end], handfuls[2].from - handfuls[1].from))
        end++;
    return end;
}

void PER_ISA(picker_finish)(Picker *picker)
{
    const size_t latest = size_max(picker->from_size, SHUFFLE_SIZE) - SHUFFLE_SIZE;
    for (Handful *handful = picker->handfuls; handful < picker->handfuls + picker->count;
         handful++) {
        handful->from = size_min(handful->from, latest);
        for (size_t i = 0; i < SHUFFLE_SIZE; i++)
            handful->order[i] = (uint8_t)(handful->order[i] - handful->from) % SHUFFLE_SIZE;
    }
    picker->even_end = count_even(picker);
}

/* With a negative step, the first pixel is the source's last. */
void PER_ISA(picker_plan_evenly)(Picker *picker, int count, ptrdiff_t step, const Pattern *pattern)
{
    const size_t reach = (size_t)(count - 1) * (size_t)labs(step);
    picker_start(picker, reach + pattern->span);
    for (int i = 0; i < count; i++)
        PER_ISA(picker_add)(picker, (step < 0 ? reach : 0) + i * step, pattern);
    PER_ISA(picker_finish)(picker);
}

/* May write SHUFFLE_SIZE bytes. */
HOST_DEVICE void shuffle(uint8_t *restrict to, const uint8_t *restrict from, const Handful *handful)
{
    shuffle_copy(to, from, handful->order, handful->count);
}

enum { PER_LINE = CACHE_LINE / SHUFFLE_SIZE };

/* Handfuls that repeat need no table. Does whole lines of them, and returns the first that is left.
 */
static const Handful *pick_evenly(uint8_t *to, const uint8_t *source, const Handful *first,
                                  const Handful *end)
{
    const Handful each = *first;
    const ptrdiff_t step = (ptrdiff_t)(first[1].from - each.from);
    ptrdiff_t from = (ptrdiff_t)each.from;
    for (to += each.to; end - first >= PER_LINE; first += PER_LINE) {
        prefetch(to);
#pragma GCC unroll 4
        for (int i = 0; i < PER_LINE; i++, to += each.count, from += step)
            shuffle(to, source + from, &each);
    }
    return first;
}

void PER_ISA(pick)(const Picker *picker, void *to, const void *from)
{
    uint8_t short_row[SHUFFLE_SIZE] = {0}, tail[2 * SHUFFLE_SIZE];
    const uint8_t *source = from;
    if (picker->from_size < SHUFFLE_SIZE)
        source = memcpy(short_row, from, picker->from_size);

    /* The last handfuls would spill over the row's end, so they meet in `tail`. */
    const Handful *handful = picker->handfuls, *end = handful + picker->count, *spills = end - 1;
    while (spills > handful && spills[-1].to + SHUFFLE_SIZE > picker->to_size)
        spills--;
    const size_t even_end = size_min(picker->even_end, (size_t)(spills - handful));
    if (even_end > 2) {
        shuffle(to, source + handful->from, handful);
        handful = pick_evenly(to, source, handful + 1, handful + even_end);
    }
    while (spills - handful >= PER_LINE) {
        prefetch((uint8_t *)to + handful->to);
#pragma GCC unroll 4
        for (int i = 0; i < PER_LINE; i++, handful++)
            shuffle((uint8_t *)to + handful->to, source + handful->from, handful);
    }
    for (; handful < spills; handful++)
        shuffle((uint8_t *)to + handful->to, source + handful->from, handful);
    for (; handful < end; handful++)
        shuffle(tail + (handful->to - spills->to), source + handful->from, handful);
    memcpy((uint8_t *)to + spills->to, tail, picker->to_size - spills->to);
}

/* A scan goes to pixels a row of MCUs at a time, so that all between the two stays in the cache. */
#include "kernels/cpu/jpeg/idct.h"
#include "kernels/cpu/jpeg/paint.h"
#include "kernels/cpu/jpeg/symbols.h"
#include "kernels/jpeg/colour.h"

/* So many MCUs' coefficients are held at once. */
enum { STRIP_MCUS = 16 };

/* The samples of this row of MCUs and of the last, since chroma is blended across their border. */
typedef struct PlaneRing {
    uint8_t *samples;
    ptrdiff_t pitch;
    int mcu_width, mcu_height;
} PlaneRing;

typedef struct ScanDecoder {
    _Alignas(CACHE_LINE) int16_t strip[STRIP_MCUS * MAX_CYCLE * BLOCK_AREA];
    Idct idcts[MAX_PLANES];
    PlaneRing rings[MAX_PLANES];
    const ScanDecoding *job;
    Chroma chroma;
    int dcs[MAX_PLANES];
    uint32_t mcus_left; /* in the interval */
    SymbolReader symbols;
    _Alignas(CACHE_LINE) uint8_t samples[];
} ScanDecoder;

static size_t ring_pitch(const JpegFrame *frame, int plane)
{
    const size_t blocks =
        round_up(frame->mcus_across, BLOCKS_AT_ONCE) * frame->planes[plane].across;
    return round_up(blocks * BLOCK_SIDE + PAINT_EXCESS, CACHE_LINE) | CACHE_LINE;
}

static size_t ring_size(const JpegFrame *frame, int plane)
{
    return ring_pitch(frame, plane) * 2 * frame->planes[plane].down * BLOCK_SIDE;
}

static uint8_t *ring_row(const PlaneRing *ring, int y)
{
    return ring->samples + y % (2 * ring->mcu_height) * ring->pitch;
}

static size_t scratch_size(const JpegFrame *frame)
{
    size_t size = sizeof(ScanDecoder);
    for (int plane = 0; plane < frame->plane_count; plane++)
        size += ring_size(frame, plane);
    return size;
}

static bool start(ScanDecoder *self, const ScanDecoding *job)
{
    const JpegFrame *frame = job->frame;
    self->job = job;
    self->chroma = frame_chroma(frame, job->reduction);
    uint8_t *samples = self->samples;
    for (int i = 0; i < frame->plane_count; i++) {
        const JpegPlane *plane = &frame->planes[i];
        const int side = plane_block_side(frame, i, job->reduction);
        if (!PER_ISA(idct_start)(&self->idcts[i], plane, side))
            return false;
        self->rings[i] = (PlaneRing){samples, (ptrdiff_t)ring_pitch(frame, i),
                                     (int)plane->across * side, (int)plane->down * side};
        samples += ring_size(frame, i);
    }
    self->mcus_left = 0;
    memset(self->strip, 0, sizeof(*self->strip) * STRIP_MCUS * frame->mcu_blocks * BLOCK_AREA);
    PER_ISA(symbols_start)(&self->symbols, job);
    return true;
}

/* Turns differences into DCs. Returns false if one does not fit in a coefficient. */
static bool add_up_dcs(ScanDecoder *self, int16_t *blocks, size_t mcus)
{
    const JpegFrame *frame = self->job->frame;
    const size_t mcu_size = (size_t)frame->mcu_blocks * BLOCK_AREA;
    uint32_t reach = 0;
    for (int i = 0; i < frame->plane_count; i++) {
        const JpegPlane *plane = &frame->planes[i];
        const size_t size = (size_t)plane->across * plane->down * BLOCK_AREA;
        int16_t *first = blocks + (size_t)plane->first * BLOCK_AREA;
        int dc = self->dcs[i];
        for (size_t mcu = 0; mcu < mcus; mcu++, first += mcu_size)
            for (size_t at = 0; at < size; at += BLOCK_AREA) {
                dc += first[at];
                first[at] = (int16_t)dc;
                reach |= (uint32_t)(dc - INT16_MIN);
            }
        self->dcs[i] = dc;
    }
    return reach <= UINT16_MAX;
}

/* `first` counts from the start of the scan. */
static bool read_strip(ScanDecoder *self, uint32_t first, uint32_t count)
{
    const JpegFrame *frame = self->job->frame;
    for (uint32_t done = 0; done < count;) {
        if (!self->mcus_left) {
            self->mcus_left =
                scan_interval_end(self->job->layout, self->symbols.interval) / frame->mcu_blocks -
                first - done;
            memset(self->dcs, 0, sizeof(self->dcs));
        }
        const size_t mcus = size_min(count - done, self->mcus_left);
        int16_t *blocks = self->strip + (size_t)done * frame->mcu_blocks * BLOCK_AREA;
        done += mcus;
        self->mcus_left -= mcus;
        if (!PER_ISA(symbols_read_blocks)(&self->symbols, blocks, mcus * frame->mcu_blocks) ||
            !add_up_dcs(self, blocks, mcus) ||
            (!self->mcus_left && !PER_ISA(symbols_end_interval)(&self->symbols)))
            return false;
    }
    return true;
}

/* The strip's MCUs from `from` to `to`, where it begins with the MCU (x, y). */
static bool transform_strip(const ScanDecoder *self, int x, int y, int from, int to)
{
    const JpegFrame *frame = self->job->frame;
    bool is_sound = true;
    for (int i = 0; i < frame->plane_count; i++) {
        const JpegPlane *plane = &frame->planes[i];
        const PlaneRing *ring = &self->rings[i];
        const ptrdiff_t side = self->idcts[i].side;
        uint8_t *corner =
            ring_row(ring, y * ring->mcu_height) + (ptrdiff_t)(x + from) * ring->mcu_width;
        BlockRun run = {
            self->strip + ((size_t)from * frame->mcu_blocks + plane->first) * BLOCK_AREA,
            .from_step = (ptrdiff_t)(sizeof(int16_t) * frame->mcu_blocks * BLOCK_AREA),
            .to_step = ring->mcu_width, .pitch = ring->pitch, .count = (size_t)(to - from)};
        for (uint32_t row = 0; row < plane->down; row++)
            for (uint32_t column = 0; column < plane->across; column++, run.from += BLOCK_AREA) {
                run.to = corner + (row * ring->pitch + column) * side;
                is_sound &= PER_ISA(idct_run)(&self->idcts[i], &run);
            }
    }
    return is_sound;
}

static void paint(const ScanDecoder *self, int y)
{
    const ScanDecoding *job = self->job;
    const Chroma *chroma = &self->chroma;
    PaintRow row = {view_row(&job->to, y),           ring_row(&self->rings[0], y),
                    .left = job->region.x & ~1,      .right = job->region.x + job->region.width,
                    .chroma_width = chroma->width,   .is_half_wide = chroma->x_shift,
                    .is_half_high = chroma->y_shift, .is_odd = y % 2,
                    .repeats = chroma->repeats};
    if (job->frame->plane_count == 1) {
        memcpy(row.to + row.left, row.luma + row.left, (size_t)(row.right - row.left));
        return;
    }
    const int near = y >> chroma->y_shift;
    const int far = chroma->y_shift && !chroma->repeats ? near + y % 2 * 2 - 1 : near;
    for (int c = 0; c < 2; c++) {
        row.near[c] = ring_row(&self->rings[1 + c], near);
        row.far[c] = ring_row(&self->rings[1 + c], iclamp(far, 0, chroma->height - 1));
    }
    PER_ISA(paint_row)(&row);
}

static bool decode(const ScanDecoding *job, void *scratch)
{
    ScanDecoder *self = scratch;
    if (!start(self, job))
        return false;
    const JpegFrame *frame = job->frame;
    const Box box = job->region;
    const int across = (int)frame->mcus_across, down = (int)frame->mcus_down;
    /* The MCUs that the region needs, with the chroma beside it. */
    const int width = self->rings->mcu_width, height = self->rings->mcu_height;
    const int left = imax(box.x - 2, 0) / width, right = (box.x + box.width + 1) / width + 1;
    const int top = imax(box.y - 1, 0) / height, bottom = (box.y + box.height) / height + 1;
    for (int y = 0, painted = box.y; y < down; y++) {
        for (int x = 0; x < across; x += STRIP_MCUS) {
            const int count = imin(across - x, STRIP_MCUS);
            const int from = imax(left - x, 0) & -BLOCKS_AT_ONCE, to = imin(right - x, count);
            if (!read_strip(self, (uint32_t)(y * across + x), (uint32_t)count) ||
                (y >= top && y < bottom && from < to && !transform_strip(self, x, y, from, to)))
                return false;
            memset(self->strip, 0, sizeof(*self->strip) * count * frame->mcu_blocks * BLOCK_AREA);
        }
        const int ready = (y + 1) * height - (y + 1 < down ? self->chroma.y_shift : 0);
        while (painted < imin(ready, box.y + box.height))
            paint(self, painted++);
    }
    return true;
}

const JpegDecodeKernels PER_ISA(jpeg_decoder) = {scratch_size, decode};

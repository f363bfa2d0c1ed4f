/* Linear resizing: each source row that is needed becomes a line, and two lines make a result. */
#include "kernels/cpu/pick.h"
#include "kernels/cpu/resize/resize.h"

/* A number for each sample of a band. */
typedef union ResizedRow {
    _Alignas(CACHE_LINE) uint16_t whole[BAND_SAMPLES]; /* at 8 bits */
    float real[BAND_SAMPLES];
} ResizedRow;

typedef struct Linear {
    ResizedRow heads, tails, lines[2];
    ResizedRow pairs; /* each sample's two sources, side by side */
    Picker picker;
} Linear;

static Pattern pair_pattern(imgpipe_format format, int sources)
{
    const int size = format_pixel_size(format), sample = format_sample_size(format);
    Pattern pattern = {2 * (size_t)size, (size_t)sources * size, {0}};
    for (int i = 0; i < 2 * size; i++)
        pattern.bytes[i] =
            (uint8_t)(i / (2 * sample) * sample + i % sample + i / sample % sources * size);
    return pattern;
}

static void plan_columns(Linear *linear, const Pass *pass, Method method, Band band)
{
    const imgpipe_format format = pass->to.shape.format;
    const Pattern patterns[] = {pair_pattern(format, 1), pair_pattern(format, 2)};
    picker_start(&linear->picker, shape_row_size(pass->from.shape));
    for (int x = band.left, i = 0; x < band.left + band.width; x++) {
        const Taps taps = column_taps(pass, method, x);
        const size_t offset = (size_t)taps.first * format_pixel_size(format);
        PER_ISA(picker_add)(&linear->picker, offset, &patterns[taps.count - 1]);
        for (int c = 0; c < format_channels(format); c++, i++) {
            if (format_is_16bit(format)) {
                linear->heads.real[i] = taps.head;
                linear->tails.real[i] = taps.tail;
            } else {
                linear->heads.whole[i] = (uint16_t)taps.head;
                linear->tails.whole[i] = (uint16_t)taps.tail;
            }
        }
    }
    PER_ISA(picker_finish)(&linear->picker);
}

/* The weighted sum over 16, with the weights cut in two so that no product leaves 16 bits. */
static void mix_across_8(uint16_t *restrict line, const uint16_t *pairs, const uint16_t *heads,
                         const uint16_t *tails, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint16_t left = pairs[i] & UINT8_MAX, right = pairs[i] >> 8;
        const uint16_t rest = (uint16_t)(left * (heads[i] & 15) + right * (tails[i] & 15));
        line[i] = (uint16_t)(left * (heads[i] >> 4) + right * (tails[i] >> 4) + (rest >> 4));
    }
}

static void mix_across_16(float *restrict line, const uint16_t *pairs, const float *heads,
                          const float *tails, size_t count)
{
    for (size_t i = 0; i < count; i++)
        line[i] = (float)pairs[2 * i] * heads[i] + (float)pairs[2 * i + 1] * tails[i];
}

static void mix_down_8(uint8_t *restrict to, const uint16_t *above, const uint16_t *below,
                       uint16_t head, uint16_t tail, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint16_t first = (uint16_t)((uint32_t)above[i] * head >> 16);
        const uint16_t second = (uint16_t)((uint32_t)below[i] * tail >> 16);
        to[i] = (uint8_t)((uint16_t)(first + second + 2) >> 2);
    }
}

static void mix_down_16(uint16_t *restrict to, const float *above, const float *below, float head,
                        float tail, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (uint16_t)pixel_round(above[i] * head + below[i] * tail, UINT16_MAX);
}

static void make_line(Linear *linear, ResizedRow *line, const uint8_t *row, size_t count,
                      bool is_16bit)
{
    const uint16_t *pairs = linear->pairs.whole;
    PER_ISA(pick)(&linear->picker, &linear->pairs, row);
    if (is_16bit)
        mix_across_16(line->real, pairs, linear->heads.real, linear->tails.real, count);
    else
        mix_across_8(line->whole, pairs, linear->heads.whole, linear->tails.whole, count);
}

static void linear_band(const Pass *pass, Band band, void *scratch)
{
    Linear *linear = scratch;
    const Method method = pass_method(pass);
    const bool is_16bit = format_is_16bit(pass->to.shape.format);
    const size_t count = (size_t)band.width * format_channels(pass->to.shape.format);
    plan_columns(linear, pass, method, band);
    int held[2] = {-1, -1}; /* an even source row, and an odd one */
    for (int y = band.top; y < band.bottom; y++) {
        const Taps taps = row_taps(pass, method, y);
        const int last = taps.first + taps.count - 1;
        for (int row = taps.first; row <= last; row++) {
            if (held[row % 2] != row)
                make_line(linear, &linear->lines[row % 2], view_row(&pass->from, row), count,
                          is_16bit);
            held[row % 2] = row;
        }
        const ResizedRow *above = &linear->lines[taps.first % 2], *below = &linear->lines[last % 2];
        void *to = view_pixel(&pass->to, band.left, y);
        if (is_16bit)
            mix_down_16(to, above->real, below->real, taps.head, taps.tail, count);
        else
            mix_down_8(to, above->whole, below->whole, (uint16_t)taps.head, (uint16_t)taps.tail,
                       count);
        pass_stored(pass, band.left, y, (size_t)band.width);
    }
}

static size_t scratch_size(const Pass *pass)
{
    (void)pass;
    return sizeof(Linear);
}

const Resizer PER_ISA(resize_linear) = {scratch_size, NULL, linear_band};

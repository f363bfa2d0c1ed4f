/* From the header that libjpeg has read to a scan's layout, tables and bits. */
#include "src/codec/jpeg/scan.h"

#include <string.h>

static bool is_whole_or_half(uint32_t luma, uint32_t cb, uint32_t cr)
{
    return cb == cr && (luma == cb || luma == 2 * cb);
}

static bool find_plane(const struct jpeg_decompress_struct *info, int index, JpegPlane *plane)
{
    const jpeg_component_info *component = &info->comp_info[index];
    /* A lone component's blocks come one by one, whatever its sampling factors say. */
    plane->across = info->num_components == 1 ? 1 : (uint32_t)component->h_samp_factor;
    plane->down = info->num_components == 1 ? 1 : (uint32_t)component->v_samp_factor;
    if (component->quant_tbl_no >= NUM_QUANT_TBLS || !info->quant_tbl_ptrs[component->quant_tbl_no])
        return false;
    for (int k = 0; k < BLOCK_AREA; k++) {
        const uint32_t step =
            info->quant_tbl_ptrs[component->quant_tbl_no]->quantval[zigzag_place(k)];
        if (!step)
            return false;
        plane->steps[k] = step << 8 | (uint32_t)zigzag_place(k);
    }
    return true;
}

bool jpeg_frame_find(const struct jpeg_decompress_struct *info, JpegFrame *frame)
{
    if (info->arith_code ||
        (info->jpeg_color_space != JCS_GRAYSCALE && info->jpeg_color_space != JCS_YCbCr))
        return false;
    *frame = (JpegFrame){(int)info->image_width, (int)info->image_height,
                         .plane_count = info->jpeg_color_space == JCS_GRAYSCALE ? 1 : MAX_PLANES};
    JpegPlane *planes = frame->planes;
    for (int i = 0; i < MAX_PLANES; i++) {
        if (i < frame->plane_count && !find_plane(info, i, &planes[i]))
            return false;
        planes[i].first = frame->mcu_blocks;
        frame->mcu_blocks += planes[i].across * planes[i].down;
    }
    if (frame->plane_count > 1 &&
        (!is_whole_or_half(planes[0].across, planes[1].across, planes[2].across) ||
         !is_whole_or_half(planes[0].down, planes[1].down, planes[2].down) ||
         frame->mcu_blocks > D_MAX_BLOCKS_IN_MCU))
        return false;

    frame->mcus_across = (uint32_t)ceil_div(info->image_width, (size_t)planes->across * BLOCK_SIDE);
    frame->mcus_down = (uint32_t)ceil_div(info->image_height, (size_t)planes->down * BLOCK_SIDE);
    return true;
}

static size_t spec_size(const HuffmanSpec *spec)
{
    size_t count = 0;
    for (int length = 1; length <= LONGEST_CODE; length++)
        count += spec->counts[length];
    return count;
}

bool jpeg_spec_read(const uint8_t *counts, const uint8_t *symbols, HuffmanSpec *spec)
{
    *spec = (HuffmanSpec){0};
    memcpy(spec->counts + 1, counts, LONGEST_CODE);
    for (int length = 1, code = 0; length <= LONGEST_CODE; length++) {
        code = 2 * code + spec->counts[length];
        if (code >> length)
            return false;
    }
    const size_t count = spec_size(spec);
    if (count > sizeof(spec->symbols))
        return false;
    memcpy(spec->symbols, symbols, count);
    return true;
}

/* libjpeg refuses a DC difference of over 15 bits. */
static bool is_usable(const HuffmanSpec *spec, bool is_dc)
{
    const size_t count = spec_size(spec);
    for (size_t i = 0; is_dc && i < count; i++)
        if (spec->symbols[i] > 15)
            return false;
    return count;
}

/* The first plane's table goes first, and any other second. `cycle` gets the blocks that take that.
 */
static bool choose_tables(const ScanLayout *layout, const HuffmanSpec *const wanted[MAX_PLANES],
                          bool is_dc, HuffmanSpec specs[2], uint32_t *cycle)
{
    memset(specs, 0, 2 * sizeof(*specs));
    *cycle = 0;
    for (int i = 0; i < MAX_PLANES; i++) {
        if (!wanted[i])
            continue;
        if (!is_usable(wanted[i], is_dc))
            return false;
        if (!layout->slots[i])
            specs[0] = *wanted[i];
        if (!memcmp(wanted[i], &specs[0], sizeof(*specs)))
            continue;
        if (*cycle && memcmp(wanted[i], &specs[1], sizeof(*specs)) != 0)
            return false; /* baseline JPEG allows two, and encoders keep to that */
        specs[1] = *wanted[i];
        *cycle |= (1U << layout->slots[i + 1]) - (1U << layout->slots[i]);
    }
    return true;
}

bool jpeg_scan_lay_out(JpegScan *scan, const ScanPlanes *planes, uint32_t restart_interval)
{
    const JpegFrame *frame = &scan->frame;
    ScanLayout *layout = &scan->layout;
    const bool is_lone = planes->has[0] + planes->has[1] + planes->has[2] == 1;
    for (int i = 0; i < MAX_PLANES; i++) {
        const uint32_t blocks = is_lone ? 1 : frame->planes[i].across * frame->planes[i].down;
        layout->slots[i + 1] = layout->slots[i] + (planes->has[i] ? blocks : 0);
    }
    const int plane = scan_plane(layout);
    layout->mcus_across = is_lone ? plane_blocks_across(frame, plane) : frame->mcus_across;
    const uint32_t mcus =
        layout->mcus_across * (is_lone ? plane_blocks_down(frame, plane) : frame->mcus_down);
    const uint32_t interval = restart_interval ? restart_interval : mcus,
                   mcu_blocks = layout->slots[MAX_PLANES];
    layout->blocks = mcus * mcu_blocks;
    layout->intervals = restart_interval ? (uint32_t)ceil_div(mcus, restart_interval) : 1;
    layout->interval_blocks = interval * mcu_blocks;

    TableCycle *cycle = &layout->cycle;
    if (!choose_tables(layout, planes->specs[0], true, scan->specs, &cycle->dc) ||
        !choose_tables(layout, planes->specs[1], false, scan->specs + FIRST_AC_TABLE, &cycle->ac))
        return false;
    cycle->length = cycle->dc || cycle->ac ? mcu_blocks : 1;
    return scan->size >= layout->intervals && jpeg_scan_bound(scan) < MAX_STREAM_SIZE;
}

static bool find_spec(JHUFF_TBL *const tables[NUM_HUFF_TBLS], int number, HuffmanSpec *spec)
{
    return number < NUM_HUFF_TBLS && tables[number] &&
           jpeg_spec_read(tables[number]->bits + 1, tables[number]->huffval, spec);
}

bool jpeg_scan_find(const JpegReader *reader, JpegScan *scan)
{
    const struct jpeg_decompress_struct *info = &reader->info;
    if (info->progressive_mode || info->Ss || info->Se != BLOCK_AREA - 1 || info->Ah || info->Al ||
        info->comps_in_scan != info->num_components || !jpeg_frame_find(info, &scan->frame))
        return false;
    scan->layout = (ScanLayout){SCAN_BASELINE, .end_k = BLOCK_AREA};
    scan->data = info->src->next_input_byte;
    scan->size = info->src->bytes_in_buffer;
    HuffmanSpec specs[2][MAX_PLANES];
    ScanPlanes planes = {0};
    for (int i = 0; i < info->num_components; i++) {
        const jpeg_component_info *component = &info->comp_info[i];
        if (info->cur_comp_info[i] != component ||
            !find_spec(info->dc_huff_tbl_ptrs, component->dc_tbl_no, &specs[0][i]) ||
            !find_spec(info->ac_huff_tbl_ptrs, component->ac_tbl_no, &specs[1][i]))
            return false;
        planes.has[i] = true;
        planes.specs[0][i] = &specs[0][i];
        planes.specs[1][i] = &specs[1][i];
    }
    /* A block takes two bits at least, so a header can't claim memory that its data won't fill. */
    return jpeg_scan_lay_out(scan, &planes, info->restart_interval) &&
           scan->size >= scan->layout.blocks / 4;
}

size_t jpeg_scan_bound(const JpegScan *scan)
{
    return scan->size + (size_t)scan->layout.intervals * SUBSEQ_SIZE + STREAM_PADDING;
}

static void move_to(JpegScan *scan, const uint8_t *marker)
{
    scan->size -= (size_t)(marker - scan->data);
    scan->data = marker;
}

static bool is_restart(int marker)
{
    return (marker & ~7) == JPEG_RST0;
}

bool jpeg_scan_skip(JpegScan *scan)
{
    const uint8_t *mark = scan->data, *end = mark + scan->size;
    for (; end - mark >= 2 && (mark = memchr(mark, 0xff, (size_t)(end - mark) - 1)); mark += 2)
        if (mark[1] && !is_restart(mark[1])) {
            move_to(scan, mark);
            return true;
        }
    return false;
}

/* Copies up to the next marker, and returns its code; or 0 if the file ends first. */
static int unstuff_interval(const uint8_t **from, const uint8_t *end, uint8_t **to)
{
    while (end - *from >= 2) {
        const uint8_t *mark = memchr(*from, 0xff, (size_t)(end - *from) - 1);
        if (!mark)
            break;
        *to = mempcpy(*to, *from, (size_t)(mark - *from) + !mark[1]);
        *from = mark + 2;
        if (mark[1])
            return mark[1];
    }
    return 0;
}

static bool is_due(const ScanLayout *layout, uint32_t interval, int marker)
{
    if (interval + 1 < layout->intervals)
        return marker == JPEG_RST0 + (int)(interval % 8);
    return layout->kind == SCAN_BASELINE ? marker == JPEG_EOI : marker && !is_restart(marker);
}

uint32_t jpeg_scan_unstuff(JpegScan *scan, uint8_t *words, uint32_t *ends)
{
    const ScanLayout *layout = &scan->layout;
    const uint8_t *from = scan->data;
    size_t size = 0;
    for (uint32_t i = 0; i < layout->intervals; i++) {
        uint8_t *to = words + size;
        const int marker = unstuff_interval(&from, scan->data + scan->size, &to);
        const size_t length = (size_t)(to - words) - size;
        const uint32_t blocks = scan_interval_end(layout, i) - i * layout->interval_blocks;
        if (!is_due(layout, i, marker) || !length ||
            (layout->kind == SCAN_DC_REFINEMENT && length != ceil_div(blocks, 8)))
            return 0;
        ends[i] = (uint32_t)(to - words);
        size = round_up(ends[i], SUBSEQ_SIZE);
        memset(to, 0, size - ends[i]);
    }
    memset(words + size, 0, STREAM_PADDING);
    move_to(scan, from - 2);
    return (uint32_t)(size / SUBSEQ_SIZE);
}

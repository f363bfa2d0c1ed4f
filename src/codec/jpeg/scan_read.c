#include "src/codec/jpeg/scan.h"

#include <string.h>

/* Keeps a stream's bit positions within 31 bits. */
enum { MAX_STREAM_SIZE = 1 << 28 };

static bool is_one_plain_scan(const struct jpeg_decompress_struct *info)
{
    if (info->progressive_mode || info->arith_code || info->Ss || info->Se != BLOCK_AREA - 1 ||
        info->Ah || info->Al || info->comps_in_scan != info->num_components)
        return false;
    for (int c = 0; c < info->num_components; c++)
        if (info->cur_comp_info[c] != &info->comp_info[c])
            return false;
    return info->jpeg_color_space == JCS_GRAYSCALE || info->jpeg_color_space == JCS_YCbCr;
}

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

static bool find_frame(const struct jpeg_decompress_struct *info, JpegFrame *frame)
{
    frame->width = (int)info->image_width;
    frame->height = (int)info->image_height;
    frame->plane_count = info->num_components;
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
    const uint32_t mcus = frame->mcus_across * frame->mcus_down;
    const uint32_t interval = info->restart_interval ? info->restart_interval : mcus;
    frame->intervals = (uint32_t)ceil_div(mcus, interval);
    frame->interval_blocks = interval * frame->mcu_blocks;
    return true;
}

/* Refuses what libjpeg would: more codes than a length has, and a DC difference of over 15 bits. */
static bool read_spec(const JHUFF_TBL *table, bool is_dc, HuffmanSpec *spec)
{
    *spec = (HuffmanSpec){0};
    size_t code = 0, count = 0;
    for (int length = 1; length <= LONGEST_CODE; length++) {
        spec->counts[length] = table->bits[length];
        count += table->bits[length];
        code = 2 * code + table->bits[length];
        if (code >> length || count > sizeof(spec->symbols))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        spec->symbols[i] = table->huffval[i];
        if (is_dc && spec->symbols[i] > 15)
            return false;
    }
    return true;
}

/* Y's table goes first, and any other second. `slots` gets a bit for each block that takes that. */
static bool find_tables(const struct jpeg_decompress_struct *info, const JpegFrame *frame,
                        bool is_dc, HuffmanSpec specs[2], uint32_t *slots)
{
    for (int i = 0; i < frame->plane_count; i++) {
        const int number = is_dc ? info->comp_info[i].dc_tbl_no : info->comp_info[i].ac_tbl_no;
        JHUFF_TBL *const *tables = is_dc ? info->dc_huff_tbl_ptrs : info->ac_huff_tbl_ptrs;
        HuffmanSpec spec;
        if (number >= NUM_HUFF_TBLS || !tables[number] || !read_spec(tables[number], is_dc, &spec))
            return false;
        if (!i)
            specs[0] = spec;
        if (!memcmp(&spec, &specs[0], sizeof(spec)))
            continue;
        if (*slots && memcmp(&spec, &specs[1], sizeof(spec)) != 0)
            return false; /* baseline JPEG allows two */
        specs[1] = spec;
        const JpegPlane *plane = &frame->planes[i];
        *slots |= ((1U << plane->across * plane->down) - 1) << plane->first;
    }
    return true;
}

bool jpeg_scan_find(const JpegReader *reader, JpegScan *scan)
{
    const struct jpeg_decompress_struct *info = &reader->info;
    *scan = (JpegScan){.data = info->src->next_input_byte, .size = info->src->bytes_in_buffer};
    JpegFrame *frame = &scan->frame;
    TableCycle *cycle = &frame->cycle;
    if (!is_one_plain_scan(info) || !find_frame(info, frame) ||
        !find_tables(info, frame, true, scan->specs, &cycle->dc) ||
        !find_tables(info, frame, false, scan->specs + FIRST_AC_TABLE, &cycle->ac))
        return false;
    cycle->length = cycle->dc || cycle->ac ? frame->mcu_blocks : 1;
    /* A block takes two bits at least, so a header can't claim memory that its data won't fill. */
    return scan->size >= frame_blocks(frame) / 4 && jpeg_scan_bound(scan) < MAX_STREAM_SIZE;
}

static HuffmanToken symbol_token(int symbol, int length, bool is_dc)
{
    if (is_dc)
        return token_make(length, symbol, 1);
    const bool ends_block = !(symbol & 15) && symbol != SYMBOL_16_ZEROS;
    return token_make(length, symbol & 15, ends_block ? BLOCK_AREA : (symbol >> 4) + 1);
}

static void build_table(const HuffmanSpec *spec, bool is_dc, HuffmanTable *table)
{
    *table = (HuffmanTable){0};
    int code = 0, rank = 0;
    for (int length = 1; length <= LONGEST_CODE; length++, code *= 2) {
        const int spare = SHORT_CODE - length;
        for (int i = 0; i < spec->counts[length]; i++, code++, rank++) {
            table->by_rank[rank] = symbol_token(spec->symbols[rank], length, is_dc);
            for (int rest = 0; spare >= 0 && rest < 1 << spare; rest++)
                table->by_prefix[code << spare | rest] = table->by_rank[rank];
        }
        if (spare < 0) {
            table->ceilings[-spare - 1] = (uint32_t)code << (LONGEST_CODE - length);
            table->ranks[-spare - 1] = rank - code;
        }
    }
}

void jpeg_scan_tables(const JpegScan *scan, HuffmanTable tables[TABLE_COUNT])
{
    for (int i = 0; i < TABLE_COUNT; i++)
        build_table(&scan->specs[i], i < FIRST_AC_TABLE, &tables[i]);
}

size_t jpeg_scan_bound(const JpegScan *scan)
{
    return scan->size + (size_t)scan->frame.intervals * SUBSEQ_SIZE + STREAM_PADDING;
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

uint32_t jpeg_scan_unstuff(const JpegScan *scan, uint8_t *words, uint32_t *ends)
{
    const uint8_t *from = scan->data;
    size_t size = 0;
    for (uint32_t i = 0; i < scan->frame.intervals; i++) {
        uint8_t *to = words + size;
        const int marker = unstuff_interval(&from, scan->data + scan->size, &to);
        const int due = i + 1 < scan->frame.intervals ? JPEG_RST0 + (int)(i % 8) : JPEG_EOI;
        if (marker != due || to == words + size)
            return 0;
        ends[i] = (uint32_t)(to - words);
        size = round_up(ends[i], SUBSEQ_SIZE);
        memset(to, 0, size - ends[i]);
    }
    memset(words + size, 0, STREAM_PADDING);
    return (uint32_t)(size / SUBSEQ_SIZE);
}

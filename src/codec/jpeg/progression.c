/* The scans of a progressive JPEG. Whatever libjpeg would refuse, warn of or smooth is irregular.
 */
#include "src/codec/jpeg/scan.h"
#include "src/codec/jpeg/segments.h"

#include <string.h>

enum { MAX_LOW_BIT = 13 };

typedef struct ScanHeader {
    int count;
    int ids[MAX_PLANES], tables[2][MAX_PLANES];
    int first_k, last_k, high_bit, low_bit; /* the high bit is 0 unless it is a refinement */
} ScanHeader;

static bool find_planes(const JpegScans *scans, const ScanHeader *header, ScanPlanes *planes)
{
    const int is_ac = header->first_k > 0;
    for (int i = 0, plane = 0; i < header->count; i++, plane++) {
        while (plane < scans->scan.frame.plane_count && scans->ids[plane] != header->ids[i])
            plane++;
        const int table = header->tables[is_ac][i];
        if (plane >= scans->scan.frame.plane_count || table >= NUM_HUFF_TBLS)
            return false;
        planes->has[plane] = true;
        if (is_ac || !header->high_bit)
            planes->specs[is_ac][plane] = &scans->defined[is_ac][table];
    }
    return true;
}

/* The DC comes first, and then each coefficient's bits one by one, from its first scan's down. */
static bool progress(int8_t low_bits[BLOCK_AREA], const ScanHeader *header)
{
    if (header->first_k && low_bits[0] < 0)
        return false;
    for (int k = header->first_k; k <= header->last_k; k++) {
        if (low_bits[k] != (header->high_bit ? header->high_bit : -1))
            return false;
        low_bits[k] = (int8_t)header->low_bit;
    }
    return true;
}

static bool begin_scan(JpegScans *scans, const ScanHeader *header)
{
    const bool is_dc = !header->first_k, refines = header->high_bit;
    const bool has_band = is_dc ? !header->last_k
                                : header->count == 1 && header->first_k <= header->last_k &&
                                      header->last_k < BLOCK_AREA;
    ScanPlanes planes = {0};
    if (!has_band || header->low_bit > MAX_LOW_BIT ||
        (refines && header->low_bit != header->high_bit - 1) ||
        ++scans->count > MAX_PROGRESSIVE_SCANS || !find_planes(scans, header, &planes))
        return false;
    for (int plane = 0; plane < MAX_PLANES; plane++)
        if (planes.has[plane] && !progress(scans->low_bits[plane], header))
            return false;
    static const ScanKind kinds[2][2] = {{SCAN_AC, SCAN_AC_REFINEMENT},
                                         {SCAN_DC, SCAN_DC_REFINEMENT}};
    scans->scan.layout =
        (ScanLayout){kinds[is_dc][refines], (uint32_t)header->first_k, (uint32_t)header->last_k + 1,
                     .low_bit = (uint32_t)header->low_bit};
    return jpeg_scan_lay_out(&scans->scan, &planes, scans->restart_interval);
}

static bool start_progression(const struct jpeg_decompress_struct *info, JpegScans *scans)
{
    memset(scans->defined, 0, sizeof(scans->defined));
    memset(scans->low_bits, -1, sizeof(scans->low_bits));
    for (int i = 0; i < 2 * NUM_HUFF_TBLS; i++) {
        const JHUFF_TBL *table = (i % 2 ? info->ac_huff_tbl_ptrs : info->dc_huff_tbl_ptrs)[i / 2];
        if (table &&
            !jpeg_spec_read(table->bits + 1, table->huffval, &scans->defined[i % 2][i / 2]))
            return false;
    }
    for (int i = 0; i < info->num_components; i++) {
        scans->ids[i] = info->comp_info[i].component_id;
        for (int before = 0; before < i; before++)
            if (scans->ids[before] == scans->ids[i])
                return false;
    }
    ScanHeader header = {info->comps_in_scan, .first_k = info->Ss, .last_k = info->Se,
                         .high_bit = info->Ah, .low_bit = info->Al};
    for (int i = 0; i < header.count; i++) {
        header.ids[i] = info->cur_comp_info[i]->component_id;
        header.tables[0][i] = info->cur_comp_info[i]->dc_tbl_no;
        header.tables[1][i] = info->cur_comp_info[i]->ac_tbl_no;
    }
    scans->count = 0;
    scans->restart_interval = info->restart_interval;
    scans->scan.data = info->src->next_input_byte;
    scans->scan.size = info->src->bytes_in_buffer;
    /* A block's DC takes a bit at least, so a header can't claim memory that its data won't fill.
     */
    return begin_scan(scans, &header) && scans->scan.size >= frame_blocks(&scans->scan.frame) / 16;
}

bool jpeg_scans_start(const JpegReader *reader, JpegScans *scans)
{
    const struct jpeg_decompress_struct *info = &reader->info;
    scans->count = 1;
    return info->progressive_mode
               ? jpeg_frame_find(info, &scans->scan.frame) && start_progression(info, scans)
               : jpeg_scan_find(reader, &scans->scan);
}

/* ---- The segments between scans ---- */

static bool read_tables(JpegScans *scans, const uint8_t *bytes, size_t size)
{
    enum { HEAD = 1 + LONGEST_CODE };
    for (size_t taken; size >= HEAD; bytes += taken, size -= taken) {
        taken = HEAD;
        for (int length = 1; length <= LONGEST_CODE; length++)
            taken += bytes[length];
        const int is_ac = *bytes >> 4, number = *bytes & 15;
        if (taken > size || is_ac > 1 || number >= NUM_HUFF_TBLS ||
            !jpeg_spec_read(bytes + 1, bytes + HEAD, &scans->defined[is_ac][number]))
            return false;
    }
    return !size;
}

static bool read_scan_header(JpegScans *scans, const uint8_t *bytes, size_t size)
{
    ScanHeader header = {.count = size ? *bytes++ : 0};
    if (header.count < 1 || header.count > MAX_PLANES || size != 2 * (size_t)header.count + 4)
        return false;
    for (int i = 0; i < header.count; i++, bytes += 2) {
        header.ids[i] = bytes[0];
        header.tables[0][i] = bytes[1] >> 4;
        header.tables[1][i] = bytes[1] & 15;
    }
    header.first_k = bytes[0];
    header.last_k = bytes[1];
    header.high_bit = bytes[2] >> 4;
    header.low_bit = bytes[2] & 15;
    return begin_scan(scans, &header);
}

static bool has_every_bit(const JpegScans *scans)
{
    for (int plane = 0; plane < scans->scan.frame.plane_count; plane++)
        for (int k = 0; k < BLOCK_AREA; k++)
            if (scans->low_bits[plane][k])
                return false;
    return true;
}

ScanOutcome jpeg_scans_next(JpegScans *scans)
{
    enum { MARKER_SIZE = 2, HEAD = 4 };
    JpegScan *scan = &scans->scan;
    if (scan->layout.kind == SCAN_BASELINE || has_every_bit(scans))
        return scan->data[1] == JPEG_EOI ? SCANS_ARE_WHOLE : SCANS_ARE_IRREGULAR;
    while (scan->size >= HEAD && *scan->data == 0xff) {
        const int marker = scan->data[1];
        const uint8_t *bytes = scan->data + HEAD;
        const size_t taken = MARKER_SIZE + (size_t)load_be16(scan->data + 2), size = taken - HEAD;
        if (taken < HEAD || taken > scan->size)
            break;
        scan->data += taken;
        scan->size -= taken;
        if (marker == JPEG_MARKER_SOS && read_scan_header(scans, bytes, size))
            return SCANS_GO_ON;
        if (marker == JPEG_MARKER_DRI && size == 2)
            scans->restart_interval = (uint32_t)load_be16(bytes);
        else if (marker != JPEG_COM &&
                 (marker != JPEG_MARKER_DHT || !read_tables(scans, bytes, size)))
            break;
    }
    return SCANS_ARE_IRREGULAR;
}

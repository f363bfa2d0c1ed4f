/* A JPEG's header, and the verdict on what libjpeg has to say of the file. */
#include "src/codec/jpeg/read.h"

#include <jerror.h>
#include <stdlib.h>
#include <string.h>

#include "src/codec/jpeg/segments.h"
#include "src/codec/jpeg/simd.h"

/* A thread may keep this much for the next file, as it does libjpeg's row buffers. */
enum { SMALL_SCRATCH = 2 << 20 };

/* ---- Telling damage from quirks ---- */

/* A frame marker's low bits give the coding process. */
static imgpipe_status check_process(int marker)
{
    if ((marker & 3) == 3)
        return refuse(IMGPIPE_ERROR_UNSUPPORTED, "lossless coding is not supported");
    if (marker & 4)
        return refuse(IMGPIPE_ERROR_UNSUPPORTED, "hierarchical coding is not supported");
    return IMGPIPE_OK;
}

static imgpipe_status check_frame(const struct jpeg_decompress_struct *info)
{
    TRY(check_process(info->unread_marker));
    if (info->data_precision != 8)
        return refuse(IMGPIPE_ERROR_UNSUPPORTED, "%d-bit samples are not supported",
                      info->data_precision);
    if (info->num_components != 1 && info->num_components != 3 && info->num_components != 4)
        return refuse(IMGPIPE_ERROR_UNSUPPORTED, "%d components are not supported",
                      info->num_components);
    return IMGPIPE_OK;
}

/*
 * Whether the bytes that libjpeg has just skipped are padding. Cameras leave a few stray bytes or
 * a run of one value after a scan. Anything else there is data that a corrupt scan never reached.
 */
static bool skipped_padding(const JpegReader *reader, int count)
{
    enum { FEW = 8 };
    if (!reader->info.input_scan_number || count <= FEW)
        return true;
    const uint8_t *end = reader->past_end ? reader->file.bytes + reader->file.size
                                          : reader->info.src->next_input_byte;
    return !memcmp(end - FEW, end - FEW + 1, FEW - 1);
}

/*
 * A broken download leaves zeros, which would decode as data. A file that is whole but for its end
 * marker does not need them, except for one that is stuffed after 0xff.
 */
static size_t size_without_zeros(const Probe *file)
{
    enum { MARKER_SIZE = 2 };
    size_t size = file->size;
    while (size && !file->bytes[size - 1])
        size--;
    return file->size - size <= MARKER_SIZE ? file->size
                                            : size + (size && file->bytes[size - 1] == 0xff);
}

/* The Huffman decoder warns if it lacks data, but the arithmetic one can't tell. */
static bool may_lack_only_the_end(const JpegReader *reader)
{
    return !reader->past_end && reader->info.input_scan_number && !reader->info.arith_code;
}

/* Gives what to tell the user, or NULL if the warning means that pixels are wrong or missing. */
static const char *excuse(const JpegReader *reader)
{
    const struct jpeg_error_mgr *message = reader->info.err;
    switch (message->msg_code) {
    case JWRN_JPEG_EOF:
        return may_lack_only_the_end(reader) ? "the end marker is missing, but every pixel is there"
                                             : NULL;
    case JWRN_EXTRANEOUS_DATA:
        if (reader->data_end)
            return SPARE_DATA;
        return skipped_padding(reader, message->msg_parm.i[0])
                   ? "stray bytes between segments were skipped"
                   : NULL;
    case JWRN_BOGUS_ICC:
        return "the colour profile is damaged, and was dropped";
    case JWRN_ADOBE_XFORM:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL:
        return "a header field has an invalid value, which was ignored";
    default:
        return NULL;
    }
}

static void on_message(j_common_ptr info, int level)
{
    JpegReader *reader = (JpegReader *)info;
    if (level < 0) {
        const char *warning = excuse(reader);
        reader->past_end |= info->err->msg_code == JWRN_JPEG_EOF;
        if (warning)
            warnings_add(&reader->warnings, "%s", warning);
        else
            info->err->error_exit(info);
    } else if (info->err->msg_code == JTRC_SOF_COMPONENT) {
        /* By this trace the frame's header has proved sound, and libjpeg still shows its marker. */
        const imgpipe_status status = check_frame(&reader->info);
        if (status)
            jpeg_escape(info, status);
    }
}

imgpipe_status jpeg_reader_failure(const JpegReader *reader)
{
    if (reader->past_end && reader->trap.status == IMGPIPE_ERROR_DAMAGED)
        return refuse(IMGPIPE_ERROR_DAMAGED, CUT_SHORT);
    const struct jpeg_decompress_struct *info = &reader->info;
    if (info->err->msg_code == JERR_SOF_UNSUPPORTED)
        TRY(check_process(info->err->msg_parm.i[0]));
    if (info->err->msg_code == JERR_EMPTY_IMAGE && info->image_width && info->num_components)
        return refuse(IMGPIPE_ERROR_UNSUPPORTED, "a height given by a DNL marker is not supported");
    return reader->trap.status;
}

/* Counts from within the first scan, without decoding, and stops once over the limit. */
static int count_scans(const uint8_t *bytes, size_t size)
{
    int scans = 1;
    for (size_t at = 0; at + 4 <= size && scans <= JPEG_SCAN_LIMIT;) {
        const uint8_t *marker = memchr(bytes + at, 0xff, size - at - 3);
        if (!marker || marker[1] == JPEG_EOI)
            break;
        const int code = marker[1];
        const bool has_length =
            code >= JPEG_MARKER_SOF0 && code != 0xff && (code < JPEG_RST0 || code > JPEG_EOI);
        at = (size_t)(marker - bytes) + (has_length ? 2 + load_be16(marker + 2) : 1);
        scans += code == JPEG_MARKER_SOS;
    }
    return scans;
}

/* ---- The header ---- */

imgpipe_status jpeg_reader_open(JpegReader *reader, const Probe *probe)
{
    *reader = (JpegReader){.file = {probe->bytes, size_without_zeros(probe), probe->type,
                                    .like_pillow = probe->like_pillow}};
    struct jpeg_decompress_struct *info = &reader->info;
    info->err = jpeg_trap_init(&reader->trap);
    info->err->emit_message = on_message;
    if (setjmp(reader->trap.escape))
        return jpeg_reader_failure(reader);
    jpeg_create_decompress(info);
    jpeg_mem_src(info, reader->file.bytes, reader->file.size);
    jpeg_save_markers(info, JPEG_MARKER_EXIF, UINT16_MAX);
    jpeg_save_markers(info, JPEG_MARKER_ICC, UINT16_MAX);
    jpeg_save_markers(info, JPEG_MARKER_IPTC, UINT16_MAX);
    jpeg_read_header(info, TRUE);
    if (reader->past_end)
        return refuse(IMGPIPE_ERROR_DAMAGED, CUT_SHORT);
    if (jpeg_has_multiple_scans(info) &&
        count_scans(info->src->next_input_byte, info->src->bytes_in_buffer) > JPEG_SCAN_LIMIT)
        return refuse(IMGPIPE_ERROR_LIMIT, "it has more than the limit of %d scans",
                      JPEG_SCAN_LIMIT);
    return IMGPIPE_OK;
}

void jpeg_reader_close(JpegReader *reader)
{
    icc_close(reader->inks);
    jpeg_destroy_decompress(&reader->info);
}

static jpeg_saved_marker_ptr find_exif(const JpegReader *reader)
{
    jpeg_saved_marker_ptr segment = reader->info.marker_list;
    while (segment && !(segment->marker == JPEG_MARKER_EXIF &&
                        exif_prefix_size(segment->data, segment->data_length)))
        segment = segment->next;
    return segment;
}

Header jpeg_reader_header(const JpegReader *reader)
{
    const struct jpeg_decompress_struct *info = &reader->info;
    const struct jpeg_marker_struct *exif = find_exif(reader);
    return (Header){
        .shape = {(int)info->image_width, (int)info->image_height,
                  info->num_components == 1 ? IMGPIPE_GRAY8 : IMGPIPE_RGB8},
        .orientation = exif ? exif_orientation(exif->data + sizeof(JPEG_EXIF_PREFIX),
                                               exif->data_length - sizeof(JPEG_EXIF_PREFIX))
                            : 1,
        .pages = 1,
        .is_lossy = true,
    };
}

/* Units are numbered as in JFIF. */
static void set_density(Metadata *metadata, double x, double y, int unit)
{
    enum { INCH = 1, CENTIMETRE };
    if (x > 0 && y > 0 && (unit == INCH || unit == CENTIMETRE)) {
        metadata->x_dpi = unit == INCH ? x : x * 2.54;
        metadata->y_dpi = unit == INCH ? y : y * 2.54;
    }
}

static imgpipe_status read_profile(JpegReader *reader, Buffer *profile)
{
    if (setjmp(reader->trap.escape))
        return jpeg_reader_failure(reader);
    JOCTET *bytes;
    unsigned size;
    if (!jpeg_read_icc_profile(&reader->info, &bytes, &size))
        return IMGPIPE_OK;
    const imgpipe_status status = buffer_append(profile, bytes, size);
    free(bytes);
    return status;
}

imgpipe_status jpeg_reader_metadata(JpegReader *reader, Metadata *metadata)
{
    const struct jpeg_decompress_struct *info = &reader->info;
    set_density(metadata, info->X_density, info->Y_density, info->density_unit);
    TRY(read_profile(reader, &metadata->profile));
    TRY(jpeg_read_segments(info->marker_list, metadata));
    const struct jpeg_marker_struct *exif = find_exif(reader);
    if (!exif)
        return IMGPIPE_OK;
    TRY(buffer_append(&metadata->exif, exif->data + sizeof(JPEG_EXIF_PREFIX),
                      exif->data_length - sizeof(JPEG_EXIF_PREFIX)));
    if (metadata->x_dpi <= 0)
        exif_resolution(&metadata->exif, &metadata->x_dpi, &metadata->y_dpi);
    return IMGPIPE_OK;
}

/* With several scans, libjpeg holds every block until the last. */
static uint64_t coefficients_size(struct jpeg_decompress_struct *info)
{
    uint64_t blocks = 0;
    for (int c = 0; jpeg_has_multiple_scans(info) && c < info->num_components; c++) {
        const jpeg_component_info *plane = &info->comp_info[c];
        blocks += round_up(plane->width_in_blocks, (size_t)plane->h_samp_factor) *
                  round_up(plane->height_in_blocks, (size_t)plane->v_samp_factor);
    }
    return blocks * sizeof(JBLOCK);
}

imgpipe_status jpeg_inspect(const Probe *probe, int page, Header *header)
{
    (void)page;
    JpegReader reader;
    const imgpipe_status status = jpeg_reader_open(&reader, probe);
    if (!status) {
        JpegScans scans;
        *header = jpeg_reader_header(&reader);
        header->scratch = coefficients_size(&reader.info);
        header->suits_gpu = jpeg_scans_start(&reader, &scans);
        header->is_serial = reader.info.progressive_mode;
        header->decode_cost = reader.info.progressive_mode ? 12 : 2.3;
        const size_t own = header->suits_gpu ? jpeg_simd_scratch(isa_best(), &scans.scan) : 0;
        header->scratch += own > SMALL_SCRATCH ? own : 0;
    }
    jpeg_reader_close(&reader);
    return status;
}

#include "src/codec/jpeg/jpeg.h"

#include <jerror.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/codec/jpeg/segments.h"
#include "src/codec/jpeg/simd.h"

enum { MARKER_SOF0 = 0xc0, MARKER_SOS = 0xda, MARKER_EXIF = JPEG_APP0 + 1, MARKER_ICC };
enum { ROWS_AT_ONCE = 16 };

/* A thread may keep this much for the next file, as it does libjpeg's row buffers. */
enum { SMALL_SCRATCH = 2 << 20 };

#define refuse(status, ...) fail(status, "can't read this JPEG: " __VA_ARGS__)
#define CUT_SHORT "the file is cut short"
#define SPARE_DATA "stray data after the last block was ignored; damage can also cause this"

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

/* The status after a jump, with the cause named where libjpeg gives only a symptom. */
static imgpipe_status failure(const JpegReader *reader)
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
            code >= MARKER_SOF0 && code != 0xff && (code < JPEG_RST0 || code > JPEG_EOI);
        at = (size_t)(marker - bytes) + (has_length ? 2 + (marker[2] << 8 | marker[3]) : 1);
        scans += code == MARKER_SOS;
    }
    return scans;
}

/* libjpeg takes a file that stops between two scans for a whole one. */
static bool has_all_scans(const struct jpeg_decompress_struct *info)
{
    for (int c = 0; c < info->num_components; c++) {
        if (!info->comp_info[c].quant_table) /* set by the component's first scan */
            return false;
        for (int k = 0; info->progressive_mode && k < DCTSIZE2; k++)
            if (info->coef_bits[c][k]) /* how many low bits are still to come, or -1 for all */
                return false;
    }
    return true;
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
        return failure(reader);
    jpeg_create_decompress(info);
    jpeg_mem_src(info, reader->file.bytes, reader->file.size);
    jpeg_save_markers(info, MARKER_EXIF, UINT16_MAX);
    jpeg_save_markers(info, MARKER_ICC, UINT16_MAX);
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
    while (segment && !(segment->marker == MARKER_EXIF &&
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
        return failure(reader);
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

/* ---- The pixels ---- */

/* Inks are stored inverted, so 255 is none. */
static void cmyk_to_rgb(const JpegReader *reader, uint8_t *rgb, uint8_t *cmyk, int width)
{
    if (reader->inks) {
        for (int i = 0; i < 4 * width; i++)
            cmyk[i] = (uint8_t)~cmyk[i];
        icc_convert(reader->inks, rgb, cmyk, (size_t)width);
        return;
    }
    const bool like_pillow = reader->file.like_pillow;
    for (int x = 0; x < width; x++, rgb += 3, cmyk += 4)
        for (int c = 0; c < 3; c++) {
            const int ink = (255 - cmyk[c]) * cmyk[3];
            rgb[c] = (uint8_t)(cmyk[3] - (like_pillow ? (ink + 127) / 255 : ink >> 8));
        }
}

/*
 * libjpeg takes the ends of a cropped row for the image's edges, so the crop has a margin. The last
 * row is always read, since a skip to the end would leave the rest of the data unchecked.
 */
static void read_rows_in_place(struct jpeg_decompress_struct *info, const imgpipe_view *view,
                               Box region)
{
    enum { MARGIN = 8 };
    const int width = view->shape.width, last = view->shape.height - 1;
    JDIMENSION left = (JDIMENSION)imax(region.x - MARGIN, 0);
    JDIMENSION columns = (JDIMENSION)imin(region.x + region.width + MARGIN, width) - left;
    if (info->max_h_samp_factor >
        2) /* libjpeg-turbo 2 crops such chroma wrongly if it reduces it */
        left = 0;
    else
        jpeg_crop_scanline(info, &left, &columns);
    for (int y, end = region.y + region.height; (y = (int)info->output_scanline) <= last;) {
        const int wanted = y < end ? imax(y, region.y) : last;
        if (wanted > y)
            jpeg_skip_scanlines(info, (JDIMENSION)(wanted - y));
        const int count = iclamp(end - wanted, 1, ROWS_AT_ONCE);
        JSAMPROW rows[ROWS_AT_ONCE];
        for (int i = 0; i < count; i++)
            rows[i] = view_row(view, wanted + i) + (size_t)left * (size_t)info->output_components;
        jpeg_read_scanlines(info, rows, count);
    }
}

/* For rows that are CMYK, or not wanted. */
static void read_rows_aside(struct jpeg_decompress_struct *info, const imgpipe_view *view)
{
    JSAMPARRAY row = info->mem->alloc_sarray((j_common_ptr)info, JPOOL_IMAGE,
                                             info->output_width * info->output_components, 1);
    for (int y = 0; y < (int)info->output_height; y++) {
        jpeg_read_scanlines(info, row, 1);
        if (view)
            cmyk_to_rgb((JpegReader *)info, view_row(view, y), *row, view->shape.width);
    }
}

/* Stops after the last block, since what follows may be anything. */
static imgpipe_status read_scans(struct jpeg_decompress_struct *info)
{
    for (int event = 0; event != JPEG_SCAN_COMPLETED || !has_all_scans(info);) {
        event = jpeg_consume_input(info);
        if (event == JPEG_REACHED_EOI)
            return refuse(IMGPIPE_ERROR_DAMAGED, CUT_SHORT ": scans are missing");
    }
    jpeg_start_output(info, info->input_scan_number);
    return IMGPIPE_OK;
}

/* Without a view, the rows are dropped. */
static imgpipe_status read_pixels(JpegReader *reader, const imgpipe_view *view, Portion portion)
{
    struct jpeg_decompress_struct *info = &reader->info;
    if (setjmp(reader->trap.escape))
        return failure(reader);
    info->scale_num = 1;
    info->scale_denom = 1U << portion.reduction;
    info->buffered_image = jpeg_has_multiple_scans(info);
    jpeg_start_decompress(info);
    if (info->buffered_image)
        TRY(read_scans(info));
    if (view && info->out_color_space != JCS_CMYK)
        read_rows_in_place(info, view, portion.region);
    else
        read_rows_aside(info, view);
    const size_t unread = info->src->bytes_in_buffer + (info->unread_marker ? 2 : 0);
    reader->data_end = reader->file.size - (reader->past_end ? 0 : unread);
    return IMGPIPE_OK;
}

/* Every pixel is there, unless the coding is arithmetic, where only a proper end shows that. */
static imgpipe_status read_tail(JpegReader *reader)
{
    struct jpeg_decompress_struct *info = &reader->info;
    const bool needs_end = info->arith_code;
    if (!setjmp(reader->trap.escape)) {
        int event;
        do
            event = jpeg_consume_input(info);
        while (event != JPEG_REACHED_EOI && event != JPEG_REACHED_SOS);
        if (event == JPEG_REACHED_EOI)
            return IMGPIPE_OK;
    } else if (needs_end || reader->trap.status == IMGPIPE_ERROR_MEMORY) {
        return failure(reader);
    }
    warnings_add(&reader->warnings, SPARE_DATA);
    return IMGPIPE_OK;
}

static imgpipe_status read_with_libjpeg(JpegReader *reader, const imgpipe_view *view,
                                        Portion portion)
{
    TRY(read_pixels(reader, view, portion));
    return read_tail(reader);
}

static imgpipe_status read_image(Isa isa, JpegReader *reader, Portion portion, imgpipe_image *image,
                                 Remarks *remarks)
{
    TRY(image_reset(image, shape_reduced(jpeg_reader_header(reader).shape, portion.reduction)));
    TRY(jpeg_reader_metadata(reader, &image->metadata));
    if (reader->info.num_components == 4 && !reader->file.like_pillow)
        TRY(icc_consume(&image->metadata.profile, ICC_CMYK, false, &reader->warnings,
                        &reader->inks));
    bool is_done;
    TRY(jpeg_simd_read(isa, reader, portion, &image->view, &is_done));
    if (!is_done)
        return read_with_libjpeg(reader, &image->view, portion);
    remarks->decoder = JPEG_SIMD_NAME;
    return IMGPIPE_OK;
}

imgpipe_status jpeg_decode_with(Isa isa, const Probe *probe, Portion portion, imgpipe_image *image,
                                Remarks *remarks)
{
    JpegReader reader;
    imgpipe_status status = jpeg_reader_open(&reader, probe);
    if (!status)
        status = read_image(isa, &reader, portion, image, remarks);
    warnings_merge(&remarks->warnings, &reader.warnings);
    jpeg_reader_close(&reader);
    return status;
}

imgpipe_status jpeg_decode(const Probe *probe, Portion portion, imgpipe_image *image,
                           Remarks *remarks)
{
    return jpeg_decode_with(probe->is_reference ? ISA_PORTABLE : isa_best(), probe, portion, image,
                            remarks);
}

imgpipe_status jpeg_check(const Probe *probe, Remarks *remarks, size_t *data_end)
{
    JpegReader reader;
    imgpipe_status status = jpeg_reader_open(&reader, probe);
    if (!status)
        status = read_with_libjpeg(&reader, NULL, (Portion){.reduction = MAX_REDUCTION});
    warnings_merge(&remarks->warnings, &reader.warnings);
    *data_end = reader.data_end;
    jpeg_reader_close(&reader);
    return status;
}

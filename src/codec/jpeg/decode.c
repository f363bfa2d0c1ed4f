/* A JPEG's pixels: by our kernels where they serve, and else by libjpeg. */
#include "src/codec/jpeg/read.h"
#include "src/codec/jpeg/simd.h"

enum { ROWS_AT_ONCE = 16 };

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
        return jpeg_reader_failure(reader);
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
        return jpeg_reader_failure(reader);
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

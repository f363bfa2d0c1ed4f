/* What a page's tags say of its layout and its metadata. */
#include "src/codec/tiff/tiff.h"

#include <math.h>

#include "src/codec/gpu.h"
#include "src/codec/metadata/iptc.h"
#include "src/codec/tiff/directory.h"
#include "src/codec/tiff/storage.h"

#define unsupported(...) tiff_refuse(IMGPIPE_ERROR_UNSUPPORTED, __VA_ARGS__)

/* Where the decompressor can give RGB or gray itself, asks it to. */
static imgpipe_status choose_decompression(TiffReader *reader)
{
    TIFF *tiff = reader->file.tiff;
    const unsigned compression = reader->compression = tiff_tag_or(tiff, TIFFTAG_COMPRESSION, 1);
    const TIFFCodec *codec = TIFFFindCODEC(compression);
    if (!codec)
        return unsupported("compression method %u is not supported", compression);
    if (!TIFFIsCODECConfigured(compression))
        return unsupported("this libtiff is built without %s compression", codec->name);
    reader->samples = tiff_tag_or(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    reader->planar =
        reader->samples > 1 && tiff_tag_or(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    reader->photometric = tiff_tag_or(tiff, TIFFTAG_PHOTOMETRIC,
                                      reader->samples >= 3  ? PHOTOMETRIC_RGB
                                      : tiff_is_fax(reader) ? PHOTOMETRIC_MINISWHITE
                                                            : PHOTOMETRIC_MINISBLACK);
    if (reader->photometric == PHOTOMETRIC_YCBCR && reader->samples == 1) {
        reader->photometric = PHOTOMETRIC_MINISBLACK;
    } else if (reader->photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
               !reader->planar) {
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        reader->photometric = PHOTOMETRIC_RGB;
    } else if (compression == COMPRESSION_SGILOG || compression == COMPRESSION_SGILOG24) {
        TIFFSetField(tiff, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_8BIT);
        reader->photometric =
            reader->photometric == PHOTOMETRIC_LOGL ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
    }
    return IMGPIPE_OK;
}

static imgpipe_status read_sample_type(TiffReader *reader)
{
    TIFF *tiff = reader->file.tiff;
    const unsigned bits = reader->bits = tiff_tag_or(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    const unsigned format = reader->sample_format = tiff_tag_or(tiff, TIFFTAG_SAMPLEFORMAT, 1);
    if (format > SAMPLEFORMAT_VOID)
        return unsupported("complex samples are not supported");
    const bool is_float = format == SAMPLEFORMAT_IEEEFP;
    if (is_float ? bits != 16 && bits != 32 && bits != 64 : !bits || (bits > 32 && bits != 64))
        return unsupported("%u-bit %s samples are not supported", bits,
                           is_float ? "floating-point" : "integer");
    reader->has_signed_ids = reader->wants_ids && format == SAMPLEFORMAT_INT;
    if (reader->has_signed_ids)
        reader->sample_format = SAMPLEFORMAT_UINT;
    const bool is_jpeg =
        reader->compression == COMPRESSION_JPEG || reader->compression == COMPRESSION_OJPEG;
    return is_jpeg && bits != 8 ? unsupported("%u-bit JPEG is not supported", bits) : IMGPIPE_OK;
}

static imgpipe_status read_palette(TiffReader *reader)
{
    uint16_t **map = reader->map;
    if (reader->bits > 16 || reader->sample_format == SAMPLEFORMAT_IEEEFP ||
        !TIFFGetField(reader->file.tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return tiff_refuse(IMGPIPE_ERROR_DAMAGED, "its palette is missing");
    /* Colours should have 16 bits, but some writers store 8. */
    unsigned all = 0;
    for (int i = 0; i < 1 << reader->bits; i++)
        all |= map[0][i] | map[1][i] | map[2][i];
    reader->map_shift = all > UINT8_MAX ? 8 : 0;
    if (reader->wants_ids) {
        reader->photometric = PHOTOMETRIC_MINISBLACK;
        return IMGPIPE_OK;
    }
    bool bilevel = reader->bits == 1 && reader->samples == 1;
    const int white = !map[0][0];
    for (int c = 0; c < 3 && bilevel; c++)
        bilevel = map[c][white] >> reader->map_shift == UINT8_MAX && !map[c][!white];
    if (bilevel)
        reader->photometric = white == 0 ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
    return IMGPIPE_OK;
}

static imgpipe_status begin_conversion(TiffReader *reader)
{
    char reason[1024] = "";
    if (reader->samples != 3 || reader->sample_format == SAMPLEFORMAT_IEEEFP)
        return unsupported("YCbCr is supported only as three integer samples");
    TIFFRGBAImage rgba = {0};
    if (!TIFFRGBAImageBegin(&rgba, reader->file.tiff, true, reason))
        return unsupported("this kind of YCbCr is not supported (%s)", reason);
    reader->rgba = rgba;
    uint16_t across, down = 1;
    TIFFGetFieldDefaulted(rgba.tif, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    reader->band = down;
    return IMGPIPE_OK;
}

static imgpipe_status read_colour_model(TiffReader *reader)
{
    reader->band = reader->colours = 1;
    switch (reader->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
        return IMGPIPE_OK;
    case PHOTOMETRIC_PALETTE:
        return read_palette(reader);
    case PHOTOMETRIC_RGB:
        reader->colours = 3;
        return IMGPIPE_OK;
    case PHOTOMETRIC_YCBCR:
        reader->colours = 3;
        return begin_conversion(reader);
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
        reader->colours = reader->samples < 3 ? 1 : 3; /* L may stand alone */
        return (reader->bits == 8 || reader->bits == 16) &&
                       reader->sample_format != SAMPLEFORMAT_IEEEFP
                   ? IMGPIPE_OK
                   : unsupported("Lab is supported only as integers of 8 or 16 bits");
    case PHOTOMETRIC_SEPARATED:
        reader->colours = 4;
        return reader->samples >= 4 &&
                       tiff_tag_or(reader->file.tiff, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK
                   ? IMGPIPE_OK
                   : unsupported("inks other than CMYK are not supported");
    default:
        return unsupported("photometric interpretation %u is not supported", reader->photometric);
    }
}

static imgpipe_status find_alpha(TiffReader *reader)
{
    if (reader->samples < reader->colours)
        return tiff_refuse(IMGPIPE_ERROR_DAMAGED, "it has too few samples for its colours");
    uint16_t count = 0, *kinds = NULL;
    TIFFGetField(reader->file.tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    /* OpenCV 4.6 writes straight alpha without saying so. */
    const bool is_untagged = reader->samples == reader->colours + 1 &&
                             !tiff_has_tag(&reader->bytes, reader->directory, TIFFTAG_EXTRASAMPLES);
    reader->alpha = is_untagged ? reader->colours : TIFF_NO_ALPHA;
    for (int i = 0, sample = reader->samples - count; i < count; i++, sample++)
        if (reader->alpha == TIFF_NO_ALPHA && sample >= reader->colours &&
            kinds[i] != EXTRASAMPLE_UNSPECIFIED) {
            reader->alpha = sample;
            reader->premultiplied =
                kinds[i] == EXTRASAMPLE_ASSOCALPHA && reader->photometric != PHOTOMETRIC_PALETTE;
        }
    return reader->premultiplied &&
                   (reader->photometric == PHOTOMETRIC_SEPARATED || tiff_is_lab(reader))
               ? unsupported("CMYK or Lab with premultiplied alpha is not supported")
               : IMGPIPE_OK;
}

static imgpipe_status read_geometry(TiffReader *reader)
{
    TIFF *tiff = reader->file.tiff;
    uint32_t width = 0, height = 0, depth = 1;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    if (width > INT32_MAX || height > INT32_MAX)
        return tiff_refuse(IMGPIPE_ERROR_LIMIT, "%ux%u is too many pixels", width, height);
    if (depth > 1)
        return unsupported("volumes are not supported");
    reader->block_width = width;
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &reader->block_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &reader->block_height);
    } else {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &reader->block_height);
    }
    const int colours = reader->colours == 1 && reader->photometric != PHOTOMETRIC_PALETTE ? 1 : 3;
    const bool is_16bit = reader->bits > 8 && !reader->rgba.tif;
    const imgpipe_format format = format_make(colours + (reader->alpha != TIFF_NO_ALPHA), is_16bit);
    reader->header.shape = (imgpipe_shape){(int)width, (int)height, format};
    reader->header.orientation = tiff_tag_or(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    reader->bilevel = reader->bits == 1 && format == IMGPIPE_GRAY8;
    return IMGPIPE_OK;
}

imgpipe_status tiff_open_page(TiffReader *reader, const Probe *probe, int number)
{
    *reader = (TiffReader){.bytes = {(uint8_t *)probe->bytes, probe->size, 0},
                           .wants_ids = probe->wants_ids};
    TiffPage page;
    TRY(tiff_find_page(probe, number, &page));
    reader->directory = page.directory;
    reader->header.pages = page.pages;
    reader->is_reduced = page.is_reduced;
    /* Without reading the first directory, and with the strips as they are stored. */
    TRY(tiff_open(&reader->file, &reader->bytes, "rhc"));
    if (!TIFFSetSubDirectory(reader->file.tiff, page.directory))
        return tiff_failure(&reader->file);
    TRY(choose_decompression(reader));
    TRY(read_sample_type(reader));
    TRY(read_colour_model(reader));
    TRY(find_alpha(reader));
    return read_geometry(reader);
}

void tiff_close_page(TiffReader *reader)
{
    if (reader->rgba.tif)
        TIFFRGBAImageEnd(&reader->rgba);
    icc_close(reader->icc);
    buffer_free(&reader->black);
    tiff_close(&reader->file);
}

static void weigh_for_gpu(const TiffReader *reader, Header *header)
{
    TiffStorage storage;
    if (!tiff_find_storage(reader, &storage))
        return;
    const bool is_coded = reader->compression != COMPRESSION_NONE;
    const double coded_cost = reader->compression == COMPRESSION_LZW ? 6 : is_coded ? 3 : 0;
    header_mark_for_gpu(header, (LosslessLoad){storage.coded_size, storage.size, coded_cost,
                                               is_coded ? 1 : 0, tiff_is_deflate(reader)});
}

imgpipe_status tiff_inspect(const Probe *probe, int page, Header *header)
{
    TiffReader reader;
    const imgpipe_status status = tiff_open_page(&reader, probe, page);
    if (!status) {
        *header = reader.header;
        header->scratch = tiff_scratch_size(&reader);
        if (reader.photometric == PHOTOMETRIC_SEPARATED) /* for the black ink */
            header->scratch += shape_pixels(header->shape) * sizeof(uint16_t);
        header->has_palette = reader.map[0] != NULL;
        weigh_for_gpu(&reader, header);
    }
    tiff_close_page(&reader);
    return status;
}

imgpipe_status tiff_read_metadata(const TiffReader *reader, Metadata *metadata)
{
    TIFF *tiff = reader->file.tiff;
    float x = 0, y = 0;
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &x);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &y);
    const unsigned unit = tiff_tag_or(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    if (x > 0 && y > 0 && isfinite(x + y) && unit != RESUNIT_NONE) {
        metadata->x_dpi = unit == RESUNIT_INCH ? x : x * 2.54;
        metadata->y_dpi = unit == RESUNIT_INCH ? y : y * 2.54;
    }
    uint16_t *const *map = reader->map;
    const int shift = reader->map_shift;
    for (int i = 0; reader->wants_ids && map[0] && i < 1 << reader->bits; i++)
        palette_add(&metadata->palette, (uint8_t)(map[0][i] >> shift),
                    (uint8_t)(map[1][i] >> shift), (uint8_t)(map[2][i] >> shift));
    uint32_t size;
    void *profile;
    if (TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &profile))
        TRY(buffer_append(&metadata->profile, profile, size));
    const Buffer *file = &reader->bytes;
    TRY(tiff_extract_bytes(file, reader->directory, TIFFTAG_XMLPACKET, &metadata->xmp));
    TRY(tiff_extract_bytes(file, reader->directory, TIFFTAG_RICHTIFFIPTC, &metadata->iptc));
    if (!metadata->iptc.size)
        TRY(tiff_extract_bytes(file, reader->directory, TIFFTAG_PHOTOSHOP, &metadata->iptc));
    iptc_unwrap(&metadata->iptc);
    return tiff_extract_exif(file, reader->directory, &metadata->exif);
}

/* Pillow and NumPy keep small numbers in deep integers, which scaling would make all one level. */
static imgpipe_status read_deep_gray(TiffReader *reader, const imgpipe_view *view, Remarks *remarks)
{
    reader->as_16_bits = true;
    TRY(tiff_read_blocks(reader, view));
    if (!reader->needs_depth) {
        if (!reader->wants_ids)
            warnings_add(&remarks->warnings,
                         "its samples all fit 16 bits, and were read as 16-bit ones");
        return IMGPIPE_OK;
    }
    warnings_add(&remarks->warnings,
                 "its samples were scaled from their type's whole range to 16 bits");
    reader->as_16_bits = false;
    return tiff_read_blocks(reader, view);
}

static imgpipe_status read_image(TiffReader *reader, imgpipe_image *image, Remarks *remarks)
{
    reader->warnings = &remarks->warnings;
    TRY(tiff_check_blocks(reader));
    TRY(image_reset(image, reader->header.shape));
    image->is_mask = reader->bilevel;
    TRY(tiff_read_metadata(reader, &image->metadata));
    TRY(tiff_take_profile(reader, image));
    if (reader->samples == 1 && reader->bits >= 32 && reader->sample_format != SAMPLEFORMAT_IEEEFP)
        TRY(read_deep_gray(reader, &image->view, remarks));
    else
        TRY(tiff_read_blocks(reader, &image->view));
    tiff_finish(reader, &image->view);
    if (reader->bad_lines)
        warnings_add(&remarks->warnings,
                     "its fax data has bad lines, so pixels in and below them may be wrong");
    remarks->is_partial = reader->samples > reader->colours + (reader->alpha != TIFF_NO_ALPHA);
    if (remarks->is_partial)
        warnings_add(&remarks->warnings, "its bands beyond colour and alpha were not read");
    remarks->stored_max = reader->bits < 16 ? (1 << reader->bits) - 1 : 0;
    remarks->is_signed = reader->has_signed_ids && reader->bits <= 16;
    remarks->is_rounded =
        reader->sample_format == SAMPLEFORMAT_IEEEFP || (reader->bits > 16 && !reader->as_16_bits);
    return IMGPIPE_OK;
}

imgpipe_status tiff_decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    TiffReader reader;
    imgpipe_status status = tiff_open_page(&reader, probe, page);
    if (!status)
        status = read_image(&reader, image, remarks);
    if (reader.is_reduced)
        warnings_add(&remarks->warnings, "its only page is marked as a thumbnail");
    tiff_close_page(&reader);
    return status;
}

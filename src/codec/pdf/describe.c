/* From an image's dictionary and its place on the page to a PdfImage. */
#include <math.h>
#include <string.h>

#include "kernels/orientation.h"
#include "src/codec/pdf/reader.h"

/* In points: sizes that differ by less are one, and an overhang of less is a writer's rounding. */
#define ROUNDING 0.01
#define SLIGHT_OVERHANG 1.0

/* An image of this share of the page is taken to hide what lies beneath it. */
#define COVERING_SHARE 0.95

#define MAX_SLANT_DEGREES 15.0
#define MIN_DPI 0.01
#define MAX_DPI 400000.0

/* ---- Colours ---- */

typedef struct ColourModel {
    int components;
    bool is_tint; /* 1 is black */
} ColourModel;

static imgpipe_status read_model(PdfReader *self, qpdf_oh space, ColourModel *model,
                                 Buffer *profile)
{
    static const struct {
        const char *name;
        int components;
    } plain[] = {{"/DeviceGray", 1}, {"/CalGray", 1},    {"/DeviceRGB", 3},
                 {"/CalRGB", 3},     {"/DeviceCMYK", 4}, {"/CalCMYK", 4}};
    const qpdf_oh family = pdf_item(self, space, 0), detail = pdf_item(self, space, 1);
    *model = (ColourModel){0};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (pdf_is_name(self, family, plain[i].name))
            model->components = plain[i].components;
    if (pdf_is_name(self, family, "/Separation") &&
        (pdf_is_name(self, detail, "/Black") || pdf_is_name(self, detail, "/All")))
        *model = (ColourModel){1, true};
    if (pdf_is_name(self, family, "/ICCBased")) {
        model->components = pdf_integer(self, detail, "/N", 0);
        if (profile)
            TRY(pdf_read_stream(self, detail, PDF_MAX_PROFILE, profile));
    }
    if (model->components == 1 || model->components == 3 || model->components == 4)
        return IMGPIPE_OK;
    return pdf_unsupported("its image's colour space %.40s is not supported",
                           pdf_name(self, family));
}

static imgpipe_status convert_inks(PdfImage *image, const Buffer *table, Buffer *profile)
{
    const IccTransform *inks;
    TRY(icc_consume(profile, ICC_CMYK, false, &(Warnings){0}, &inks));
    if (inks)
        icc_convert(inks, image->palette, table->data, (size_t)image->palette_size);
    image->has_guessed_inks = !inks;
    icc_close(inks);
    return IMGPIPE_OK;
}

static imgpipe_status read_palette(PdfReader *self, qpdf_oh space, PdfImage *image, Buffer *profile,
                                   Buffer *table)
{
    ColourModel base;
    TRY(read_model(self, pdf_item(self, space, 1), &base, profile));
    const qpdf_oh lookup = pdf_item(self, space, 3);
    if (pdf_is(self, lookup, ot_string)) {
        size_t size;
        const char *bytes = self->lib->oh_get_binary_string_value(self->file, lookup, &size);
        TRY(buffer_append(table, bytes, size));
    } else {
        TRY(pdf_read_stream(self, lookup, 1 << 16, table));
    }
    const int highest = iclamp((int)pdf_number(self, pdf_item(self, space, 2), 0), 0, 255);
    image->palette_size = (int)size_min((size_t)highest + 1, table->size / (size_t)base.components);
    for (int i = 0; i < image->palette_size; i++) {
        const uint8_t *entry = table->data + (ptrdiff_t)i * base.components;
        for (int c = 0; c < 3; c++)
            image->palette[i][c] = base.components == 4   ? level_of_inks(entry[c], entry[3])
                                   : base.components == 3 ? entry[c]
                                   : base.is_tint         ? (uint8_t) ~*entry
                                                          : *entry;
    }
    if (base.components == 4 && profile)
        TRY(convert_inks(image, table, profile));
    return image->palette_size ? IMGPIPE_OK : pdf_damaged("a palette is empty");
}

static imgpipe_status read_colours(PdfReader *self, const PdfDrawing *drawing, PdfImage *image,
                                   Buffer *profile)
{
    const qpdf_oh space = pdf_key(self, drawing->image, "/ColorSpace");
    ColourModel model = {.components = 1};
    if (pdf_flag(self, drawing->image, "/ImageMask")) {
        image->bits = 1;
        image->palette_size = 2;
        memcpy(image->palette[0], drawing->ink, 3);
        memset(image->palette[1], 255, 3);
    } else if (pdf_is_name(self, pdf_item(self, space, 0), "/Indexed")) {
        Buffer table = {0};
        const imgpipe_status status = read_palette(self, space, image, profile, &table);
        buffer_free(&table);
        TRY(status);
    } else if (image->coding == CODING_JPX && pdf_is(self, space, ot_null)) {
        model.components = 0;
    } else {
        TRY(read_model(self, space, &model, profile));
    }
    image->components = model.components;
    if (image->bits < 1 || image->bits > 16 || image->bits & (image->bits - 1))
        return pdf_damaged("an image has %d bits a sample", image->bits);
    if (image->bits == 16 && (image->palette_size || image->components == 4))
        return pdf_unsupported("CMYK or a palette of 16 bits is not supported");

    double given[8];
    const bool is_given =
        image->coding != CODING_JPX &&
        pdf_numbers(self, pdf_key(self, drawing->image, "/Decode"), 2 * model.components, given);
    const double highest = image->palette_size ? (1 << image->bits) - 1 : 1;
    for (int c = 0; c < 4; c++)
        for (int end = 0; end < 2; end++) {
            const double value =
                is_given && c < model.components ? given[2 * c + end] : end * highest;
            image->decode[c][end] = model.is_tint ? 1 - value : value;
        }
    return IMGPIPE_OK;
}

/* ---- Coding ---- */

static imgpipe_status read_predictor(const PdfReader *self, qpdf_oh parameters, PdfImage *image)
{
    image->predictor = pdf_integer(self, parameters, "/Predictor", 1);
    if (image->predictor < PREDICTOR_TIFF)
        return IMGPIPE_OK;
    const int columns = pdf_integer(self, parameters, "/Columns", 1);
    const int colours = iclamp(pdf_integer(self, parameters, "/Colors", 1), 0, 65);
    const int bits = iclamp(pdf_integer(self, parameters, "/BitsPerComponent", 8), 0, 65);
    image->predictor_bits = bits;
    image->predictor_step = (colours * bits + 7) / 8;
    const bool fits =
        columns > 0 && image->predictor_step <= 8 &&
        ceil_div((size_t)columns * (size_t)(colours * bits), 8) == pdf_row_size(image);
    if (fits && (image->predictor >= PREDICTOR_PNG ||
                 (image->predictor == PREDICTOR_TIFF && (bits == 8 || bits == 16))))
        return IMGPIPE_OK;
    return pdf_unsupported("its image's predictor is not supported");
}

static imgpipe_status read_fax(const PdfReader *self, qpdf_oh parameters, PdfImage *image)
{
    image->fax_k = pdf_integer(self, parameters, "/K", 0);
    image->fax_columns = pdf_integer(self, parameters, "/Columns", 1728);
    image->is_byte_aligned = pdf_flag(self, parameters, "/EncodedByteAlign");
    image->black_is_1 = pdf_flag(self, parameters, "/BlackIs1");
    if (image->components != 1 || image->fax_columns < image->width ||
        ceil_div((size_t)image->fax_columns, 8) != ceil_div((size_t)image->width, 8))
        return pdf_damaged("its fax data does not fit its image");
    return image->fax_k < 0 && image->is_byte_aligned
               ? pdf_unsupported("Group 4 with EncodedByteAlign is not supported")
               : IMGPIPE_OK;
}

/* Where nothing but paper lies beneath, a soft mask only mixes the image with white. */
static imgpipe_status read_transparency(const PdfReader *self, const PdfDrawing *drawing,
                                        PdfImage *image)
{
    const qpdf_oh object = drawing->image, mask = pdf_key(self, object, "/SMask");
    const bool has_mask = !pdf_is(self, mask, ot_null);
    const int in_data =
        image->coding == CODING_JPX ? pdf_integer(self, object, "/SMaskInData", 0) : 0;
    image->has_alpha_in_data = in_data && !has_mask;
    if (in_data > 1 || !pdf_is(self, pdf_key(self, mask, "/Matte"), ot_null))
        return pdf_unsupported("its image has premultiplied transparency, which is not supported");
    if (!has_mask && !pdf_is(self, pdf_key(self, object, "/Mask"), ot_null))
        return pdf_unsupported(
            "its image has transparency by a stencil or a colour key, which is not supported");
    if (drawing->has_marks_beneath && (has_mask || in_data || pdf_flag(self, object, "/ImageMask")))
        return pdf_unsupported("it is no scan, since text or drawings show through its image");
    return IMGPIPE_OK;
}

imgpipe_status pdf_describe(PdfReader *self, const PdfDrawing *drawing, const Filters *filters,
                            PdfImage *image, Buffer *profile)
{
    const qpdf_oh object = drawing->image;
    const PdfCoding coding = filters->coding;
    *image = (PdfImage){
        coding || !filters->is_deflated ? coding : CODING_FLATE,
        pdf_integer(self, object, "/Width", 0), pdf_integer(self, object, "/Height", 0),
        coding == CODING_CCITT ? 1
        : coding               ? 8
                               : pdf_integer(self, object, "/BitsPerComponent", 0),
        .colour_transform = pdf_integer(self, filters->parameters, "/ColorTransform", -1)};
    if (image->width < 1 || image->height < 1)
        return pdf_damaged("an image has no pixels");
    TRY(read_transparency(self, drawing, image));
    TRY(read_colours(self, drawing, image, profile));
    if (coding == CODING_JPX && image->components == 4)
        return pdf_unsupported("JPEG 2000 in CMYK is not supported");
    if (coding == CODING_CCITT)
        return read_fax(self, filters->parameters, image);
    return coding ? IMGPIPE_OK : read_predictor(self, filters->parameters, image);
}

/* ---- Placing ---- */

/* One axis of the upright image. */
typedef struct PageAxis {
    double length, dpi;
    int first, count; /* of the pixels that are shown */
} PageAxis;

static int hidden_pixels(double overhang, double pixel, int count)
{
    return overhang > SLIGHT_OVERHANG ? (int)fmin(round(overhang / pixel), count) : 0;
}

static imgpipe_status place_axis(const PdfDrawing *drawing, int axis, PageAxis *extent,
                                 Margins *margins)
{
    const PdfMatrix m = drawing->matrix;
    const int count = extent->count;
    const double pixel = extent->length / count, dpi = POINTS_PER_INCH / pixel;
    const double centre = axis ? m.f + (m.b + m.d) / 2 : m.e + (m.a + m.c) / 2;
    if (!(dpi >= MIN_DPI && dpi <= MAX_DPI && isfinite(centre)))
        return pdf_unsupported("its image is drawn at an absurd size");
    const double start = centre - extent->length / 2, end = start + extent->length;
    extent->first = hidden_pixels(drawing->clip.sides[axis] - start, pixel, count);
    const int after = hidden_pixels(end - drawing->clip.sides[2 + axis], pixel, count);
    extent->count = count - extent->first - after;
    if (extent->count < 1)
        return pdf_unsupported("its image lies outside the page");
    const bool is_whole = fabs(pixel * dpi / round(dpi) - pixel) * count < ROUNDING;
    extent->dpi = is_whole ? round(dpi) : dpi;
    const double gaps[2] = {start + extent->first * pixel - drawing->paper.sides[axis],
                            drawing->paper.sides[2 + axis] - (end - after * pixel)};
    for (int side = 0; side < 2; side++)
        margins->sides[2 * side + axis] = fabs(gaps[side]) < ROUNDING ? 0 : gaps[side];
    return IMGPIPE_OK;
}

imgpipe_status pdf_place(const PdfDrawing *drawing, PdfImage *image, Margins *margins,
                         Warnings *warnings)
{
    /* Along a stored row the page is crossed by (a, b), and down a column by (-c, -d). */
    const PdfMatrix m = drawing->matrix;
    const bool swaps = fabs(m.b) > fabs(m.a);
    const bool goes_left = swaps ? m.c > 0 : m.a < 0, goes_up = swaps ? m.b < 0 : m.d > 0;
    image->orientation = 4 * swaps + (goes_left ? 2 + goes_up : goes_up ? 4 : 1);
    const double slant = fmax(atan2(fabs(swaps ? m.a : m.b), fabs(swaps ? m.b : m.a)),
                              atan2(fabs(swaps ? m.d : m.c), fabs(swaps ? m.c : m.d))) *
                         180 / M_PI;
    if (slant > MAX_SLANT_DEGREES)
        return pdf_unsupported("it is no scan, since its image is slanted");
    if (slant > 0.01)
        warnings_add(warnings, "it shows an image at a slant, which is not applied; see deskew");

    PageAxis stored[2] = {{hypotl(m.a, m.b), .count = image->width},
                          {hypotl(m.c, m.d), .count = image->height}};
    PageAxis *across = &stored[swaps], *down = &stored[!swaps];
    const imgpipe_shape upright = {across->count, down->count, IMGPIPE_GRAY8};
    TRY(place_axis(drawing, 0, across, margins));
    TRY(place_axis(drawing, 1, down, margins));
    image->shown = stored_region((Box){across->first, down->first, across->count, down->count},
                                 upright, image->orientation);
    image->x_dpi = stored[0].dpi;
    image->y_dpi = stored[1].dpi;

    const double *paper = drawing->paper.sides, *gap = margins->sides;
    const double share = (1 - (gap[0] + gap[2]) / (paper[2] - paper[0])) *
                         (1 - (gap[1] + gap[3]) / (paper[3] - paper[1]));
    return drawing->has_marks_beneath && !(share >= COVERING_SHARE)
               ? pdf_unsupported("it is no scan, since it has text or drawings beside its image")
               : IMGPIPE_OK;
}

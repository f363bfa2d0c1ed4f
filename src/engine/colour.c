#include "src/engine/colour.h"

#include "src/base/error.h"
#include "src/codec/exif.h"
#include "src/codec/png/colour.h"

/* ---- Operands, whose levels are taken as they are ---- */

static bool is_neutral(const imgpipe_view *view)
{
    const imgpipe_format format = view->shape.format;
    for (int y = 0; y < view->shape.height && format_colours(format) > 1; y++)
        for (int x = 0; x < view->shape.width; x++) {
            const bool shows = !format_has_alpha(format) || view_get(view, x, y, 3);
            const int green = view_get(view, x, y, 1);
            if (shows && (view_get(view, x, y, 0) != green || view_get(view, x, y, 2) != green))
                return false;
        }
    return true;
}

imgpipe_status operands_note_colours(imgpipe_pipeline *pipeline)
{
    for (int i = 0; i < pipeline->count; i++) {
        const Op *op = &pipeline->ops[i];
        if (!op->file)
            continue;
        bool is_srgb;
        TRY(space_is_srgb(op->file->image, &is_srgb));
        op->file->colours = !is_srgb                             ? OPERAND_OTHER_SPACE
                            : is_neutral(&op->file->image->view) ? OPERAND_NEUTRAL
                                                                 : OPERAND_SRGB;
    }
    return IMGPIPE_OK;
}

/* The op's operand, if that is a file and its colours depend on their space. */
static const OperandFile *coloured_operand(const imgpipe_pipeline *pipeline, const Op *op)
{
    const OperandFile *file = op->other > 0 ? pipeline_op(pipeline, op->other)->file : NULL;
    return file && file->colours != OPERAND_NEUTRAL ? file : NULL;
}

/* It meets the pixels of `node`, which come from `image`. */
static imgpipe_status check_operand(const OperandFile *file, const imgpipe_image *image,
                                    NodeTraits node, Warnings *warnings)
{
    if (file->colours == OPERAND_OTHER_SPACE) {
        if (node.is_srgb || !space_is_same(&file->image->metadata, &image->metadata))
            warnings_add(warnings,
                         "the colour profile of %s was ignored; convert that file with srgb first",
                         file->path);
        return IMGPIPE_OK;
    }
    bool is_srgb = node.is_srgb;
    if (!is_srgb)
        TRY(space_is_srgb(image, &is_srgb));
    if (!is_srgb)
        warnings_add(warnings,
                     "%s is in sRGB and this image is not, so its colours shift; put srgb first",
                     file->path);
    return IMGPIPE_OK;
}

/* ---- srgb ---- */

static void warn_of_unconverted(const ColourTags *tags, Warnings *warnings)
{
    const char *chunk = png_colour_that_matters(tags, false);
    if (tags->has[COLOUR_CICP] && cicp_is_hdr(tags->data[COLOUR_CICP]))
        warnings_add(warnings, "it is HDR, and srgb does no tone mapping, so it was not converted");
    else if (chunk)
        warnings_add(warnings,
                     "srgb does not know the colour space that the file gives as %s, so it was "
                     "not converted",
                     chunk);
}

static imgpipe_status borrow_for(ProfileLoan *loan, imgpipe_format format,
                                 const imgpipe_image *image, ProfileTables *tables,
                                 Warnings *warnings)
{
    if (!space_is_described(&image->metadata)) {
        warn_of_unconverted(&image->metadata.colour, warnings);
        return IMGPIPE_OK;
    }
    const bool is_16bit = format_is_16bit(format);
    const IccTransform **transform = &loan->of[is_16bit];
    if (!*transform)
        TRY(space_open(image, is_16bit, transform));
    if (!*transform)
        return IMGPIPE_OK;
    if (format_colours(format) != format_colours(image->view.shape.format))
        warnings_add(warnings, "the colour profile no longer fits the pixels; put srgb first");
    else if ((*transform)->fault)
        warnings_add(warnings, "the colour profile %s, so the pixels were taken for sRGB",
                     (*transform)->fault);
    else if ((*transform)->tables.kind != ICC_IDLE)
        tables->of[is_16bit] = &(*transform)->tables;
    return IMGPIPE_OK;
}

static bool heeds_colour(const imgpipe_pipeline *pipeline)
{
    for (int i = 0; i < pipeline->count; i++) {
        const Op *op = &pipeline->ops[i];
        if ((op->traits & OP_APPLIES_PROFILE) || coloured_operand(pipeline, op))
            return true;
    }
    return false;
}

imgpipe_status profile_borrow(ProfileLoan *loan, const imgpipe_pipeline *pipeline,
                              const imgpipe_image *image, ProfileTables *tables, Warnings *warnings)
{
    *tables = (ProfileTables){0};
    if (!heeds_colour(pipeline))
        return IMGPIPE_OK;
    NodeTraits nodes[PIPELINE_MAX_NODES];
    pipeline_traits(pipeline, image->view.shape.format, false, nodes);
    for (int i = 0; i < pipeline->count; i++) {
        const Op *op = &pipeline->ops[i];
        if ((op->traits & OP_APPLIES_PROFILE) && !nodes[op->from].is_srgb)
            TRY(borrow_for(loan, nodes[op->from].format, image, tables, warnings));
        const OperandFile *file = coloured_operand(pipeline, op);
        if (file)
            TRY(check_operand(file, image, nodes[op->from], warnings));
    }
    return IMGPIPE_OK;
}

void profile_return(ProfileLoan *loan)
{
    for (size_t i = 0; i < COUNT_OF(loan->of); i++)
        icc_close(loan->of[i]);
}

void metadata_mark_srgb(Metadata *metadata)
{
    metadata->profile.size = 0;
    metadata->colour = (ColourTags){0};
    exif_mark_srgb(&metadata->exif);
}

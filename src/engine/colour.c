#include "src/engine/colour.h"

#include <string.h>

#include "src/base/error.h"
#include "src/codec/exif.h"
#include "src/codec/png/colour.h"

static imgpipe_status borrow_for(ProfileLoan *loan, imgpipe_format format,
                                 const imgpipe_image *image, ProfileTables *tables,
                                 Warnings *warnings)
{
    const Metadata *metadata = &image->metadata;
    const bool is_16bit = format_is_16bit(format), is_gray = format_colours(format) == 1;
    if (!metadata->profile.size) {
        const char *chunk = png_colour_that_matters(&metadata->colour, false);
        if (chunk)
            warnings_add(warnings,
                         "srgb needs an ICC profile, so the colour space that the file gives as %s "
                         "was not converted",
                         chunk);
        return IMGPIPE_OK;
    }
    if (format_colours(format) != format_colours(image->view.shape.format)) {
        warnings_add(warnings, "the colour profile no longer fits the pixels; put srgb first");
        return IMGPIPE_OK;
    }
    const IccTransform **transform = &loan->of[is_16bit];
    if (!*transform)
        TRY(icc_open(&metadata->profile, is_gray ? ICC_GRAY : ICC_RGB, is_16bit, transform));
    if ((*transform)->fault)
        warnings_add(warnings, "the colour profile %s, so the pixels were taken for sRGB",
                     (*transform)->fault);
    else if ((*transform)->tables.kind != ICC_IDLE)
        tables->of[is_16bit] = &(*transform)->tables;
    return IMGPIPE_OK;
}

/* An operand's levels are taken as they are. `beside` is the profile of the pixels that they meet.
 */
static imgpipe_status check_operand(const OperandFile *file, const Buffer *beside,
                                    Warnings *warnings)
{
    const Metadata *metadata = &file->image->metadata;
    const Buffer *profile = &metadata->profile;
    if (!profile->size ||
        (profile->size == beside->size && !memcmp(profile->data, beside->data, profile->size)))
        return IMGPIPE_OK;
    const bool is_gray = format_colours(file->image->view.shape.format) == 1;
    const IccTransform *transform;
    TRY(icc_open(profile, is_gray ? ICC_GRAY : ICC_RGB, false, &transform));
    if (transform->fault || transform->tables.kind != ICC_IDLE)
        warnings_add(warnings,
                     "the colour profile of %s was ignored; convert that file with srgb first",
                     file->path);
    icc_close(transform);
    return IMGPIPE_OK;
}

imgpipe_status profile_borrow(ProfileLoan *loan, const imgpipe_pipeline *pipeline,
                              const imgpipe_image *image, ProfileTables *tables, Warnings *warnings)
{
    NodeTraits nodes[PIPELINE_MAX_NODES];
    pipeline_traits(pipeline, image->view.shape.format, false, nodes);
    *tables = (ProfileTables){0};
    for (const Op *op = pipeline->ops; op < pipeline->ops + pipeline->count; op++) {
        if ((op->traits & OP_APPLIES_PROFILE) && !nodes[op->from].is_srgb)
            TRY(borrow_for(loan, nodes[op->from].format, image, tables, warnings));
        const OperandFile *file = op->other > 0 ? pipeline_op(pipeline, op->other)->file : NULL;
        if (file)
            TRY(check_operand(
                file, nodes[op->from].is_srgb ? &(Buffer){0} : &image->metadata.profile, warnings));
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

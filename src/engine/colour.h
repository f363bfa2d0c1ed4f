/* Where a chain meets colour spaces: the op srgb, and operands from files. */
#ifndef ENGINE_COLOUR_H
#define ENGINE_COLOUR_H

#include "src/base/warnings.h"
#include "src/codec/icc/icc.h"
#include "src/ops/resolve.h"

/* The transforms that an image's ProfileTables lie in. Zeroed, it holds none. */
typedef struct ProfileLoan {
    const IccTransform *of[2];
} ProfileLoan;

/* Looks at each operand's file, once the chain is parsed. */
imgpipe_status operands_note_colours(imgpipe_pipeline *pipeline);

/* Gives no tables where the pipeline needs none. The loan is to be returned even after a failure.
 */
imgpipe_status profile_borrow(ProfileLoan *loan, const imgpipe_pipeline *pipeline,
                              const imgpipe_image *image, ProfileTables *tables,
                              Warnings *warnings);
void profile_return(ProfileLoan *loan);

/* Removes whatever says that the pixels are anything but sRGB. */
void metadata_mark_srgb(Metadata *metadata);

#endif

/* What the op srgb needs of an image's file, and what it makes of the metadata. */
#ifndef ENGINE_COLOUR_H
#define ENGINE_COLOUR_H

#include "src/base/warnings.h"
#include "src/codec/icc/icc.h"
#include "src/ops/resolve.h"

/* The transforms that an image's ProfileTables lie in. Zeroed, it holds none. */
typedef struct ProfileLoan {
    const IccTransform *of[2];
} ProfileLoan;

/* Gives no tables where the pipeline needs none. The loan is to be returned even after a failure.
 */
imgpipe_status profile_borrow(ProfileLoan *loan, const imgpipe_pipeline *pipeline,
                              const imgpipe_image *image, ProfileTables *tables,
                              Warnings *warnings);
void profile_return(ProfileLoan *loan);

/* Removes whatever says that the pixels are anything but sRGB. */
void metadata_mark_srgb(Metadata *metadata);

#endif

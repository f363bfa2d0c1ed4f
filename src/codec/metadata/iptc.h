/* IPTC's captions and credits, as the datasets of its IIM. */
#ifndef CODEC_METADATA_IPTC_H
#define CODEC_METADATA_IPTC_H

#include "src/base/buffer.h"

/* If the bytes are Photoshop's resources, leaves only the datasets among them. */
void iptc_unwrap(Buffer *bytes);

/* Appends the datasets as such a resource. */
imgpipe_status iptc_wrap(const Buffer *iptc, Buffer *to);

/* Appends those that hold for an image of this shape: no preview, and no account of the coding. */
imgpipe_status iptc_rewrite(const Buffer *iptc, imgpipe_shape shape, Buffer *to);

#endif

/* What the option `labels` asks of decoding and encoding, whatever the codec. */
#ifndef CODEC_LABELS_H
#define CODEC_LABELS_H

#include "src/codec/codec.h"

/* Takes a decoder's levels back to the numbers that were stored, or fails if they are lost. */
imgpipe_status labels_restore(imgpipe_image *image, FileType type, Remarks *remarks);

/* Fails unless a file of this type holds any ids of this format exactly. */
imgpipe_status labels_check_type(FileType type, imgpipe_format format);

/* Formats want a colour for every id, and padding may have brought a new one. It gets black. */
void palette_cover(Palette *palette, const imgpipe_view *ids);

#endif

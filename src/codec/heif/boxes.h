/* What AVIF and HEIC have in common, and their libraries don't tell: both are HEIF's boxes. */
#ifndef CODEC_HEIF_BOXES_H
#define CODEC_HEIF_BOXES_H

#include "src/codec/codec.h"

/* A decoder's frames, its grid of them, and their conversion, as a multiple of the RGB pixels. */
enum { BOXES_DECODER_COPIES = 4 };

/* Fails if the file is cut short. */
imgpipe_status boxes_check_whole(const Probe *probe);

/* Warns of pictures beside the main one. Its tiles, thumbnails, depth and gain maps don't count. */
void boxes_warn_of_others(const Probe *probe, Remarks *remarks);

/* Whether a box turns or mirrors any of the pictures. */
bool boxes_have_orientation(const Probe *probe);

/* Keeps CICP's code points, unless they mean sRGB or the metadata has a profile. */
void boxes_take_colour(Metadata *metadata, int primaries, int transfer);

#endif

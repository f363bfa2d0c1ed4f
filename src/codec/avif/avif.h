/* AVIF through libavif, from 0.11 on. */
#ifndef CODEC_AVIF_AVIF_H
#define CODEC_AVIF_AVIF_H

#include "src/codec/avif/module.h"
#include "src/codec/codec.h"

/* See module_load. */
const AvifModule *avif_module(void);

/* `verb` is "read" or "write". libavif's diagnostics may be NULL. */
imgpipe_status avif_status(avifResult result, const char *verb, const avifDiagnostics *diagnostics);

/* For a view of colour pixels. */
avifRGBImage avif_rgb_of(const avifImage *planes, const imgpipe_view *view);

imgpipe_status avif_planes_to_pixels(const avifImage *planes, const imgpipe_view *view);

imgpipe_status avif_inspect(const Probe *probe, int page, Header *header);
imgpipe_status avif_decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks);
imgpipe_status avif_encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes);

#endif

/* PNG's ways to say what samples mean without a profile. They are carried, and never applied. */
#ifndef CODEC_PNG_COLOUR_H
#define CODEC_PNG_COLOUR_H

#include "src/base/image.h"

typedef struct PngColourChunk {
    char name[5];
    size_t size;
} PngColourChunk;

/* For each ColourTag. */
extern const PngColourChunk PNG_COLOUR_CHUNKS[COLOUR_TAG_COUNT];

/* The name of the chunk without which the image would be shown otherwise; or NULL. */
const char *png_colour_that_matters(const ColourTags *tags, bool has_profile);

#endif

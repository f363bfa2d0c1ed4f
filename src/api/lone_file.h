/* What the calls on one file at a time, on disk or in memory, have to warn of. */
#ifndef API_LONE_FILE_H
#define API_LONE_FILE_H

#include "src/codec/settings.h"

/* They read only the first page. */
static inline void warn_of_further_pages(const Header *header, Warnings *warnings)
{
    if (header->pages > 1)
        warnings_add(warnings, "only the first of its %d pages was read", header->pages);
}

static inline void warn_of_encoding(const Options *options, const imgpipe_image *image,
                                    FileType type, Warnings *warnings)
{
    const FileTraits *traits = filetype_traits(type);
    if (options->codec.quality && !traits->lossy)
        warnings_add(warnings, "--quality has no effect on a %s", traits->name);
    if (options->codec.chroma && !(CHROMA_TYPES >> type & 1))
        warnings_add(warnings, "--chroma has no effect on a %s", traits->name);
    if (options->codec.progressive && !(PROGRESSIVE_TYPES >> type & 1))
        warnings_add(warnings, "--progressive has no effect on a %s", traits->name);
    codec_warn_of_losses(&options->codec, image, type, warnings);
}

#endif

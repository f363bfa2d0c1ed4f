/*
 * The part of libheif's ABI that reads a picture, from 1.12 on. HEVC is under patents, so whether
 * a machine has libheif is its owner's choice, and imgpipe is built without even its header.
 */
#ifndef CODEC_HEIF_LIBRARY_H
#define CODEC_HEIF_LIBRARY_H

#include <stddef.h>
#include <stdint.h>

typedef struct HeifContext HeifContext;
typedef struct HeifHandle HeifHandle;
typedef struct HeifImage HeifImage;

typedef struct HeifError {
    int code, subcode;
    const char *message;
} HeifError;

/* More fields follow. */
typedef struct HeifNclx {
    uint8_t version;
    int primaries, transfer;
} HeifNclx;

enum {
    HEIF_UNSUPPORTED_FILE = 3,
    HEIF_UNSUPPORTED_FEATURE,
    HEIF_NO_MEMORY = 6,
    HEIF_NO_PLUGIN = 11
};
enum { HEIF_OVER_LIMIT = 1000, HEIF_NO_CODEC = 3000 }; /* subcodes */
enum { HEIF_SPACE_RGB = 1, HEIF_CHANNEL_INTERLEAVED = 10 };
enum { HEIF_RGB8 = 10, HEIF_RGB16_LE = 14 }; /* each is followed by its twin with alpha */

/* clang-format off */
#define HEIF_FUNCTIONS(X)                                                                          \
    X(HeifContext *, context_alloc, void)                                                          \
    X(void, context_free, HeifContext *)                                                           \
    X(HeifError, context_read_from_memory_without_copy, HeifContext *, const void *, size_t,       \
      const void *)                                                                                \
    X(HeifError, context_get_primary_image_handle, HeifContext *, HeifHandle **)                   \
    X(void, image_handle_release, const HeifHandle *)                                              \
    X(int, image_handle_get_width, const HeifHandle *)                                             \
    X(int, image_handle_get_height, const HeifHandle *)                                            \
    X(int, image_handle_get_ispe_width, const HeifHandle *)                                        \
    X(int, image_handle_get_ispe_height, const HeifHandle *)                                       \
    X(int, image_handle_has_alpha_channel, const HeifHandle *)                                     \
    X(int, image_handle_is_premultiplied_alpha, const HeifHandle *)                                \
    X(int, image_handle_get_luma_bits_per_pixel, const HeifHandle *)                               \
    X(int, image_handle_get_list_of_metadata_block_IDs, const HeifHandle *, const char *,          \
      uint32_t *, int)                                                                             \
    X(const char *, image_handle_get_metadata_content_type, const HeifHandle *, uint32_t)          \
    X(size_t, image_handle_get_metadata_size, const HeifHandle *, uint32_t)                        \
    X(HeifError, image_handle_get_metadata, const HeifHandle *, uint32_t, void *)                  \
    X(size_t, image_handle_get_raw_color_profile_size, const HeifHandle *)                         \
    X(HeifError, image_handle_get_raw_color_profile, const HeifHandle *, void *)                   \
    X(HeifError, image_handle_get_nclx_color_profile, const HeifHandle *, HeifNclx **)             \
    X(void, nclx_color_profile_free, HeifNclx *)                                                   \
    X(HeifError, decode_image, const HeifHandle *, HeifImage **, int, int, const void *)           \
    X(void, image_release, const HeifImage *)                                                      \
    X(int, image_get_width, const HeifImage *, int)                                                \
    X(int, image_get_height, const HeifImage *, int)                                               \
    X(int, image_get_bits_per_pixel_range, const HeifImage *, int)                                 \
    X(const uint8_t *, image_get_plane_readonly, const HeifImage *, int, int *)
/* clang-format on */

/* libheif's functions, without their prefix. */
typedef struct HeifLibrary {
#define X(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    HEIF_FUNCTIONS(X)
#undef X
    void (*context_set_max_decoding_threads)(HeifContext *, int); /* NULL before 1.13 */
} HeifLibrary;

#define HEIF_ADVICE                                                                                \
    "install libheif and its HEVC decoder (on Debian or Ubuntu: libheif1, and "                    \
    "libheif-plugin-libde265 where there is such a package)"

/* Loads it on first use. NULL, and a message for IMGPIPE_ERROR_UNSUPPORTED, if that fails. */
const HeifLibrary *heif_library(void);

#endif

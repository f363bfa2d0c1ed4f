/* The file formats: how each is told, named, and what it can hold. */
#ifndef CODEC_FILETYPE_H
#define CODEC_FILETYPE_H

#include <stdbool.h>

#include "imgpipe/imgpipe.h"

typedef enum FileType {
    FILE_UNKNOWN,
    FILE_PNG,
    FILE_JPEG,
    FILE_TIFF,
    FILE_WEBP,
    FILE_BMP,
    FILE_PNM,
    FILE_GIF,
    FILE_JPEG2000,
    FILE_JPEGXL,
    FILE_AVIF,
    FILE_HEIF,
    FILE_PDF,
    FILE_TYPE_COUNT,
    /* No extension or signature here leads to these. From FILE_TAR on they are no pictures. */
    FILE_PDF_PAGE = FILE_TYPE_COUNT,
    FILE_TAR,
    FILE_COPIED
} FileType;

typedef struct FileTraits {
    const char *name;
    const char *extensions[5]; /* outputs get the first */
    int max_side;              /* that can be written; 0 if the type is only read */
    bool lossy, alpha, is_16bit;
} FileTraits;

#define WRITABLE_TYPES "png, jpg, tif, webp, avif, bmp, pnm or pdf"

/* filetype_of_content looks at no more bytes than this. */
enum { SIGNATURE_SIZE = 32 };

const FileTraits *filetype_traits(FileType type);
FileType filetype_of_content(const uint8_t *bytes, size_t size);

/* The extension has no dot, and may be in either case. */
FileType filetype_of_extension(const char *extension, size_t length);
FileType filetype_of_path(const char *path);

/* The length of a path's first `length` bytes without their image extension, if they have one. */
size_t filetype_stem(const char *path, size_t length);

/* The length of a name without all its image extensions: 1 for "a.tif.png". */
size_t filetype_base(const char *name);

/* Whether the extension is a camera's for its raw data. Many such files begin like a TIFF. */
bool filetype_is_camera_raw(const char *path);

/* Whether the extension is that of a kind of picture that is not read, camera raw included. */
bool filetype_is_foreign(const char *path);

/* The type of a file whose name the user chose: the one asked for, or else the extension's. */
imgpipe_status filetype_to_write(FileType asked, const char *path, FileType *type);

/* What parts the numbers of a PNM: isspace, whatever the locale. */
static inline bool pnm_is_blank(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Whether the extension promises a picture. A PDF's does not: most are documents. */
static inline bool filetype_is_image_name(const char *path)
{
    const FileType type = filetype_of_path(path);
    return type && type != FILE_PDF;
}

static inline bool filetype_is_writable(FileType type)
{
    return filetype_traits(type)->max_side > 0;
}

#endif

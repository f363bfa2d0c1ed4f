#include "src/codec/filetype.h"

#include <string.h>
#include <strings.h>

#include "src/base/common.h"
#include "src/base/error.h"

static const FileTraits traits[] = {
    [FILE_UNKNOWN] = {.name = "unknown"},
    [FILE_PNG] = {"PNG", {"png"}, 1000000, .alpha = true, .is_16bit = true},
    [FILE_JPEG] = {"JPEG", {"jpg", "jpeg", "jpe", "jfif"}, 65500, .lossy = true},
    [FILE_TIFF] = {"TIFF", {"tif", "tiff"}, INT32_MAX, .alpha = true, .is_16bit = true},
    [FILE_WEBP] = {"WebP", {"webp"}, 16383, .lossy = true, .alpha = true},
    [FILE_BMP] = {"BMP", {"bmp", "dib"}, .max_side = INT32_MAX},
    [FILE_PNM] = {"PNM", {"pnm", "pbm", "pgm", "ppm"}, INT32_MAX, .is_16bit = true},
    [FILE_GIF] = {"GIF", .extensions = {"gif"}},
    [FILE_JPEG2000] = {"JPEG 2000", .extensions = {"jp2", "j2k"}},
    [FILE_JPEGXL] = {"JPEG XL", .extensions = {"jxl"}},
    [FILE_AVIF] = {"AVIF", {"avif"}, 16384, .lossy = true, .alpha = true, .is_16bit = true},
    [FILE_HEIF] = {"HEIF", .extensions = {"heic", "heif", "hif"}},
    [FILE_PDF] = {"PDF", {"pdf"}, 1000000, .lossy = true, .is_16bit = true},
    [FILE_PDF_PAGE] = {"PDF", {"pdf"}, 1000000, .lossy = true, .is_16bit = true},
    [FILE_TAR] = {"tar file", {"tar"}, .lossy = true},
    [FILE_COPIED] = {"copy", .extensions = {""}},
};

/* '?' stands for any byte. BMP's takes in the zeros of two header fields, to tell it from text. */
#define SIGNATURE(type, pattern)                                                                   \
    {                                                                                              \
        pattern, sizeof(pattern) - 1, type                                                         \
    }
static const struct {
    const char *pattern;
    size_t size;
    FileType type;
} signatures[] = {
    SIGNATURE(FILE_JPEG, "\xff\xd8\xff"),
    SIGNATURE(FILE_PNG, "\x89PNG\r\n\x1a\n"),
    SIGNATURE(FILE_TIFF, "II*\0"),
    SIGNATURE(FILE_TIFF, "MM\0*"),
    SIGNATURE(FILE_TIFF, "II+\0"),
    SIGNATURE(FILE_TIFF, "MM\0+"),
    SIGNATURE(FILE_WEBP, "RIFF????WEBP"),
    SIGNATURE(FILE_BMP, "BM???????????\0?\0\0\0"),
    SIGNATURE(FILE_PDF, "%PDF-"),
    SIGNATURE(FILE_GIF, "GIF8?a"),
    SIGNATURE(FILE_JPEG2000, "\0\0\0\x0cjP  "),
    SIGNATURE(FILE_JPEG2000, "\xff\x4f\xff\x51"),
    SIGNATURE(FILE_JPEGXL, "\0\0\0\x0cJXL "),
    SIGNATURE(FILE_JPEGXL, "\xff\x0a"),
    SIGNATURE(FILE_AVIF, "????ftypavi"),
    SIGNATURE(FILE_AVIF, "????ftypmif1????avif"),
    SIGNATURE(FILE_AVIF, "????ftypmif1????????avif"),
    SIGNATURE(FILE_AVIF, "????ftypmif1????????????avif"),
    SIGNATURE(FILE_HEIF, "????ftyphei"),
    SIGNATURE(FILE_HEIF, "????ftyphevc"),
    SIGNATURE(FILE_HEIF, "????ftypmsf1"),
    SIGNATURE(FILE_HEIF, "????ftypmif1"),
};

const FileTraits *filetype_traits(FileType type)
{
    return &traits[type];
}

/* "P1" to "P6", blanks, and then the width or a comment. */
static bool is_pnm(const uint8_t *bytes, size_t size)
{
    if (size < 4 || bytes[0] != 'P' || bytes[1] < '1' || bytes[1] > '6' || !pnm_is_blank(bytes[2]))
        return false;
    size_t i = 3;
    while (i < size - 1 && pnm_is_blank(bytes[i]))
        i++;
    return bytes[i] == '#' || (bytes[i] >= '0' && bytes[i] <= '9');
}

FileType filetype_of_content(const uint8_t *bytes, size_t size)
{
    for (size_t s = 0; s < COUNT_OF(signatures); s++) {
        const uint8_t *pattern = (const uint8_t *)signatures[s].pattern;
        size_t i = 0;
        while (i < size_min(size, signatures[s].size) &&
               (pattern[i] == '?' || pattern[i] == bytes[i]))
            i++;
        if (i == signatures[s].size)
            return signatures[s].type;
    }
    return is_pnm(bytes, size_min(size, SIGNATURE_SIZE)) ? FILE_PNM : FILE_UNKNOWN;
}

FileType filetype_of_extension(const char *extension, size_t length)
{
    for (int type = 0; type < FILE_TYPE_COUNT; type++)
        for (const char *const *known = traits[type].extensions; *known; known++)
            if (!strncasecmp(*known, extension, length) && !(*known)[length])
                return (FileType)type;
    return FILE_UNKNOWN;
}

FileType filetype_of_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? filetype_of_extension(dot + 1, strlen(dot + 1)) : FILE_UNKNOWN;
}

size_t filetype_stem(const char *path, size_t length)
{
    const char *dot = memrchr(path, '.', length);
    const size_t stem = dot ? (size_t)(dot - path) : length;
    return dot && filetype_of_extension(dot + 1, length - stem - 1) ? stem : length;
}

size_t filetype_base(const char *name)
{
    size_t length = strlen(name);
    for (size_t stem; (stem = filetype_stem(name, length)) < length;)
        length = stem;
    return length;
}

/* The list is of words that each end in a blank. */
static bool has_extension_in(const char *path, const char *list)
{
    const char *dot = strrchr(path, '.');
    for (size_t length; dot && *list; list += length + 1) {
        length = strcspn(list, " ");
        if (!strncasecmp(dot + 1, list, length) && !dot[1 + length])
            return true;
    }
    return false;
}

bool filetype_is_camera_raw(const char *path)
{
    return has_extension_in(path, "3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mef mos mrw nef "
                                  "nrw orf pef raf rw2 rwl sr2 srf srw x3f ");
}

bool filetype_is_foreign(const char *path)
{
    return filetype_is_camera_raw(path) ||
           has_extension_in(path, "ai bpg cin cur dcm dds dicom djv djvu dpx emf eps exr fit fits "
                                  "flif fts hdr icns ico iff jb2 jbig2 jng jxr kra ktx ktx2 mng "
                                  "ora pam pcd pct pcx pfm pict psb psd qoi ras raw sgi svg "
                                  "svgz tga wbmp wdp wmf xbm xcf xpm xwd ");
}

imgpipe_status filetype_to_write(FileType asked, const char *path, FileType *type)
{
    *type = asked ? asked : filetype_of_path(path);
    if (!filetype_is_writable(*type))
        return fail(IMGPIPE_ERROR_ARGUMENT, "%s: the extension must be " WRITABLE_TYPES, path);
    return IMGPIPE_OK;
}

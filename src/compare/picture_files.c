/* Names and writes a comparison's pictures. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/hash.h"
#include "src/codec/codec.h"
#include "src/compare/picture.h"

enum { LONGEST_NAME = 80, HASH_DIGITS = 16 };
enum { EXPECTED, ACTUAL, DIFF, PICTURE_COUNT };

static const char *const ENDINGS[PICTURE_COUNT] = {".expected.png", ".actual.png",
                                                   DIFF_PICTURE_ENDING};

/* A picture is drawn or put into PNG's layout, and its file may be as large again. */
uint64_t pictures_need(imgpipe_shape expected, imgpipe_shape actual)
{
    const size_t drawn = shape_size(picture_shape(expected, actual));
    return 2 * size_max(drawn, size_max(shape_size(expected), shape_size(actual)));
}

imgpipe_status pictures_stem(const char *folder, const char *name, Buffer *stem)
{
    static const char kept[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-";
    const size_t length = strlen(name), shown = size_min(length, LONGEST_NAME);
    char plain[LONGEST_NAME + 1] = "";
    for (size_t i = 0; i < shown; i++) {
        const char letter = name[length - shown + i];
        /* A name that starts with a dot is hidden, and one with a dash looks like a flag. */
        plain[i] = (char)(strchr(kept, letter) && (i || !strchr(".-", letter)) ? letter : '_');
    }
    stem->size = 0;
    return buffer_printf(stem, "%s/%s-%0*" PRIx64, folder, plain, HASH_DIGITS,
                         hash_text(HASH_START, name));
}

bool pictures_own_name(const char *name)
{
    const char *dash = strrchr(name, '-');
    if (!dash || strspn(dash + 1, "0123456789abcdef") != HASH_DIGITS)
        return false;
    for (int i = 0; i < PICTURE_COUNT; i++)
        if (!strcmp(dash + 1 + HASH_DIGITS, ENDINGS[i]))
            return true;
    return false;
}

/* Without the file's colour profile, so that a viewer shows the samples that were compared. */
static imgpipe_status write_view(const imgpipe_view *view, const char *stem, int which, Writing how)
{
    static const CodecOptions plain;
    if (!view)
        return IMGPIPE_OK;
    Buffer path = {0}, bytes = {0};
    const char *encoder;
    imgpipe_status status = buffer_printf(&path, "%s%s", stem, ENDINGS[which]);
    if (!status)
        status = codec_encode(&plain, &(imgpipe_image){.view = *view}, FILE_PNG, &bytes, &encoder);
    if (!status)
        status = file_write(buffer_text(&path), &bytes, how);
    buffer_free(&path);
    buffer_free(&bytes);
    return status;
}

imgpipe_status pictures_write(const Comparison *comparison, const char *stem, Writing how)
{
    TRY(folder_make(stem, (size_t)(path_name(stem) - stem), how.sync));
    TRY(write_view(comparison->expected, stem, EXPECTED, how));
    TRY(write_view(comparison->actual, stem, ACTUAL, how));
    if (!comparison->expected || !comparison->actual)
        return IMGPIPE_OK;
    imgpipe_image picture = {0};
    imgpipe_status status = picture_draw(comparison, &picture);
    if (!status)
        status = write_view(&picture.view, stem, DIFF, how);
    image_release(&picture);
    return status;
}

void pictures_leave(const Comparison *comparison, const char *folder, const char *name)
{
    char cause[ERROR_SIZE];
    (void)snprintf(cause, sizeof(cause), "%s", imgpipe_error());
    Buffer stem = {0};
    if (pictures_stem(folder, name, &stem) ||
        pictures_write(comparison, buffer_text(&stem), (Writing){0}))
        error_set("%s; there are no pictures: %s", cause, imgpipe_error());
    else
        error_set("%s; see %s%s", cause, buffer_text(&stem), ENDINGS[DIFF]);
    buffer_free(&stem);
}

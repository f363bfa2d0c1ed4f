/* Telling flaws that leave every pixel there from damage, by what libtiff says of a block. */
#include "src/codec/tiff/tiff.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "src/codec/jpeg/jpeg.h"

/* ---- Listening ---- */

/* libtiff only warns of much that is damage, such as a fax or JPEG strip that ends early. */
static bool is_harmless(const char *module, const char *warning)
{
    static const char *const patterns[] = {
        "Old-style LZW codes*",
        "Dep*ated and troublesome old-style JPEG*",
        "JPEG strip size exceeds expected dimensions*",
        "*is encoded with progressive mode*",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (!fnmatch(patterns[i], warning, 0))
            return true;
    return !strcmp(module, "OJPEGSubsamplingCorrect");
}

/* Gives whether the message is of one bad line of a fax. A line may cause several. */
static bool count_bad_line(TiffFlaws *flaws, const char *message)
{
    static const char *const starts[] = {"Premature EOL at line ", "Line length mismatch at line ",
                                         "Bad code word at line "};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (!strncmp(message, starts[i], strlen(starts[i]))) {
            const long line = strtol(message + strlen(starts[i]), NULL, 10);
            flaws->bad_lines += !flaws->bad_lines || line != flaws->line;
            flaws->line = line;
            flaws->is_short = i == 0;
            flaws->is_empty = strstr(message, "(got 0,");
            return true;
        }
    return false;
}

void tiff_hear(TiffFile *file, bool is_error, const char *module, const char *format, va_list args)
{
    if (*file->complaint || !(is_error || file->strict))
        return;
    char message[sizeof(file->complaint)];
    (void)vsnprintf(message, sizeof(message), format, args);
    module = module ? module : "";
    if ((!is_error && is_harmless(module, message)) || count_bad_line(&file->flaws, message))
        return;
    if (!fnmatch("* [1-8] extraneous bytes before marker 0xd9", message, 0))
        file->flaws.has_padding = true;
    else if (file->strict && !strcmp(module, "JPEGLib"))
        memcpy(file->flaws.of_jpeg, message, sizeof(message));
    else
        memcpy(file->complaint, message, sizeof(message));
}

/* ---- Judging ---- */

static Buffer bytes_of(const TiffReader *reader, uint32_t block)
{
    TIFF *tiff = reader->file.tiff;
    return (Buffer){reader->bytes.data + TIFFGetStrileOffset(tiff, block),
                    TIFFGetStrileByteCount(tiff, block), 0};
}

/* Group 3's EOL is 11 zeros and a one, and in two dimensions another one follows. */
static bool ends_with_eol(const TiffReader *reader, Buffer fax)
{
    const unsigned fill_order =
        tiff_tag_or(reader->file.tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB);
    const uint8_t *ordered = TIFFGetBitRevTable(fill_order == FILLORDER_LSB2MSB);
    while (fax.size && !fax.data[fax.size - 1])
        fax.size--;
    if (reader->compression != COMPRESSION_CCITTFAX3 || fax.size < 3)
        return false;
    unsigned bits = 0;
    for (size_t i = fax.size - 3; i < fax.size; i++)
        bits = bits << 8 | ordered[fax.data[i]];
    bits >>= __builtin_ctz(bits);
    return (bits & 0xfff) == 1 || (bits & 0x1fff) == 3;
}

/* To libtiff, the end of the data or the mark for it is only a line that ends early. */
static imgpipe_status judge_fax(TiffReader *reader, uint32_t block, int rows, bool has_last_row)
{
    const TiffFlaws *flaws = &reader->file.flaws;
    if (!has_last_row || (flaws->line == rows - 1 && flaws->is_short &&
                          (flaws->is_empty || !ends_with_eol(reader, bytes_of(reader, block)))))
        return tiff_refuse(IMGPIPE_ERROR_DAMAGED, "its fax data is corrupt or ends early");
    reader->bad_lines += flaws->bad_lines;
    const size_t lines = ceil_div(reader->header.shape.width, reader->block_width) *
                         (size_t)reader->header.shape.height;
    return reader->bad_lines > ceil_div(lines, 4)
               ? tiff_refuse(IMGPIPE_ERROR_DAMAGED, "over a quarter of its fax lines are bad")
               : IMGPIPE_OK;
}

/* libtiff passes on only libjpeg's first warning, so the block is judged as a file of its own. */
static imgpipe_status check_as_jpeg(TiffReader *reader, uint32_t block, Buffer *file)
{
    enum { MARKER = 2 };
    const Buffer data = bytes_of(reader, block);
    uint32_t size = 0;
    void *tables = NULL;
    TIFFGetField(reader->file.tiff, TIFFTAG_JPEGTABLES, &size, &tables);
    const size_t joint = size > MARKER && data.size > MARKER ? MARKER : 0; /* EOI, and then SOI */
    TRY(buffer_append(file, tables, joint ? size - joint : 0));
    TRY(buffer_append(file, data.data + joint, data.size - joint));
    Remarks remarks = {0};
    TRY(jpeg_check(&(Probe){file->data, file->size, .type = FILE_JPEG}, &remarks, &(size_t){0}));
    warnings_merge(reader->warnings, &remarks.warnings);
    return IMGPIPE_OK;
}

static imgpipe_status judge_jpeg(TiffReader *reader, uint32_t block, bool has_last_row)
{
    Buffer file = {0};
    const imgpipe_status status =
        has_last_row ? check_as_jpeg(reader, block, &file) : IMGPIPE_ERROR_DAMAGED;
    buffer_free(&file);
    if (status && status != IMGPIPE_ERROR_MEMORY)
        return tiff_refuse(IMGPIPE_ERROR_DAMAGED, "%s", reader->file.flaws.of_jpeg);
    reader->file.flaws.has_padding |= !warnings_text(reader->warnings);
    return status;
}

imgpipe_status tiff_judge_block(TiffReader *reader, uint32_t block, int rows, bool done,
                                bool has_last_row)
{
    const TiffFlaws *flaws = &reader->file.flaws;
    /* What follows a JPEG's last row can make the call fail. */
    if (*reader->file.complaint || !(done || *flaws->of_jpeg || flaws->bad_lines))
        return tiff_failure(&reader->file);
    if (flaws->bad_lines)
        TRY(judge_fax(reader, block, rows, done && has_last_row));
    if (*flaws->of_jpeg)
        TRY(judge_jpeg(reader, block, done || has_last_row));
    if (flaws->has_padding)
        warnings_add(reader->warnings, "spare bytes after its JPEG data were skipped");
    return IMGPIPE_OK;
}

/* What an entry of a tree is, by its name and its first bytes. */
#include <string.h>

#include "src/codec/codec.h"
#include "src/codec/tar/tar.h"
#include "src/engine/input/tree.h"

static bool is_text(const Buffer *bytes)
{
    for (size_t i = 0; i < bytes->size; i++)
        if (bytes->data[i] < ' ' && !pnm_is_blank(bytes->data[i]) && bytes->data[i] != '\033')
            return false;
    return true;
}

/* Of all formats only PNM can be text throughout. */
static bool is_sound_pnm(const Buffer *bytes)
{
    static const CodecOptions options = {.max_pixels = 1 << 30};
    Probe probe;
    Header header;
    Remarks remarks;
    imgpipe_image image = {0};
    const bool is_sound = !probe_bytes(bytes->data, bytes->size, &probe) &&
                          probe.type == FILE_PNM && !codec_inspect(&options, &probe, 0, &header) &&
                          !codec_decode(&options, &probe, 0, &header, &image, &remarks);
    image_release(&image);
    return is_sound;
}

/* "P6 2019" or "GIF89a" may also begin a note. */
static bool is_mere_text(const Tree *tree, size_t index)
{
    Buffer path = {0}, bytes = {0};
    struct stat about;
    const bool is_mere = !tree_read(tree, index, SIZE_MAX, &path, &bytes, &about) &&
                         is_text(&bytes) && !is_sound_pnm(&bytes);
    buffer_free(&path);
    buffer_free(&bytes);
    return is_mere;
}

static FileType type_to_run(const Tree *tree, size_t index, const Buffer *start)
{
    const char *name = tree_name(tree, index);
    if (!tree->options || tree_entry(tree, index)->kind != ENTRY_FILE)
        return FILE_UNKNOWN;
    if (index && options_copies(tree->options, name))
        return FILE_COPIED;
    const bool is_tar = tar_is_name(name) || (!index && tar_is_content(start->data, start->size));
    /* A PDF's signature need not be at its very start. */
    const FileType content = filetype_of_content(start->data, start->size);
    const bool is_pdf = (content ? content : filetype_of_path(name)) == FILE_PDF;
    return is_tar ? FILE_TAR : is_pdf ? FILE_PDF : FILE_UNKNOWN;
}

FileType tree_type(const Tree *tree, size_t index, const Buffer *start)
{
    const FileType other = type_to_run(tree, index, start);
    if (other)
        return other;
    const FileType type = filetype_of_content(start->data, start->size);
    if (!type || tree_is_called_image(tree, index))
        return type;
    const bool is_false = type == FILE_PDF || filetype_is_camera_raw(tree_name(tree, index)) ||
                          (is_text(start) && is_mere_text(tree, index));
    return is_false ? FILE_UNKNOWN : type;
}

void tree_explain_skip(const Tree *tree, size_t index, Warnings *warnings)
{
    const EntryKind kind = tree_entry(tree, index)->kind;
    const char *name = tree_name(tree, index);
    if (kind == ENTRY_OUTPUTS)
        warnings_add(warnings, "skipped, since it holds an earlier run's outputs");
    else if (kind == ENTRY_FILE && filetype_of_path(name) == FILE_PDF)
        warnings_add(warnings, "skipped, since a PDF among other files is not read here");
    else if (kind == ENTRY_FILE && filetype_is_foreign(name))
        warnings_add(warnings, "skipped, since imgpipe does not read %s files", strrchr(name, '.'));
}

static imgpipe_status sniff(const Tree *tree, size_t index, FileType *type)
{
    Buffer path = {0}, start = {0};
    struct stat about;
    const imgpipe_status status = tree_read(tree, index, TAR_BLOCK_SIZE, &path, &start, &about);
    *type = status ? FILE_UNKNOWN : tree_type(tree, index, &start);
    buffer_free(&path);
    buffer_free(&start);
    return status;
}

FileType tree_content(const Tree *tree, size_t index)
{
    FileType type;
    return sniff(tree, index, &type) ? FILE_UNKNOWN : type;
}

bool tree_is_image(const Tree *tree, size_t index)
{
    const EntryKind kind = tree_entry(tree, index)->kind;
    if (kind == ENTRY_FOLDER || kind == ENTRY_SKIPPED || kind == ENTRY_OUTPUTS)
        return false;
    if (kind != ENTRY_FILE || tree_is_called_image(tree, index))
        return true;
    FileType type;
    return sniff(tree, index, &type) || (type && type != FILE_COPIED);
}

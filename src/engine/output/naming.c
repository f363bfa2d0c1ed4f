#include "src/engine/output/naming.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/base/error.h"
#include "src/base/file.h"
#include "src/codec/labels.h"
#include "src/codec/metadata/keep.h"
#include "src/codec/settings.h"
#include "src/codec/tar/tar.h"
#include "src/ops/pipeline.h"

static bool names_a_file(const char *out)
{
    struct stat about;
    if (path_is_standard_stream(out))
        return true;
    return stat(out, &about) ? strchr(path_name(out), '.') != NULL : !S_ISDIR(about.st_mode);
}

FileType naming_container(const char *out)
{
    const FileType type = tar_is_name(out) ? FILE_TAR : filetype_of_path(out);
    return (type == FILE_TAR || type == FILE_PDF) && names_a_file(out) ? type : FILE_UNKNOWN;
}

static imgpipe_status enter_subfolder(Naming *naming, const char *variant)
{
    if (naming->out_is_file || path_is_standard_stream(naming->out))
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "--variant needs a folder as the output; end its name with /");
    Buffer *root = &naming->root;
    while (root->size && root->data[root->size - 1] == '/')
        root->size--;
    (void)snprintf(naming->subfolder, sizeof(naming->subfolder), "/%s", variant);
    TRY(buffer_printf(root, "%s", naming->subfolder));
    return tree_check_output(naming->tree, buffer_text(root));
}

imgpipe_status naming_init(Naming *naming)
{
    const char *out = naming->out;
    const FileType format = naming->format = naming->codec->format;
    const NodeTraits traits =
        pipeline_output_traits(naming->pipeline, naming->output, IMGPIPE_RGB8, false);
    naming->makes_mask = traits.is_mask || naming->codec->labels;
    naming->draws = traits.draws;
    const FileType container = naming_container(out);
    const bool in_is_file = tree_entry(naming->tree, 0)->kind == ENTRY_FILE;
    naming->out_is_file = container || (in_is_file && names_a_file(out));
    const bool in_is_tar = naming->out_is_file && tree_content(naming->tree, 0) == FILE_TAR;
    naming->whole = !in_is_file || in_is_tar != (container == FILE_TAR) ? container : FILE_UNKNOWN;
    TRY(buffer_printf(&naming->root, "%s", out));
    if (naming->codec->labels)
        TRY(labels_check_type(!format && naming->out_is_file ? filetype_of_path(out) : format,
                              IMGPIPE_GRAY8));
    if (naming->variant)
        return enter_subfolder(naming, naming->variant->name);
    if (path_is_standard_stream(out)) {
        if (!naming->out_is_file)
            return fail(IMGPIPE_ERROR_ARGUMENT, "stdout takes one image, not a folder");
        return isatty(STDOUT_FILENO)
                   ? fail(IMGPIPE_ERROR_ARGUMENT, "stdout is a terminal; send it to a file or pipe")
                   : IMGPIPE_OK;
    }
    if (container == FILE_TAR)
        return IMGPIPE_OK;
    if (naming->whole && format && format != FILE_PDF)
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "%s would be one PDF, so --format can't be %s; for a folder, end it with /",
                    out, filetype_traits(format)->extensions[0]);
    if (in_is_tar && !container)
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "%s: a tar file's output must end in .tar or .pdf; for a folder, end it with /",
                    out);
    if (naming->out_is_file && filetype_to_write(format, out, &naming->format))
        return fail(IMGPIPE_ERROR_ARGUMENT, "%s; for a folder, end it with /", imgpipe_error());
    return IMGPIPE_OK;
}

FileType naming_type(const Naming *naming, FileType content)
{
    if (content >= FILE_TAR)
        return content;
    if (naming->format)
        return naming->format;
    const bool would_blur_mask =
        naming->makes_mask && filetype_traits(content)->lossy && content != FILE_PDF;
    return filetype_is_writable(content) && !would_blur_mask ? content : FILE_PNG;
}

/* `types` is a set of 1 << FileType. */
static bool has_output_in(const Naming *naming, unsigned types)
{
    if (naming->format)
        return types >> naming->format & 1;
    const Tree *tree = naming->tree;
    for (size_t i = 0; i < tree->count && !naming->makes_mask; i++)
        if (types >> naming_type(naming, tree_content(tree, i)) & 1)
            return true;
    return false;
}

static bool any_output_in(const Naming *namings, int count, unsigned types)
{
    for (int i = 0; i < count; i++)
        if (has_output_in(&namings[i], types))
            return true;
    return false;
}

void naming_check_options(const Naming *namings, int count, Warnings *warnings)
{
    const Naming *naming = namings;
    const FileType named = filetype_of_path(naming->out);
    if (naming->out_is_file && (named ? named != naming->format : filetype_is_foreign(naming->out)))
        warnings_add(warnings, "--format makes it a %s, in spite of the extension %s",
                     filetype_traits(naming->format)->name, strrchr(naming->out, '.'));
    const CodecOptions *codec = naming->codec;
    if (naming->format == FILE_PDF && codec->keep & KEEP_EMBEDDED)
        warnings_add(warnings, "a PDF can't keep Exif, XMP or IPTC");
    bool is_given = false, is_heeded = false;
    for (; naming < namings + count; naming++) {
        if (naming->variant && naming->variant->quality) {
            if (!has_output_in(naming, QUALITY_TYPES))
                warnings_add(warnings, "variant %s: its quality has no effect on a lossless format",
                             naming->variant->name);
        } else if (naming->codec->quality) {
            is_given = true;
            is_heeded = is_heeded || has_output_in(naming, QUALITY_TYPES);
        }
    }
    if (is_given && !is_heeded)
        warnings_add(warnings, "--quality has no effect, since no output is in a lossy format");
    if (codec->chroma && !any_output_in(namings, count, CHROMA_TYPES))
        warnings_add(warnings, "--chroma has no effect, since no output is JPEG or AVIF");
    if (codec->progressive && !any_output_in(namings, count, PROGRESSIVE_TYPES))
        warnings_add(warnings, "--progressive has no effect, since no output is JPEG");
}

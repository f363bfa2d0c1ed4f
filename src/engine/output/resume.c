#include "src/engine/output/resume.h"

#include "src/base/error.h"
#include "src/base/hash.h"
#include "src/codec/settings.h"
#include "src/codec/tiff/directory.h"
#include "src/engine/stamp.h"
#include "src/ops/pipeline.h"

enum { OLD_KEEP = KEEP_EXIF | KEEP_GPS }; /* --keep-exif, which release 0.1 recorded as a bit */

/* An option that is not given leaves the hash as it was before there was such an option. */
static uint64_t hash_option(uint64_t hash, const char *name, int value)
{
    return value ? hash_number(hash_text(hash, name), (uint64_t)value) : hash;
}

static uint64_t hash_encoding(uint64_t hash, const CodecOptions *options, FileType type)
{
    hash = hash_option(hash, "chroma", CHROMA_TYPES >> type & 1 ? options->chroma : 0);
    hash = hash_option(hash, "progressive", PROGRESSIVE_TYPES >> type & options->progressive);
    hash = hash_option(hash, "keep", options->keep == OLD_KEEP ? 0 : (int)options->keep);
    return hash_option(hash, "dpi", options->dpi);
}

imgpipe_status record_start(Record *record, const Naming *naming, size_t index,
                            const Target *target, uint64_t seed)
{
    const Tree *tree = naming->tree;
    Buffer folder = {0};
    TRY(tree_path(tree, naming->subfolder, tree_entry(tree, index)->parent, &folder));
    const uint64_t key = hash_text(hash_text(HASH_START, buffer_text(&folder)),
                                   path_name(buffer_text(&target->path)));
    buffer_free(&folder);

    /* Only what can change the output's bytes: not the device, nor the threads. */
    const FileTraits *traits = filetype_traits(target->type);
    uint64_t hash = hash_text(key, path_name(tree_name(tree, index)));
    hash = hash_text(hash, pipeline_text(naming->pipeline, naming->output));
    hash = hash_text(hash, traits->extensions[0]);
    hash = hash_number(hash, traits->lossy ? (uint64_t)naming->codec->quality : 0);
    hash = hash_number(hash, (uint64_t)naming->codec->only_opencv |
                                 (uint64_t)(naming->codec->keep == OLD_KEEP) << 1);
    if (naming->codec->labels)
        hash = hash_text(hash, "labels");
    if (naming->codec->as_stored)
        hash = hash_text(hash, "no-orient");
    if (target->type == FILE_TAR) /* these decide what becomes of its members */
        hash =
            hash_text(hash_text(hash, filetype_traits(naming->format)->name), tree->options->copy);
    if (naming->codec->draft)
        hash = hash_text(hash, "draft");
    hash = hash_encoding(hash, naming->codec, target->type);
    if (naming->draws)
        hash = hash_number(hash, seed);
    *record = (Record){.key = key, .quick = hash, .thorough = hash};
    return IMGPIPE_OK;
}

static bool add_from_disk(Record *record, const Buffer *path, bool thorough)
{
    Stamp stamp;
    if (!stamp_read(buffer_text(path), thorough, &stamp))
        return false;
    record_add(record, &stamp);
    return thorough || stamp_is_telling(&stamp);
}

static bool matches(const Record *old, Record now, const Tree *tree, size_t index,
                    const Target *target, bool thorough)
{
    Buffer path = {0};
    bool found = !tree_input_path(tree, index, &path) && add_from_disk(&now, &path, thorough);
    for (int page = 0; found && page < target->pages; page++)
        found = !target_page_path(target, page, &path) && add_from_disk(&now, &path, thorough);
    buffer_free(&path);
    return found && (thorough ? now.thorough == old->thorough : now.quick == old->quick);
}

bool resume_is_unchanged(const Journal *journal, Record started, const Naming *naming, size_t index,
                         Target *target)
{
    size_t count;
    const Record *records = journal_find(journal, started.key, &count);
    for (size_t i = 0; i < 2 * count; i++) {
        const bool thorough = i >= count; /* only once every quick look has failed */
        const Record *old = &records[thorough ? i - count : i];
        Target numbered = *target;
        numbered.path = (Buffer){0};
        const bool unchanged = old->pages >= 1 && old->pages <= TIFF_PAGE_LIMIT &&
                               !buffer_printf(&numbered.path, "%s", buffer_text(&target->path)) &&
                               !naming_number_pages(naming, index, (int)old->pages, &numbered) &&
                               matches(old, started, naming->tree, index, &numbered, thorough);
        buffer_free(unchanged ? &target->path : &numbered.path);
        if (unchanged) {
            *target = numbered;
            return true;
        }
    }
    return false;
}

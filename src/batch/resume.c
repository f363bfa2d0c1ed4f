#include "src/batch/resume.h"

#include <libdeflate.h>

#include "src/codec/tiff_directory.h"
#include "src/core/error.h"
#include "src/core/hash.h"
#include "src/ops/pipeline.h"

imgpipe_status record_start(Record *record, const Naming *naming, size_t index,
                            const Target *target, const Options *options,
                            const imgpipe_pipeline *pipeline)
{
    const Tree *tree = naming->tree;
    Buffer folder = {0};
    TRY(tree_path(tree, "", tree_entry(tree, index)->parent, &folder));
    const uint64_t key = hash_text(hash_text(HASH_START, buffer_text(&folder)),
                                   path_name(buffer_text(&target->path)));
    buffer_free(&folder);

    /* Only what can change the output's bytes: not the device, nor the threads. */
    const FileTraits *traits = filetype_traits(target->type);
    uint64_t hash = hash_text(key, path_name(tree_name(tree, index)));
    hash = hash_text(hash, pipeline_text(pipeline));
    hash = hash_text(hash, traits->extensions[0]);
    hash = hash_number(hash, traits->lossy ? (uint64_t)options->quality : 0);
    hash = hash_number(hash, (uint64_t)options->only_opencv | (uint64_t)options->keep_exif << 1);
    *record = (Record){.key = key, .quick = hash, .thorough = hash};
    return IMGPIPE_OK;
}

static uint64_t hash_time(uint64_t hash, struct timespec time)
{
    return hash_number(hash_number(hash, (uint64_t)time.tv_sec), (uint64_t)time.tv_nsec);
}

static uint64_t hash_size_and_time(uint64_t hash, const struct stat *about)
{
    return hash_time(hash_number(hash, (uint64_t)about->st_size), about->st_mtim);
}

/*
 * No program can set a file's ctime, so if that is as it was, so are the bytes. It also changes
 * with a chmod or a copy of the folder, and then the bytes decide.
 */
void record_add_file(Record *record, const struct stat *about, const Buffer *bytes)
{
    record->quick = hash_time(hash_size_and_time(record->quick, about), about->st_ctim);
    record->thorough = hash_size_and_time(record->thorough, about);
    if (bytes)
        record->thorough =
            hash_number(record->thorough, libdeflate_crc32(0, bytes->data, bytes->size));
}

static bool add_from_disk(Record *record, const Buffer *path, Buffer *bytes)
{
    struct stat about;
    if (bytes ? file_read_and_stat(buffer_text(path), SIZE_MAX, bytes, &about) != IMGPIPE_OK
              : stat(buffer_text(path), &about) != 0)
        return false;
    record_add_file(record, &about, bytes);
    return true;
}

static bool matches(const Record *old, Record now, const Tree *tree, size_t index,
                    const Target *target, bool thorough)
{
    Buffer path = {0}, room = {0}, *bytes = thorough ? &room : NULL;
    bool found = !tree_input_path(tree, index, &path) && add_from_disk(&now, &path, bytes);
    for (int page = 0; found && page < target->pages; page++)
        found = !target_page_path(target, page, &path) && add_from_disk(&now, &path, bytes);
    buffer_free(&path);
    buffer_free(&room);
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

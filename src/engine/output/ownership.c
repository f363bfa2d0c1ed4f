#include "src/engine/output/ownership.h"

#include <endian.h>
#include <sys/xattr.h>

#include "src/base/hash.h"

#define MARK "user.imgpipe.claim"

static uint64_t claim_key(const char *name)
{
    return hash_text(hash_text(HASH_START, "claim"), name);
}

static uint64_t size_and_crc(uint64_t size, uint32_t crc)
{
    return size << 32 | crc;
}

Record ownership_claim(const char *name, const Record *record, size_t size, uint32_t crc)
{
    return (Record){claim_key(name), record->quick, .thorough = size_and_crc(size, crc)};
}

/* A claim has its input's quick hash so far, so the file's times must lead from there to the end.
 */
static bool is_untouched(const Journal *journal, Record claim, uint64_t key, const Stamp *stamp)
{
    size_t count;
    const Record *records = journal_find(journal, key, &count);
    record_add(&claim, stamp);
    for (size_t i = 0; i < count; i++)
        if (records[i].quick == claim.quick)
            return stamp_is_telling(stamp);
    return false;
}

bool ownership_is_claimed(const Journal *journal, const char *name, uint64_t key, const char *path,
                          const struct stat *about)
{
    size_t count;
    const Record *claims = journal_find(journal, claim_key(name), &count);
    Stamp stamp = stamp_of(about, 0);
    bool size_fits = false;
    for (size_t i = 0; i < count; i++) {
        if (is_untouched(journal, claims[i], key, &stamp))
            return true;
        size_fits |= claims[i].thorough >> 32 == (uint32_t)stamp.size;
    }
    if (!size_fits || !stamp_read(path, true, &stamp))
        return false;
    for (size_t i = 0; i < count; i++)
        if (claims[i].thorough == size_and_crc(stamp.size, stamp.crc))
            return true;
    return false;
}

bool ownership_has_claim(const Journal *journal, const char *name)
{
    size_t count;
    return journal_find(journal, claim_key(name), &count) != NULL;
}

static bool remove_pages(Record *record, const Target *target)
{
    Buffer path = {0};
    Stamp stamp;
    int page = target->pages;
    for (; page && !target_page_path(target, page - 1, &path) &&
           stamp_read(buffer_text(&path), true, &stamp);
         page--)
        record_remove(record, &stamp);
    buffer_free(&path);
    return !page;
}

/* Both hashes of a record began as that of the settings. So they meet again, whatever those were.
 */
bool ownership_is_recorded(const Journal *journal, const Record *record, const Stamp *input,
                           const Target *target)
{
    size_t count;
    const Record *records = journal_find(journal, record->key, &count);
    for (size_t i = 0; i < count; i++) {
        Record old = records[i];
        if (old.pages != (uint32_t)target->pages || !remove_pages(&old, target))
            continue;
        if (old.thorough == record->thorough) /* the same settings; the ctimes may differ */
            return true;
        record_remove(&old, input);
        if (old.quick == old.thorough)
            return true;
    }
    return false;
}

/* Where the file system has no attributes, a later run backs up more than it need. */
void ownership_mark(const Spool *spool)
{
    const uint64_t claim = htole64(size_and_crc(spool->size, spool->crc));
    (void)fsetxattr(spool->file.file, MARK, &claim, sizeof(claim), 0);
}

static bool read_mark(const char *path, uint64_t *claim)
{
    uint64_t stored = 0;
    const bool has_mark = lgetxattr(path, MARK, &stored, sizeof(stored)) == sizeof(stored);
    *claim = le64toh(stored);
    return has_mark;
}

bool ownership_has_mark(const char *path)
{
    uint64_t claim;
    struct stat about;
    return read_mark(path, &claim) && !lstat(path, &about) &&
           claim >> 32 == (uint32_t)about.st_size;
}

bool ownership_is_marked(const char *path, const struct stat *about, const Spool *successor)
{
    uint64_t claim;
    const bool has_mark = read_mark(path, &claim);
    Stamp stamp;
    if (!(has_mark || (uint64_t)about->st_size == successor->size) ||
        !stamp_read(path, true, &stamp))
        return false;
    return (has_mark && claim == size_and_crc(stamp.size, stamp.crc)) ||
           (stamp.size == successor->size && stamp.crc == successor->crc);
}

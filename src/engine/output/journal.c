#include "src/engine/output/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "src/base/error.h"
#include "src/base/hash.h"
#include "src/base/sorted.h"

#define MAGIC "imgpipe journal "
static const char header[sizeof(Record)] = MAGIC "1\n";

_Static_assert(sizeof(Record) == 32, "a Record is stored as it is");

/* ---- Records ---- */

/* To the stored byte order, or back. */
static Record swap_order(Record r)
{
    return (Record){htole64(r.key), htole64(r.quick), htole64(r.thorough), htole32(r.pages),
                    htole32(r.check)};
}

static uint32_t check_of(const Record *stored)
{
    return htole32((uint32_t)(hash_bytes(HASH_START, stored, offsetof(Record, check)) >> 32));
}

static Record to_stored(Record record)
{
    record = swap_order(record);
    record.check = check_of(&record);
    return record;
}

imgpipe_status journal_parse(const Buffer *bytes, Buffer *records)
{
    if (bytes->size >= sizeof(header) && !memcmp(bytes->data, MAGIC, strlen(MAGIC)) &&
        memcmp(bytes->data, header, sizeof(header)) != 0)
        return fail(IMGPIPE_ERROR_UNSUPPORTED, "a later version of imgpipe wrote it");

    for (size_t at = sizeof(header); at + sizeof(Record) <= bytes->size; at += sizeof(Record)) {
        Record record;
        memcpy(&record, bytes->data + at, sizeof(record));
        if (record.check != check_of(&record))
            continue;
        record = swap_order(record);
        record.check = (uint32_t)(at / sizeof(Record)); /* from here on, its place in time */
        TRY(buffer_append(records, &record, sizeof(record)));
    }
    return IMGPIPE_OK;
}

static imgpipe_status read_records(const char *path, Buffer *records)
{
    if (access(path, F_OK))
        return IMGPIPE_OK;
    Buffer bytes = {0};
    imgpipe_status status = file_read(path, SIZE_MAX, &bytes);
    if (!status)
        status = journal_parse(&bytes, records);
    buffer_free(&bytes);
    return status ? fail(status, "%s: %s", path, imgpipe_error()) : IMGPIPE_OK;
}

static int by_key_and_time(const void *a, const void *b)
{
    const Record *x = a, *y = b;
    return x->key != y->key ? compare_numbers(x->key, y->key) : compare_numbers(x->check, y->check);
}

static size_t sort_records(Buffer *records)
{
    const size_t count = records->size / sizeof(Record);
    if (count)
        qsort(records->data, count, sizeof(Record), by_key_and_time);
    return count;
}

const Record *journal_find(const Journal *journal, uint64_t key, size_t *count)
{
    const Record *records = (const Record *)journal->records.data;
    const size_t total = journal->records.size / sizeof(Record);
    const size_t first = sorted_find(records, total, sizeof(Record), key, count);
    return *count ? records + first : NULL;
}

imgpipe_status journal_add(Journal *journal, Record record)
{
    record = to_stored(record);
    const off_t at = (off_t)atomic_fetch_add(&journal->end, sizeof(record));
    errno = ENOSPC; /* the cause of a short write */
    if (pwrite(journal->file, &record, sizeof(record), at) != sizeof(record))
        return fail_errno("can't write to %s", buffer_text(&journal->folder));
    return IMGPIPE_OK;
}

/* ---- Slots ---- */

static imgpipe_status set_folder(Journal *journal, const char *out)
{
    journal->folder.size = 0;
    return buffer_printf(&journal->folder, "%s%s" STATE_FOLDER, out,
                         out[strlen(out) - 1] == '/' ? "" : "/");
}

static imgpipe_status state_path(const Journal *journal, const char *name, const char *suffix,
                                 Buffer *path)
{
    path->size = 0;
    return buffer_printf(path, "%s/%s%s", buffer_text(&journal->folder), name, suffix);
}

/* Gives -1 if a living run has the slot. Without locks on the file system, all look free. */
static imgpipe_status lock_slot(const Journal *journal, const char *slot, int *lock, int *error)
{
    Buffer path = {0};
    TRY(state_path(journal, slot, ".lock", &path));
    *lock = open(buffer_text(&path), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    const imgpipe_status status =
        *lock < 0 ? fail_errno("can't write %s", buffer_text(&path)) : IMGPIPE_OK;
    buffer_free(&path);
    if (status || !flock(*lock, LOCK_EX | LOCK_NB))
        return status;
    if (errno != EWOULDBLOCK) {
        *error = errno;
        return IMGPIPE_OK;
    }
    close(*lock);
    *lock = -1;
    return IMGPIPE_OK;
}

/* Writes the slot's journal anew, with only the last record for each key, and opens it. */
static imgpipe_status renew(Journal *journal, const char *path, Buffer *records, Buffer *bytes)
{
    TRY(read_records(path, records));
    TRY(buffer_append(bytes, header, sizeof(header)));
    const size_t count = sort_records(records);
    const Record *record = (const Record *)records->data;
    for (size_t i = 0; i < count; i++) {
        const Record stored = to_stored(record[i]);
        if (i + 1 == count || record[i + 1].key != record[i].key)
            TRY(buffer_append(bytes, &stored, sizeof(stored)));
    }
    TRY(file_write(path, bytes, (Writing){journal->sync, .owner = journal->slot}));
    journal->end = bytes->size;
    journal->file = open(path, O_WRONLY | O_CLOEXEC);
    return journal->file < 0 ? fail_errno("can't write %s", path) : IMGPIPE_OK;
}

imgpipe_status journal_open(Journal *journal, const char *out, bool sync)
{
    journal->sync = sync;
    TRY(set_folder(journal, out));
    TRY(folder_make(buffer_text(&journal->folder), journal->folder.size, sync));
    for (unsigned slot = 0; journal->lock < 0; slot++) {
        (void)snprintf(journal->slot, sizeof(journal->slot), "%u", slot);
        TRY(lock_slot(journal, journal->slot, &journal->lock, &journal->lock_error));
    }

    Buffer path = {0}, records = {0}, bytes = {0};
    imgpipe_status status = state_path(journal, journal->slot, ".journal", &path);
    if (!status)
        status = renew(journal, buffer_text(&path), &records, &bytes);
    buffer_free(&path);
    buffer_free(&records);
    buffer_free(&bytes);
    return status;
}

bool journal_exists(const char *out)
{
    Buffer path = {0};
    const bool exists = !buffer_printf(&path, "%s/" STATE_FOLDER "/0.journal", out) &&
                        !access(buffer_text(&path), F_OK);
    buffer_free(&path);
    return exists;
}

imgpipe_status journal_load(Journal *journal, const char *out)
{
    TRY(set_folder(journal, out));
    DIR *listing = opendir(buffer_text(&journal->folder));
    if (!listing)
        return errno == ENOENT ? IMGPIPE_OK : fail_errno("%s", buffer_text(&journal->folder));

    Buffer path = {0};
    imgpipe_status status = IMGPIPE_OK;
    for (const struct dirent *child; (child = readdir(listing));) {
        if (fnmatch("*.journal", child->d_name, 0))
            continue;
        imgpipe_status one = state_path(journal, child->d_name, "", &path);
        if (!one)
            one = read_records(buffer_text(&path), &journal->records);
        status = one ? one : status;
    }
    closedir(listing);
    buffer_free(&path);
    sort_records(&journal->records);
    return status;
}

/* The slot stays locked meanwhile, so that no new run can take it and start a file. */
static imgpipe_status remove_if_dead(const Journal *journal, DIR *listing, const char *name)
{
    char slot[sizeof(journal->slot)];
    if (sscanf(name, TEMPORARY_PREFIX "%11[0-9]", slot) != 1)
        return IMGPIPE_OK;
    int lock = -1, error;
    if (strcmp(slot, journal->slot) != 0) {
        TRY(lock_slot(journal, slot, &lock, &error));
        if (lock < 0)
            return IMGPIPE_OK;
    }
    const imgpipe_status status = unlinkat(dirfd(listing), name, 0) && errno != ENOENT
                                      ? fail_errno("can't remove %s", name)
                                      : IMGPIPE_OK;
    if (lock >= 0)
        close(lock);
    return status;
}

imgpipe_status journal_clean(const Journal *journal, const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return IMGPIPE_OK; /* most likely it has had no output yet */
    imgpipe_status status = IMGPIPE_OK;
    for (const struct dirent *child; !status && (child = readdir(listing));)
        if (!fnmatch(TEMPORARY_PREFIX "*-*.tmp", child->d_name, 0))
            status = remove_if_dead(journal, listing, child->d_name);
    closedir(listing);
    return status;
}

imgpipe_status journal_close(Journal *journal)
{
    imgpipe_status status = IMGPIPE_OK;
    if (journal->file >= 0) {
        const bool synced = !journal->sync || !fsync(journal->file);
        if (close(journal->file) || !synced)
            status = fail_errno("can't write to %s", buffer_text(&journal->folder));
    }
    if (journal->lock >= 0)
        close(journal->lock);
    buffer_free(&journal->folder);
    buffer_free(&journal->records);
    *journal = (Journal)JOURNAL_CLOSED;
    return status;
}

/* Lists a shard's samples. */
#include "src/loader/shards.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/common.h"
#include "src/base/error.h"

enum { MAX_LABEL_SIZE = 32 };

typedef struct ShardListing {
    Dataset *set;
    Sample file, sample; /* the latter is the one that members are being added to */
    int images;
    bool has_plain_image; /* such as 1.jpg, which goes before 1.seg.png */
    TarReader *reader;
    TarMember member;
    Buffer bytes;
} ShardListing;

const char *member_extension(const char *name)
{
    const char *dot = strchrnul(path_name(name), '.');
    return dot + (*dot != '\0');
}

static void warn(const ShardListing *self, const char *text)
{
    warnings_add(&self->set->warnings, "%s: %s", dataset_text(self->set, self->file.path), text);
}

static void drop_sample(ShardListing *self)
{
    self->set->members.size -= self->sample.member_count * sizeof(ShardMember);
    self->sample.member_count = 0;
}

static imgpipe_status end_sample(ShardListing *self)
{
    Dataset *set = self->set;
    if (self->sample.member_count && !self->images) {
        warn(self, "files with no image beside them were left out; a sample's must be neighbours");
        drop_sample(self);
    }
    if (self->images > 1 && !self->has_plain_image)
        warn(self, "images whose names are the same up to the first dot are one sample");
    if (self->sample.member_count)
        TRY(dataset_add_sample(set, self->sample));
    if (set->members.size / sizeof(ShardMember) > INT32_MAX)
        return fail(IMGPIPE_ERROR_LIMIT, "there are more than 2^31 members");
    self->sample = self->file;
    self->sample.first_member = (uint32_t)(set->members.size / sizeof(ShardMember));
    self->images = self->has_plain_image = 0;
    return IMGPIPE_OK;
}

static imgpipe_status read_label(ShardListing *self)
{
    self->bytes.size = 0;
    if (self->member.size <= MAX_LABEL_SIZE)
        TRY(tar_read(self->reader, &self->member, MAX_LABEL_SIZE, &self->bytes));
    TRY(buffer_printf(&self->bytes, "%s", ""));
    char *end;
    errno = 0;
    self->sample.label = strtoll(buffer_text(&self->bytes), &end, 10);
    if (errno || end == buffer_text(&self->bytes) || end[strspn(end, " \t\r\n")]) {
        self->sample.label = -1;
        warn(self, "a .cls that is no whole number gives the label -1");
    }
    return IMGPIPE_OK;
}

static bool joins_sample(const ShardListing *self, const char *key, size_t length)
{
    if (!self->sample.member_count)
        return false;
    size_t own_length;
    const char *own = tar_sample_key(
        dataset_text(self->set, dataset_members(self->set, &self->sample)->name), &own_length);
    return length == own_length && !memcmp(key, own, length);
}

static imgpipe_status add_member(ShardListing *self, uint64_t number)
{
    const TarMember *header = &self->member;
    size_t length;
    const char *name = tar_sample_key(buffer_text(&header->name), &length);
    if (*path_name(name) == '.' || header->kind == MEMBER_FOLDER)
        return IMGPIPE_OK;
    if (header->kind != MEMBER_FILE) {
        warn(self, "links and special files were left out");
        return IMGPIPE_OK;
    }
    if (!joins_sample(self, name, length))
        TRY(end_sample(self));
    ShardMember member = {.number = number, .offset = header->offset, .size = header->size};
    TRY(dataset_add_text(self->set, name, &member.name));
    TRY(buffer_append(&self->set->members, &member, sizeof(member)));
    self->set->is_streamed |= !member.offset;
    self->set->members_size += member.size;
    const uint32_t place = self->sample.member_count++;

    const char *extension = member_extension(name);
    if (!strcmp(extension, "cls"))
        return read_label(self);
    if (!tar_member_is_image(header))
        return IMGPIPE_OK;
    const bool is_plain = !strchr(extension, '.');
    if (!self->images++ || (is_plain && !self->has_plain_image))
        self->sample.image = place;
    self->has_plain_image |= is_plain;
    return IMGPIPE_OK;
}

static imgpipe_status list_members(ShardListing *self, const atomic_bool *stop)
{
    TRY(tar_open(dataset_text(self->set, self->file.path), NULL, &self->reader));
    for (uint64_t number = 0; !*stop; number++) {
        bool has_ended;
        TRY(tar_next(self->reader, &self->member, &has_ended));
        if (has_ended) {
            if (warnings_text(tar_warnings(self->reader)))
                warn(self, tar_warnings(self->reader)->text);
            return end_sample(self);
        }
        TRY(add_member(self, number));
    }
    return fail(IMGPIPE_ERROR_INTERRUPTED, "interrupted");
}

imgpipe_status shard_list(Dataset *set, Sample file, const atomic_bool *stop)
{
    ShardListing self = {set, .file = file};
    imgpipe_status status = list_members(&self, stop);
    if (set->leaves_out && (status == IMGPIPE_ERROR_DAMAGED || status == IMGPIPE_ERROR_IO)) {
        drop_sample(&self);
        error_set("%s; the rest of it was left out", imgpipe_error());
        warn(&self, imgpipe_error());
        status = IMGPIPE_OK;
    } else if (status) {
        error_set("%s: %s", dataset_text(set, file.path), imgpipe_error());
    }
    tar_close(self.reader);
    tar_member_free(&self.member);
    buffer_free(&self.bytes);
    return status;
}

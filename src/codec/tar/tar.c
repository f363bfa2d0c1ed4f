#include "src/codec/tar/tar.h"

#include <string.h>
#include <strings.h>

#include "src/base/common.h"
#include "src/base/file.h"
#include "src/base/module.h"
#include "src/codec/filetype.h"
#include "src/codec/tar/module.h"

typedef struct TarKind {
    const char *compression, *signature, *endings[3];
} TarKind;

static const TarKind kinds[] = {
    {NULL, NULL, {".tar"}},
    {"gzip", "\x1f\x8b\x08", {".tar.gz", ".tgz"}},
    {"bzip2", "BZh", {".tar.bz2", ".tbz2"}},
    {"xz", "\3757zXZ", {".tar.xz", ".txz"}},
    {"zstd", "\x28\xb5\x2f\xfd", {".tar.zst", ".tzst"}},
    {"lz4", "\x04\x22\x4d\x18", {".tar.lz4"}},
};

const TarModule *tar_module(void)
{
    static Module module = {"tar", .library = "libarchive"};
    return module_load(&module);
}

void tar_member_free(TarMember *member)
{
    buffer_free(&member->name);
    buffer_free(&member->link);
}

static const TarKind *kind_of(const char *path)
{
    const size_t length = strlen(path);
    for (const TarKind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        for (const char *const *ending = kind->endings; *ending; ending++)
            if (length >= strlen(*ending) && !strcasecmp(path + length - strlen(*ending), *ending))
                return kind;
    return NULL;
}

bool tar_is_name(const char *path)
{
    return kind_of(path) != NULL;
}

const char *tar_compression(const char *path)
{
    const TarKind *kind = kind_of(path);
    return kind ? kind->compression : NULL;
}

bool tar_is_content(const uint8_t *bytes, size_t size)
{
    enum { MAGIC_OFFSET = 257 };
    for (const TarKind *kind = kinds + 1; kind < kinds + COUNT_OF(kinds); kind++)
        if (size >= strlen(kind->signature) &&
            !memcmp(bytes, kind->signature, strlen(kind->signature)))
            return true;
    return size >= TAR_BLOCK_SIZE && (!memcmp(bytes + MAGIC_OFFSET, "ustar\00000", 8) ||
                                      !memcmp(bytes + MAGIC_OFFSET, "ustar  ", 8));
}

const char *tar_sample_key(const char *name, size_t *length)
{
    while (name[0] == '.' && name[1] == '/')
        name += 2;
    *length = (size_t)(strchrnul(path_name(name), '.') - name);
    return name;
}

bool tar_member_is_image(const TarMember *member)
{
    const char *name = path_name(buffer_text(&member->name));

    return member->kind == MEMBER_FILE && *name != '.' && filetype_is_image_name(name);
}

/* Any bytes as a tar file. What is read of it must come back from the file that is written of that.
 */
#include "src/codec/tar/tar.h"
#include "src/engine/output/member_names.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_MEMBERS = 256, LARGEST_MEMBER = 1 << 16 };

/* Adds each member's bytes to `contents`. Only a `sound` file must be read to its end. */
static void copy(const Buffer *file, bool is_sound, Buffer *written, Buffer *contents)
{
    TarReader *reader;
    TarWriter *writer;
    TarMember member = {0};
    MemberNames names = {0};
    Buffer bytes = {0}, name = {0};
    bool has_ended = false;
    REQUIRE(!tar_create(NULL, buffer_consume, written, &writer));
    const bool is_open = !tar_open(NULL, file, &reader);
    for (int i = 0; is_open && !tar_next(reader, &member, &has_ended) && !has_ended &&
                    i < MOST_MEMBERS && !tar_read(reader, &member, LARGEST_MEMBER, &bytes);
         i++) {
        REQUIRE(bytes.size == member.size);
        const char *input = buffer_text(&member.name);
        if (member.kind != MEMBER_FILE || input[member.name.size - 1] == '/')
            continue;
        Warnings warnings = {0};
        name.size = 0;
        REQUIRE(!buffer_printf(&name, "%.2000s.", input));
        REQUIRE(!member_names_claim(&names, input, true, &name, &warnings));
        REQUIRE(!strcmp(member_names_find(&names, input), buffer_text(&name)));
        member.mode = S_IFREG;
        member.uid = member.gid = 0;
        REQUIRE(!tar_add(writer, &member, "name", NULL, bytes.size));
        REQUIRE(!tar_write(writer, bytes.data, bytes.size));
        REQUIRE(!buffer_append(contents, bytes.data, bytes.size));
    }
    REQUIRE(!is_sound || (has_ended && !warnings_text(tar_warnings(reader))));
    REQUIRE(!tar_finish(writer));
    tar_writer_free(writer);
    tar_close(reader);
    tar_member_free(&member);
    member_names_free(&names);
    buffer_free(&bytes);
    buffer_free(&name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Buffer files[3] = {{(uint8_t *)data, size, 0}}, contents[2] = {0};
    for (int i = 0; i < 2; i++)
        copy(&files[i], i, &files[i + 1], &contents[i]);
    REQUIRE(contents[0].size == contents[1].size);
    REQUIRE(!contents->size || !memcmp(contents[0].data, contents[1].data, contents->size));
    for (int i = 0; i < 2; i++) {
        buffer_free(&files[i + 1]);
        buffer_free(&contents[i]);
    }
    return 0;
}

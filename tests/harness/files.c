#include "tests/harness/files.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/file.h"
#include "src/codec/codec.h"
#include "src/engine/options.h"

static void put_buffer(const char *name, const Buffer *bytes)
{
    const char *path = scratch_path(name);
    ASSERT_OK(folder_make(path, (size_t)(path_name(path) - path), false));
    ASSERT_OK(file_write(path, bytes, (Writing){0}));
}

void put_bytes(const char *name, const void *bytes, size_t size)
{
    put_buffer(name, &(Buffer){(uint8_t *)bytes, size, size});
}

void put_text(const char *name, const char *text)
{
    put_bytes(name, text, strlen(text));
}

void put_view(const char *name, const imgpipe_view *pixels, FileType type)
{
    const CodecOptions options = options_default().codec;
    const imgpipe_image image = {.view = *pixels};
    Buffer bytes = {0};
    const char *encoder;
    ASSERT_OK(codec_encode(&options, &image, type, &bytes, &encoder));
    put_buffer(name, &bytes);
    buffer_free(&bytes);
}

void put_picture(const char *name)
{
    Rng rng = {0};
    for (const char *letter = name; *letter; letter++)
        rng.state = rng.state * 31 + (uint8_t)*letter;
    const imgpipe_view pixels = view_noise((imgpipe_shape){37, 23, IMGPIPE_RGB8}, &rng);
    put_view(name, &pixels, filetype_of_path(name));
}

Buffer get_bytes(const char *name)
{
    Buffer bytes = {0};
    if (file_read(scratch_path(name), SIZE_MAX, &bytes) || buffer_printf(&bytes, "%s", ""))
        ck_abort_msg("%s: %s", name, imgpipe_error());
    test_defer(free, bytes.data);
    return bytes;
}

FileType get_type(const char *name)
{
    const Buffer bytes = get_bytes(name);
    return filetype_of_content(bytes.data, bytes.size);
}

bool exists(const char *name)
{
    return !access(scratch_path(name), F_OK);
}

void assert_files(const char *folder, const char *expected)
{
    const char *list = "find '%s' -name .imgpipe -prune -o ! -type d -printf '%%P\\n' | LC_ALL=C "
                       "sort | paste -sd ' '";
    const Result found = expect_exit(0, test_printf(list, folder));
    ck_assert_str_eq(found.out, test_printf("%s\n", expected));
}

void assert_result(const char *input, const char *chain, const char *output)
{
    const imgpipe_view expected =
        view_after(backend_open(BACKEND_REFERENCE, 1), chain, test_read(scratch_path(input)));
    assert_same_pixels(&expected, test_read(scratch_path(output)), output);
}

Result shell(const char *command)
{
    /* A sanitizer's usual exit status of 1 would pass for a file that failed. */
    char *script = test_printf(
        "export PATH='%s':\"$PATH\" ASAN_OPTIONS=\"$ASAN_OPTIONS:exitcode=99\" "
        "UBSAN_OPTIONS=\"$UBSAN_OPTIONS:exitcode=99\"; "
        "cd '%s' && { %s\n} </dev/null >.stdout 2>.stderr",
        test_may_start_command() ? build_path("") : scratch_path(""), scratch_path(""), command);
    pid_t child;
    int status;
    ck_assert(
        !posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", script, NULL}, environ));
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return (Result){WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                    (const char *)get_bytes(".stdout").data,
                    (const char *)get_bytes(".stderr").data};
}

Result expect_exit(int status, const char *command)
{
    const Result result = shell(command);
    ck_assert_msg(result.status == status, "%s: exit status %d, not %d: %.2000s", command,
                  result.status, status, result.err);
    return result;
}

void put_fixture(const char *name, int stripped)
{
    char *archive = realpath(test_printf("tests/data/%s.tar.gz", name), NULL);
    test_defer(free, archive);
    expect_exit(
        0, test_printf("tar xzf '%s' --no-same-owner --strip-components %d", archive, stripped));
}

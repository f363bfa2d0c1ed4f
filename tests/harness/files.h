/* Files for tests of the command and of reading and writing. Names are in the scratch folder. */
#ifndef TESTS_HARNESS_FILES_H
#define TESTS_HARNESS_FILES_H

#include "src/base/buffer.h"
#include "src/codec/filetype.h"
#include "tests/harness/harness.h"

/* These make the folders above the file too. */
void put_bytes(const char *name, const void *bytes, size_t size);
void put_text(const char *name, const char *text);
void put_view(const char *name, const imgpipe_view *pixels, FileType type);

/* 37x23 pixels of RGB noise, the same for the same name, in the type of the extension. */
void put_picture(const char *name);

/* The files of tests/data/NAME.tar.gz, less that many leading folders. */
void put_fixture(const char *name, int stripped);

/* A NUL follows the bytes. Released when the test ends. */
Buffer get_bytes(const char *name);
FileType get_type(const char *name);

bool exists(const char *name);

/* The paths of all the files under a folder, hidden ones too but for the run state, sorted and
 * parted by spaces. */
void assert_files(const char *folder, const char *expected);

/* The file `output` must hold what the reference makes of the file `input`. */
void assert_result(const char *input, const char *chain, const char *output);

typedef struct Result {
    int status;
    const char *out, *err;
} Result;

/* Runs a shell command in the scratch folder, with the build folder first on PATH. */
Result shell(const char *command);

/* The same, and it must exit with this status. */
Result expect_exit(int status, const char *command);

#endif

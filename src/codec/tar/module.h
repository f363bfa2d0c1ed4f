/* The interface of libimgpipe-tar.so, the module that alone links libarchive. */
#ifndef CODEC_TAR_MODULE_H
#define CODEC_TAR_MODULE_H

#include <archive.h>
#include <archive_entry.h>

#include "imgpipe/imgpipe.h"

/* clang-format off */
#define ARCHIVE_FUNCTIONS(X)                                                                       \
    X(error_string) X(filter_bytes) X(filter_count)                                                \
    X(read_new) X(read_free) X(read_open2) X(read_set_options) X(read_support_format_tar)          \
    X(read_support_filter_bzip2) X(read_support_filter_lz4) X(read_support_filter_xz)              \
    X(read_support_filter_zstd) X(read_next_header) X(read_data) X(read_data_skip)                 \
    X(write_new) X(write_free) X(write_open) X(write_close) X(write_header)          \
    X(write_data) X(write_set_options) X(write_set_format_gnutar) X(write_add_filter_by_name)      \
    X(write_set_bytes_per_block)                                                                   \
    X(entry_new) X(entry_free) X(entry_clear) X(entry_sparse_count) X(entry_xattr_count)           \
    X(entry_acl_types) X(entry_pathname) X(entry_copy_pathname) X(entry_hardlink)                  \
    X(entry_copy_hardlink) X(entry_symlink) X(entry_copy_symlink) X(entry_uname)                   \
    X(entry_copy_uname) X(entry_gname) X(entry_copy_gname) X(entry_size) X(entry_set_size)         \
    X(entry_mode) X(entry_set_mode) X(entry_mtime) X(entry_set_mtime) X(entry_uid)                 \
    X(entry_set_uid) X(entry_gid) X(entry_set_gid) X(entry_rdev) X(entry_set_rdev)
/* clang-format on */

/* libarchive's functions, without their prefix. */
typedef struct TarModule {
    const char *version;
#define X(name) __typeof__(archive_##name) *(name);
    ARCHIVE_FUNCTIONS(X)
#undef X
} TarModule;

IMGPIPE_API const void *imgpipe_tar_open(void);

/* The library's side: see module_load. */
const TarModule *tar_module(void);

#endif

/* The interface of libimgpipe-pdf.so, the module that alone links qpdf. */
#ifndef CODEC_PDF_MODULE_H
#define CODEC_PDF_MODULE_H

#include <qpdf/qpdf-c.h>

#include "imgpipe/imgpipe.h"

/* clang-format off */
#define QPDF_FUNCTIONS(X)                                                                          \
    X(init) X(cleanup) X(silence_errors) X(set_suppress_warnings) X(read) X(read_memory)           \
    X(has_error) X(get_error) X(get_error_code) X(get_error_message_detail) X(more_warnings)       \
    X(next_warning) X(is_encrypted) X(get_trailer) X(get_object_by_id) X(oh_release_all)           \
    X(oh_get_object_id) X(oh_get_generation) X(oh_get_type_code) X(oh_get_dict) X(oh_get_key)      \
    X(oh_replace_key) X(oh_parse) X(oh_new_null) X(oh_get_array_n_items) X(oh_get_array_item)      \
    X(oh_get_bool_value) X(oh_get_numeric_value) X(oh_get_name) X(oh_get_binary_string_value)      \
    X(oh_get_stream_data)
/* clang-format on */

/* qpdf's functions, without their prefix. */
typedef struct PdfModule {
    const char *version;
#define X(name) __typeof__(qpdf_##name) *(name);
    QPDF_FUNCTIONS(X)
#undef X
} PdfModule;

IMGPIPE_API const void *imgpipe_pdf_open(void);

#endif

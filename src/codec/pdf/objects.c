#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "src/codec/pdf/reader.h"

imgpipe_status pdf_check(PdfReader *self)
{
    const PdfModule *lib = self->lib;
    for (bool is_first = true; lib->more_warnings(self->file); is_first = false) {
        const qpdf_error warning = lib->next_warning(self->file);
        if (is_first && !strstr(self->warnings.text, "was repaired"))
            warnings_add(&self->warnings, "it is flawed, and was repaired: %.200s",
                         lib->get_error_message_detail(self->file, warning));
    }
    if (!lib->has_error(self->file))
        return IMGPIPE_OK;
    const qpdf_error error = lib->get_error(self->file);
    const enum qpdf_error_code_e code = lib->get_error_code(self->file, error);
    const char *detail = lib->get_error_message_detail(self->file, error);
    if (code == qpdf_e_password)
        return pdf_unsupported("this PDF needs a password; qpdf --decrypt can remove it");
    return code == qpdf_e_system ? fail(IMGPIPE_ERROR_IO, "can't be read: %s", detail)
                                 : pdf_damaged("%s", detail);
}

bool pdf_is(const PdfReader *self, qpdf_oh object, enum qpdf_object_type_e type)
{
    return self->lib->oh_get_type_code(self->file, object) == type;
}

qpdf_oh pdf_key(const PdfReader *self, qpdf_oh object, const char *key)
{
    if (pdf_is(self, object, ot_stream))
        object = self->lib->oh_get_dict(self->file, object);
    return pdf_is(self, object, ot_dictionary) ? self->lib->oh_get_key(self->file, object, key)
                                               : self->lib->oh_new_null(self->file);
}

int pdf_count(const PdfReader *self, qpdf_oh array)
{
    return pdf_is(self, array, ot_array) ? self->lib->oh_get_array_n_items(self->file, array)
                                         : !pdf_is(self, array, ot_null);
}

qpdf_oh pdf_item(const PdfReader *self, qpdf_oh array, int index)
{
    if (index >= pdf_count(self, array))
        return self->lib->oh_new_null(self->file);
    return pdf_is(self, array, ot_array) ? self->lib->oh_get_array_item(self->file, array, index)
                                         : array;
}

qpdf_oh pdf_inherited(const PdfReader *self, qpdf_oh page, const char *key)
{
    qpdf_oh value = pdf_key(self, page, key);
    for (int depth = 0; depth < PDF_MAX_DEPTH && pdf_is(self, value, ot_null) &&
                        pdf_is(self, page = pdf_key(self, page, "/Parent"), ot_dictionary);
         depth++)
        value = pdf_key(self, page, key);
    return value;
}

const char *pdf_name(const PdfReader *self, qpdf_oh object)
{
    return pdf_is(self, object, ot_name) ? self->lib->oh_get_name(self->file, object) : "";
}

bool pdf_is_name(const PdfReader *self, qpdf_oh object, const char *name)
{
    return !strcmp(pdf_name(self, object), name);
}

double pdf_number(const PdfReader *self, qpdf_oh object, double fallback)
{
    if (!pdf_is(self, object, ot_integer) && !pdf_is(self, object, ot_real))
        return fallback;
    return fmax(fmin(self->lib->oh_get_numeric_value(self->file, object), INT_MAX), -INT_MAX);
}

int pdf_integer(const PdfReader *self, qpdf_oh object, const char *key, int fallback)
{
    return (int)pdf_number(self, pdf_key(self, object, key), fallback);
}

bool pdf_flag(const PdfReader *self, qpdf_oh object, const char *key)
{
    const qpdf_oh value = pdf_key(self, object, key);
    return pdf_is(self, value, ot_boolean) && self->lib->oh_get_bool_value(self->file, value);
}

bool pdf_numbers(const PdfReader *self, qpdf_oh array, int count, double *numbers)
{
    if (pdf_count(self, array) < count)
        return false;
    for (int i = 0; i < count; i++)
        numbers[i] = pdf_number(self, pdf_item(self, array, i), 0);
    return true;
}

/* ---- Streams ---- */

/* With at most one filter of each stage, data can't grow by much more than a thousand times. */
typedef enum FilterStage { STAGE_TEXT = 1, STAGE_PACKING, STAGE_IMAGE } FilterStage;

static const struct {
    const char *name;
    FilterStage stage;
    PdfCoding coding;
} known[] = {
    {"/ASCIIHexDecode", STAGE_TEXT, CODING_RAW},    {"/ASCII85Decode", STAGE_TEXT, CODING_RAW},
    {"/LZWDecode", STAGE_PACKING, CODING_RAW},      {"/RunLengthDecode", STAGE_PACKING, CODING_RAW},
    {"/FlateDecode", STAGE_PACKING, CODING_FLATE},  {"/DCTDecode", STAGE_IMAGE, CODING_DCT},
    {"/CCITTFaxDecode", STAGE_IMAGE, CODING_CCITT}, {"/JPXDecode", STAGE_IMAGE, CODING_JPX},
};

imgpipe_status pdf_filters(PdfReader *self, qpdf_oh stream, Filters *filters)
{
    const qpdf_oh names = pdf_key(self, stream, "/Filter");
    const qpdf_oh parameters = pdf_key(self, stream, "/DecodeParms");
    *filters = (Filters){.early_change = 1, .parameters = self->lib->oh_new_null(self->file)};
    FilterStage stage = 0;
    for (int i = 0; i < pdf_count(self, names); i++) {
        if (pdf_integer(self, filters->parameters, "/Predictor", 1) > 1)
            return pdf_unsupported("a predictor before another filter is not supported");
        filters->parameters = pdf_item(self, parameters, i);
        const char *name = pdf_name(self, pdf_item(self, names, i));
        size_t k = 0;
        while (k < COUNT_OF(known) && strcmp(name, known[k].name) != 0)
            k++;
        if (k == COUNT_OF(known) || known[k].stage <= stage)
            return pdf_unsupported("the filter %.40s is not supported%s", name,
                                   k < COUNT_OF(known) ? " after another of its kind" : "");
        stage = known[k].stage;
        const size_t used = strlen(filters->by_qpdf);
        if (known[k].coding == CODING_RAW)
            (void)snprintf(filters->by_qpdf + used, sizeof(filters->by_qpdf) - used, "%s",
                           known[k].name);
        else if (known[k].coding == CODING_FLATE)
            filters->is_deflated = true;
        else
            filters->coding = known[k].coding;
        if (stage == STAGE_PACKING)
            filters->early_change = pdf_integer(self, filters->parameters, "/EarlyChange", 1) != 0;
    }
    return IMGPIPE_OK;
}

imgpipe_status pdf_inflate(const Buffer *from, size_t limit, Buffer *to)
{
    z_stream zlib = {.next_in = from->data};
    if (inflateInit(&zlib))
        return fail_memory();
    imgpipe_status status = IMGPIPE_OK;
    int result = Z_OK;
    while (result == Z_OK && to->size < limit && !(status = buffer_reserve(to, 1 << 12))) {
        zlib.avail_in = (uInt)size_min(from->size - zlib.total_in, UINT_MAX);
        zlib.next_out = to->data + to->size;
        zlib.avail_out = (uInt)size_min(size_min(to->capacity, limit) - to->size, UINT_MAX);
        result = inflate(&zlib, Z_NO_FLUSH);
        to->size = (size_t)(zlib.next_out - to->data);
    }
    if (result == Z_MEM_ERROR)
        status = fail_memory();
    else if (result == Z_DATA_ERROR || result == Z_NEED_DICT)
        status = pdf_damaged("its compressed data is corrupt");
    inflateEnd(&zlib);
    return status;
}

/* qpdf undoes all of a stream's filters or none, so for a moment it is shown only its own. */
static imgpipe_status fetch(PdfReader *self, qpdf_oh stream, const Filters *filters, Buffer *bytes)
{
    const PdfModule *lib = self->lib;
    static const char *const keys[] = {"/Filter", "/DecodeParms"};
    const char *own = filters->by_qpdf;
    char texts[2][64] = {"", "null"};
    (void)snprintf(texts[0], sizeof(texts[0]), "[%s]", own);
    if (strstr(own, "LZW") && !filters->early_change)
        (void)snprintf(texts[1], sizeof(texts[1]), "[%s<</EarlyChange 0>>]",
                       strstr(own, "ASCII") ? "null" : "");
    const qpdf_oh dictionary = lib->oh_get_dict(self->file, stream);
    qpdf_oh values[2];
    for (int i = 0; i < 2 && *own; i++) {
        values[i] = pdf_key(self, dictionary, keys[i]);
        lib->oh_replace_key(self->file, dictionary, keys[i], lib->oh_parse(self->file, texts[i]));
    }
    QPDF_BOOL is_filtered = QPDF_FALSE;
    lib->oh_get_stream_data(self->file, stream, *own ? qpdf_dl_specialized : qpdf_dl_none,
                            &is_filtered, &bytes->data, &bytes->size);
    const imgpipe_status status = pdf_check(self);
    for (int i = 0; i < 2 && *own; i++)
        lib->oh_replace_key(self->file, dictionary, keys[i], values[i]);
    return !status && *own && !is_filtered ? pdf_damaged("a stream's data is corrupt") : status;
}

imgpipe_status pdf_read_filtered(PdfReader *self, qpdf_oh stream, const Filters *filters,
                                 size_t limit, Buffer *to)
{
    Buffer bytes = {0};
    imgpipe_status status = fetch(self, stream, filters, &bytes);
    if (!status && bytes.size)
        status = filters->is_deflated ? pdf_inflate(&bytes, limit, to)
                                      : buffer_append(to, bytes.data, bytes.size);
    free(bytes.data);
    return status;
}

imgpipe_status pdf_read_stream(PdfReader *self, qpdf_oh stream, size_t limit, Buffer *to)
{
    Filters filters;
    if (!pdf_is(self, stream, ot_stream))
        return pdf_damaged("a stream is missing");
    TRY(pdf_filters(self, stream, &filters));
    if (filters.coding || pdf_integer(self, filters.parameters, "/Predictor", 1) > 1)
        return pdf_unsupported("an image's coding is not supported for other streams");
    TRY(pdf_read_filtered(self, stream, &filters, limit + 1, to));
    return to->size > limit ? pdf_beyond("a page's contents or colours are beyond the limit")
                            : IMGPIPE_OK;
}

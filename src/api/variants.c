#include "src/api/variants.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "src/base/error.h"
#include "src/base/number.h"

/* A name is a folder's on any file system, so it is plain, and differs from others beyond case. */
static imgpipe_status check_variant_name(const Variants *variants, const char *name, size_t length)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    if (!strchr(name, '='))
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "variant must be NAME=CHAIN, such as small=fit:200x200, not '%s'", name);
    if (!length || length > VARIANT_MAX_NAME || strspn(name, letters) < length ||
        strchr("-.", name[0]) || name[length - 1] == '.')
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "a variant's name is 1 to %d letters, digits and _, with - and . between "
                    "them, not '%.*s'",
                    VARIANT_MAX_NAME, (int)length, name);
    for (int i = 0; i < variants->count; i++)
        if (!strncasecmp(variants->of[i].name, name, length) && !variants->of[i].name[length])
            return fail(IMGPIPE_ERROR_ARGUMENT, "there is a variant '%s' already",
                        variants->of[i].name);
    return IMGPIPE_OK;
}

/* A format, a quality, or both, parted by a colon. */
static imgpipe_status parse_coding(char *words, Variant *variant)
{
    for (const char *word; (word = strsep(&words, ":"));) {
        if (!variant->quality && parse_integer(word, 1, 100, &variant->quality))
            continue;
        const FileType format = filetype_of_extension(word, strlen(word));
        if (variant->format || !filetype_is_writable(format))
            return fail(IMGPIPE_ERROR_ARGUMENT,
                        "variant %s may have one format (" WRITABLE_TYPES
                        ") and one quality from 1 to 100, as in %s:webp:80=CHAIN, but not '%s'",
                        variant->name, variant->name, word);
        variant->format = format;
    }
    return IMGPIPE_OK;
}

/* The chain is parsed when it is to run, since a plugin that it needs may yet be loaded. */
imgpipe_status variants_add(Variants *variants, const char *value)
{
    if (!*value) {
        variants_clear(variants);
        return IMGPIPE_OK;
    }
    const size_t length = strcspn(value, ":=");
    TRY(check_variant_name(variants, value, length));
    if (variants->count == PIPELINE_MAX_OUTPUTS)
        return fail(IMGPIPE_ERROR_LIMIT, "there can be at most %d variants", PIPELINE_MAX_OUTPUTS);
    char *chain = strdup(value);
    if (!chain)
        return fail_memory();
    char *coding = strsep(&chain, "=");
    Variant variant = {strsep(&coding, ":"), .chain = chain};
    const imgpipe_status status = parse_coding(coding, &variant);
    if (status)
        free(variant.name);
    else
        variants->of[variants->count++] = variant;
    return status;
}

void variants_clear(Variants *variants)
{
    while (variants->count) {
        free(variants->of[--variants->count].name);
        variants->of[variants->count] = (Variant){0};
    }
}

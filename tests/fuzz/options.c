/* Any text as "name=value". A refusal must say why, and change nothing. */
#include "src/api/context.h"
#include "src/base/error.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static imgpipe_context *context, defaults;
    if (!context) {
        REQUIRE(!imgpipe_context_new(&context));
        memcpy(&defaults, context, sizeof(defaults));
    }
    variants_clear(&context->variants);
    memcpy(context, &defaults, offsetof(imgpipe_context, plugins));
    const Options *options = &context->options;
    char *text = fuzz_text(data, size), *value = text;
    const char *name = strsep(&value, "=");
    error_set("%s", "");
    if (imgpipe_set(context, name, value))
        REQUIRE(*imgpipe_error() && !memcmp((const uint8_t *)context, (const uint8_t *)&defaults,
                                            offsetof(imgpipe_context, plugins)));
    REQUIRE(options->jobs >= 1 && options->codec.quality >= 0 && options->codec.quality <= 100);
    REQUIRE(options->codec.max_pixels && options->max_memory && options->device.index >= -1);
    REQUIRE(!options->codec.format || filetype_is_writable(options->codec.format));
    const Leniency *leniency = &context->diff.leniency;
    REQUIRE(leniency->tolerance >= 0 && leniency->tolerance <= UINT16_MAX);
    REQUIRE(leniency->allowed.share <= WHOLE_SHARE);
    for (int i = 0; i < leniency->ignored.count; i++) {
        const Box box = leniency->ignored.boxes[i];
        REQUIRE(box.x >= 0 && box.width > 0 && box.width <= INT_MAX - box.x);
        REQUIRE(box.y >= 0 && box.height > 0 && box.height <= INT_MAX - box.y);
    }
    for (int i = 0; i < context->variants.count; i++)
        REQUIRE(*context->variants.of[i].name != '.' && !strchr(context->variants.of[i].name, '/'));
    free(text);
    return 0;
}

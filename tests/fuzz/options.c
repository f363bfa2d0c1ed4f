/* Any text as "name=value". A refusal must say why, and change nothing. */
#include "src/api/context.h"
#include "src/base/error.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static imgpipe_context *context;
    static Options defaults;
    if (!context) {
        REQUIRE(!imgpipe_context_new(&context));
        defaults = context->options;
    }
    Options *options = memcpy(&context->options, &defaults, sizeof(defaults));
    char *text = fuzz_text(data, size), *value = text;
    const char *name = strsep(&value, "=");
    error_set("%s", "");
    if (imgpipe_set(context, name, value))
        REQUIRE(*imgpipe_error() &&
                !memcmp((const uint8_t *)options, (const uint8_t *)&defaults, sizeof(defaults)));
    REQUIRE(options->jobs >= 1 && options->codec.quality >= 0 && options->codec.quality <= 100);
    REQUIRE(options->codec.max_pixels && options->max_memory && options->device.index >= -1);
    REQUIRE(!options->codec.format || filetype_is_writable(options->codec.format));
    const Leniency *leniency = &options->leniency;
    REQUIRE(leniency->tolerance >= 0 && leniency->tolerance <= UINT16_MAX);
    REQUIRE(leniency->allowed.share <= WHOLE_SHARE);
    for (int i = 0; i < leniency->ignored.count; i++) {
        const Box box = leniency->ignored.boxes[i];
        REQUIRE(box.x >= 0 && box.width > 0 && box.width <= INT_MAX - box.x);
        REQUIRE(box.y >= 0 && box.height > 0 && box.height <= INT_MAX - box.y);
    }
    free(text);
    return 0;
}

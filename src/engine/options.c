#include "src/engine/options.h"

#include <string.h>
#include <strings.h>

#include "src/base/cores.h"

bool options_copies(const Options *options, const char *name)
{
    const size_t size = strlen(name);
    for (const char *list = options->copy; *(list += strspn(list, ",."));) {
        const size_t length = strcspn(list, ",");
        if (size > length && name[size - length - 1] == '.' &&
            !strncasecmp(name + size - length, list, length))
            return true;
        list += length;
    }
    return false;
}

/* Fresh pages cost time, so a thread keeps scratch that is a small part of its share. */
void options_share_memory(Options *options)
{
    options->codec.kept_scratch = options->max_memory / (uint64_t)imax(options->jobs, 1) / 4;
}

Options options_default(void)
{
    Options options = {.device = {DEVICE_AUTO, -1},
                       .jobs = imin(usable_cores(), MAX_JOBS),
                       .codec.max_pixels = 1 << 30,
                       .max_memory = (uint64_t)4 << 30,
                       .fuse = true,
                       .shard.count = 1};
    options_share_memory(&options);
    return options;
}

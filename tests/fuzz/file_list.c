/* Any bytes as the list of --files-from. Only what it names may be taken, or reported missing. */
#include <sys/mman.h>
#include <unistd.h>

#include "src/base/error.h"
#include "src/engine/input/select.h"
#include "tests/fuzz/fuzz.h"

static void check_taken(const Tree *tree, size_t taken, const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < tree->count; i++) {
        const TreeEntry *entry = tree_entry(tree, i);
        const char *name = tree_name(tree, i);
        if (entry->is_taken)
            REQUIRE(entry->kind != ENTRY_FOLDER && *name &&
                    (strchr(name, '"') || memmem(data, size, name, strlen(name))));
        else
            REQUIRE(entry->kind != ENTRY_MISSING);
        taken -= entry->is_taken;
    }
    REQUIRE(!taken);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Options options = {.shard.count = 1};
    const int list = memfd_create("list", 0);
    REQUIRE(list >= 0 && write(list, data, size) == (ssize_t)size);
    char path[32];
    (void)snprintf(path, sizeof(path), "/proc/self/fd/%d", list);
    options.files_from = path;

    const atomic_bool never = false;
    Tree tree = {0};
    size_t taken;
    REQUIRE(!tree_walk(&tree, "images/input", "-", &never));
    error_set("%s", "");
    if (select_entries(&tree, &options, &taken))
        REQUIRE(*imgpipe_error());
    else
        check_taken(&tree, taken, data, size);
    tree_free(&tree);
    close(list);
    return 0;
}

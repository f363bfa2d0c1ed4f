#include "src/engine/output/casefold.h"

#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

#include "src/base/error.h"
#include "src/base/hash.h"
#include "src/base/sorted.h"

/* Upper case is what exFAT and NTFS compare. A byte that is not UTF-8 stands for itself. */
static uint64_t hash_upper(const Casefold *fold, uint64_t hash, const char *name, size_t length)
{
    const locale_t saved = uselocale(fold->utf8);
    for (size_t size; length; name += size, length -= size) {
        wchar_t letter;
        size = mbrtowc(&letter, name, length, &(mbstate_t){0});
        const bool is_valid = size <= length;
        hash = hash_number(hash, is_valid ? towupper((wint_t)letter) : ~(uint64_t)(uint8_t)*name);
        size = is_valid ? size : 1;
    }
    uselocale(saved);
    return hash_number(hash, '/');
}

static int by_hash_and_index(const void *a, const void *b)
{
    const Folded *x = a, *y = b;
    return x->hash != y->hash ? compare_numbers(x->hash, y->hash)
                              : compare_numbers(x->index, y->index);
}

imgpipe_status casefold_init(Casefold *fold, const Tree *tree)
{
    *fold = (Casefold){.utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0)};
    if (!fold->utf8)
        return fail_errno("the output ignores case, and the locale C.UTF-8 can't be loaded");
    fold->paths = calloc(tree->walked, sizeof(*fold->paths));
    fold->sorted = calloc(tree->walked, sizeof(*fold->sorted));
    if (!fold->paths || !fold->sorted)
        return fail_memory();

    fold->paths[0] = HASH_START;
    for (size_t i = 1; i < tree->walked; i++) {
        const uint64_t folder = fold->paths[tree_entry(tree, i)->parent];
        const char *name = tree_name(tree, i);
        fold->paths[i] = hash_upper(fold, folder, name, strlen(name));
        fold->sorted[fold->count++] =
            (Folded){hash_upper(fold, folder, name, filetype_base(name)), i};
    }
    qsort(fold->sorted, fold->count, sizeof(Folded), by_hash_and_index);
    return IMGPIPE_OK;
}

void casefold_free(Casefold *fold)
{
    if (fold->utf8)
        freelocale(fold->utf8);
    free(fold->paths);
    free(fold->sorted);
}

bool casefold_equal(const Casefold *fold, const char *a, const char *b)
{
    return hash_upper(fold, HASH_START, a, strlen(a)) == hash_upper(fold, HASH_START, b, strlen(b));
}

const Folded *casefold_find(const Casefold *fold, size_t folder, const char *name, size_t *count)
{
    const uint64_t hash = hash_upper(fold, fold->paths[folder], name, filetype_base(name));
    return fold->sorted + sorted_find(fold->sorted, fold->count, sizeof(Folded), hash, count);
}

/* The order in which people number pages and samples. */
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/sorted.h"
#include "src/engine/input/tree.h"

/* The dot comes first, so that "scan.jpg" is before "scan-2.jpg". */
static int rank(char letter)
{
    return letter == '.' ? 1 : letter ? (unsigned char)letter + 1 : 0;
}

/* Names that begin alike stay together, and so do a sample's members. */
static int compare_names(const char *a, const char *b)
{
    while (*a || *b) {
        const size_t a_size = strspn(a, "0123456789"), b_size = strspn(b, "0123456789");
        if (!a_size || !b_size) {
            if (*a != *b)
                return rank(*a) - rank(*b);
            a++, b++;
            continue;
        }
        const size_t a_zeros = strspn(a, "0"), b_zeros = strspn(b, "0");
        int order = compare_numbers(a_size - a_zeros, b_size - b_zeros);
        order = order ? order : memcmp(a + a_zeros, b + b_zeros, a_size - a_zeros);
        order = order ? order : compare_numbers(b_zeros, a_zeros);
        if (order)
            return order;
        a += a_size, b += b_size;
    }
    return 0;
}

/* A folder comes before its entries, so the later of two parents is not above both. */
static int compare_paths(const void *first, const void *second, void *entries)
{
    const Tree *tree = entries;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    while (tree_entry(tree, a)->parent != tree_entry(tree, b)->parent) {
        uint32_t *lower = tree_entry(tree, a)->parent > tree_entry(tree, b)->parent ? &a : &b;
        *lower = tree_entry(tree, *lower)->parent;
    }
    return compare_names(tree_name(tree, a), tree_name(tree, b));
}

imgpipe_status tree_sort_naturally(const Tree *tree, Buffer *indices)
{
    for (uint32_t i = 0; i < tree->count; i++)
        if (tree_entry(tree, i)->is_taken)
            TRY(buffer_append(indices, &i, sizeof(i)));
    if (indices->size)
        qsort_r(indices->data, indices->size / sizeof(uint32_t), sizeof(uint32_t), compare_paths,
                (void *)tree);
    return IMGPIPE_OK;
}

/* Arrays that are sorted by a 64-bit key. */
#ifndef BASE_SORTED_H
#define BASE_SORTED_H

#include "src/base/common.h"

/* As qsort wants it. */
static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* The index of the first element that has the key, and how many do. Each begins with its key. */
static inline size_t sorted_find(const void *array, size_t total, size_t size, uint64_t key,
                                 size_t *count)
{
    const uint64_t *keys = array;
    const size_t step = size / sizeof(*keys);
    size_t first = 0;
    for (size_t end = total; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (keys[middle * step] < key)
            first = middle + 1;
        else
            end = middle;
    }
    for (*count = 0; first + *count < total && keys[(first + *count) * step] == key;)
        ++*count;
    return first;
}

#endif

/*
 * Union-find. Links lead to lower nodes, so a tree's root is its lowest, and node 0 needs no link.
 * Any number of a GPU's threads may work on a forest at once, but only one of a CPU's.
 */
#ifndef KERNELS_FOREST_H
#define KERNELS_FOREST_H

#include "src/base/common.h"

HOST_DEVICE uint32_t forest_parent(const volatile uint32_t *links, uint32_t node)
{
    return node ? links[node] : 0;
}

/* Halves the path on the way. Whichever thread's shortcut lasts, it leads to an ancestor. */
HOST_DEVICE uint32_t forest_root(volatile uint32_t *links, uint32_t node)
{
    for (;;) {
        const uint32_t parent = forest_parent(links, node);
        const uint32_t grandparent = parent == node ? node : forest_parent(links, parent);
        if (grandparent == parent)
            return parent;
        links[node] = grandparent;
        node = grandparent;
    }
}

HOST_DEVICE void forest_join(uint32_t *links, uint32_t a, uint32_t b)
{
    while ((a = forest_root(links, a)) != (b = forest_root(links, b))) {
        const uint32_t high = a > b ? a : b, low = a > b ? b : a;
#ifdef __CUDA_ARCH__
        if (atomicCAS(&links[high], high, low) != high)
            continue;
#else
        links[high] = low;
#endif
        return;
    }
}

#endif

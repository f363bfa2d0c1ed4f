/* Watches the CUDA calls that the library really makes, and can run it short of memory. */
#ifndef TESTS_HARNESS_CUDA_SPY_H
#define TESTS_HARNESS_CUDA_SPY_H

#include <stdatomic.h>
#include <stddef.h>

typedef struct CudaSpy {
    atomic_size_t uploads, downloads, uploaded_bytes, downloaded_bytes;
    atomic_size_t textures;
    atomic_size_t allocation_limit; /* larger device allocations fail; 0 for no limit */
    atomic_size_t total_limit;      /* the same for all that are held together */
    atomic_size_t refused_allocations;
    atomic_size_t most_allocated;   /* at any one time */
    atomic_size_t pinnings, pinned; /* allocations of pinned memory, and the bytes held now */
} CudaSpy;

/* Starts from zero, and lifts the limit again when the test ends. */
CudaSpy *cuda_spy(void);

#endif

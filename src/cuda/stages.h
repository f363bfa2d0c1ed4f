/* Runs one plan on a slice of a batch: a launch for each stage, whatever the number of images. */
#ifndef CUDA_STAGES_H
#define CUDA_STAGES_H

#include "src/cuda/arena.h"
#include "src/plan/binding.h"

/* Making a texture takes as long as a kernel takes for a megapixel, so a slice gets only a few. */
enum { SLICE_TEXTURES = 8 };

/* What must outlive a slice's kernels, though the call that queued them has returned. */
typedef struct InFlight {
    Arena staging; /* the jobs and tables on their way up */
    Texture textures[SLICE_TEXTURES];
    int texture_count;
    cudaEvent_t done;
} InFlight;

void in_flight_release_textures(InFlight *flight);

/* One image of a slice, placed in device memory throughout. */
typedef struct Route {
    size_t scratch_size; /* with its mirrors, but for those of operands */
    const Binding *binding;
    uint8_t *scratch;
} Route;

typedef struct WeightCache WeightCache;

typedef struct Slice {
    const Gpu *gpu;
    Route *routes;      /* all with the same stages */
    Findings *findings; /* one for each, on the device, if the phase measures */
    unsigned count;
    Arena *memory;
    const Arena *pictures;
    InFlight *flight;
    WeightCache *weights;
    const Tensor *tensor;
    cudaStream_t stream;
} Slice;

/* What stages_launch takes from the staging buffer, and from the slice's memory. */
size_t stages_staging_size(const Binding *binding, size_t count);
size_t stages_memory_size(const Binding *binding, size_t count);

imgpipe_status stages_launch(const Slice *slice);

#endif

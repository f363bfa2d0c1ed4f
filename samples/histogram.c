/* 32,000,000 floats into 10 bins, by plain global atomics and by the library: histogram [COUNT] */
#include <inttypes.h>

#include "sample.h"

enum { BINS = 10 };

static void count(imgpipe_context *context, const imgpipe_view *values, uint64_t counts[BINS])
{
    check(imgpipe_histogram(context, values, 1, 0, 1, BINS, counts, NULL));
}

static int compare_counts(const char *what, const uint64_t *expected, const uint64_t *actual)
{
    return verdict(what, !memcmp(expected, actual, BINS * sizeof(*actual)));
}

#ifdef HAVE_CUDA
#include "naive.h"

static void count_naively(const imgpipe_view *values, unsigned *gpu_counts, uint64_t counts[BINS])
{
    unsigned narrow[BINS];
    check_cuda(cudaMemsetAsync(gpu_counts, 0, sizeof(narrow), NULL));
    check_cuda(naive_histogram(values->data, values->shape.width, gpu_counts, BINS));
    check_cuda(cudaMemcpy(narrow, gpu_counts, sizeof(narrow), cudaMemcpyDeviceToHost));
    for (int bin = 0; bin < BINS; bin++)
        counts[bin] = narrow[bin];
}

static int check_on_gpu(imgpipe_context *gpu, const imgpipe_view *values, const uint64_t *expected)
{
    const imgpipe_view gpu_values = device_view(values);
    void *gpu_counts;
    check_cuda(cudaMalloc(&gpu_counts, BINS * sizeof(unsigned)));
    uint64_t naive[BINS] = {0}, library[BINS] = {0};
    TIME("GPU, upload", upload(&gpu_values, values));
    TIME("GPU, global atomics", count_naively(&gpu_values, gpu_counts, naive));
    TIME("GPU, library", count(gpu, &gpu_values, library));
    check_cuda(cudaFree(gpu_counts));
    check_cuda(cudaFree(gpu_values.data));
    const int mismatch = compare_counts("Global atomics", expected, naive);
    return compare_counts("Library", expected, library) | mismatch;
}
#endif

static int check_by_loop(const imgpipe_view *values, const uint64_t *expected)
{
    const float *value = values->data;
    uint64_t counts[BINS] = {0};
    TIME("plain loop", {
        memset(counts, 0, sizeof(counts));
        for (int i = 0; i < values->shape.width; i++)
            counts[(int)((double)value[i] * BINS)]++;
    });
    return compare_counts("Plain loop", expected, counts);
}

int main(int argc, char **argv)
{
    const int size = size_argument(argc, argv, 32000000, 1 << 30);
    const imgpipe_view values = host_view(size, 1, IMGPIPE_FLOAT);
    for (int i = 0; i < size; i++) { /* the mean of two dice, so that the bins differ */
        const int first = random_bits(23);
        ((float *)values.data)[i] = (float)(first + random_bits(23)) / (1 << 24);
    }
    imgpipe_context *cpu = open_device("cpu"), *gpu = open_gpu();

    printf("%d floats into %d bins\n", size, BINS);
    uint64_t counts[BINS] = {0};
    TIME("CPU", count(cpu, &values, counts));
    const int mismatch =
        gpu ? WITH_CUDA(check_on_gpu(gpu, &values, counts)) : check_by_loop(&values, counts);
    for (int bin = 0; bin < BINS; bin++)
        printf("  %.1f to %.1f %10" PRIu64 "\n", (double)bin / BINS, (bin + 1.0) / BINS,
               counts[bin]);

    imgpipe_context_free(cpu);
    imgpipe_context_free(gpu);
    free(values.data);
    return mismatch;
}

#include "tests/cuda/gpu_decoding.h"

#include <string.h>

#include "src/codec/convert.h"
#include "src/codec/gpu.h"
#include "src/engine/options.h"

typedef struct Offer {
    size_t index;
    Probe probe;
    Canvas canvas;
    Metadata metadata;
} Offer;

static bool make_offer(Offer *offer, Decode *asked, Buffer file, Rng *rng)
{
    const CodecOptions options = options_default().codec;
    Header header;
    if (probe_bytes(file.data, file.size, &offer->probe) ||
        codec_inspect(&options, &offer->probe, 0, &header))
        return false;
    const int page = header.pages - 1;
    if (codec_inspect(&options, &offer->probe, page, &header) ||
        !gpu_suits_decoding(&options, &header))
        return false;
    if (header.shape.format == IMGPIPE_RGB8 && rng_int(rng, 0, 1))
        header.shape.format = IMGPIPE_BGR8;
    const imgpipe_view blank = view_blank(header.shape);
    const uint64_t odd = rng_next(rng), sample = format_sample_size(header.shape.format);
    offer->canvas = canvas_new(&blank, (Placement){odd % 4 ? IMGPIPE_CUDA : IMGPIPE_HOST,
                                                   (odd >> 8 & 7) * sample,
                                                   (odd >> 16 & 3) * sample, 10, odd >> 63});
    test_defer(free_buffer, &offer->metadata.exif);
    test_defer(free_buffer, &offer->metadata.profile);
    test_defer(free_buffer, &offer->metadata.xmp);
    *asked = (Decode){&offer->probe, offer->canvas.view, &offer->metadata, .page = page};
    return true;
}

static bool are_alike(Buffer a, Buffer b)
{
    return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

static void assert_as_on_cpu(const Offer *offer, const Decode *asked, Buffer file)
{
    Reading *reading = coding_read("auto", file, asked->page);
    ASSERT_OK(reading->status);
    ck_assert_pstr_eq(warnings_text(&asked->warnings), warnings_text(&reading->remarks.warnings));
    ck_assert(!reading->remarks.is_partial && !reading->remarks.is_rounded);
    ck_assert_int_eq(asked->is_mask, reading->image.is_mask);
    const Metadata *expected = &reading->image.metadata, *actual = &offer->metadata;
    ck_assert(expected->x_dpi == actual->x_dpi && expected->y_dpi == actual->y_dpi);
    ck_assert(are_alike(expected->exif, actual->exif));
    ck_assert(are_alike(expected->profile, actual->profile));
    ck_assert(are_alike(expected->xmp, actual->xmp));
    ck_assert_mem_eq(&expected->colour, &actual->colour, sizeof(actual->colour));
    ASSERT_OK(image_set_format(&reading->image, asked->to.shape.format));
    assert_canvas(&reading->image.view, &offer->canvas, test_printf("file %zu", offer->index));
}

const char *gpu_decode_all(const Buffer *files, size_t count, Rng *rng)
{
    Offer *offers = test_alloc(count * sizeof(*offers));
    Decode *asked = test_alloc(count * sizeof(*asked));
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (make_offer(&offers[used], &asked[used], files[i], rng))
            offers[used++].index = i;
    Executor *cuda = backend_open(BACKEND_CUDA, 2);
    ASSERT_OK(cuda->decode(cuda, asked, used, NULL));

    char *letters = memset(test_alloc(count + 1), '-', count);
    for (size_t i = 0; i < used; i++) {
        letters[offers[i].index] = asked[i].is_done ? 'y' : 'n';
        if (asked[i].is_done)
            assert_as_on_cpu(&offers[i], &asked[i], files[offers[i].index]);
    }
    return letters;
}

void assert_gpu_decodes_all(const Buffer *files, size_t count, Rng *rng)
{
    const char *letters = gpu_decode_all(files, count, rng);
    ck_assert_msg(strspn(letters, "y") == count, "some were left undone: %s", letters);
}

const char *gpu_decode_shared(const char *pattern)
{
    size_t count;
    const Buffer *files = shared_files(pattern, &count);
    return gpu_decode_all(files, count, &(Rng){4});
}

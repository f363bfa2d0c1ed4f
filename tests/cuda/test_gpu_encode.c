/* The GPU's encoders write the CPU's bytes. */
#include <string.h>

#include "src/codec/gpu.h"
#include "src/engine/options.h"
#include "tests/codec/jpeg_files.h"

enum { MOST = 96 };

static void assert_same_files(const imgpipe_image *images, size_t count, FileType type, int quality,
                              Rng *rng)
{
    CodecOptions options = options_default().codec;
    options.quality = quality;
    options.keep = KEEP_EXIF | KEEP_GPS;
    imgpipe_image placed[MOST];
    Encode asked[MOST];
    for (size_t i = 0; i < count; i++) {
        ck_assert(gpu_suits_encoding(&options, images[i].view.shape, type));
        const uint64_t odd = rng_next(rng) << format_is_16bit(images[i].view.shape.format);
        const Placement placement = {rng_int(rng, 0, 3) ? IMGPIPE_CUDA : IMGPIPE_HOST, odd & 7,
                                     (odd >> 8 & 3) << (odd & 1 ? 0 : 1), 0, odd >> 63};
        placed[i] = images[i];
        placed[i].view = canvas_new(&images[i].view, placement).view;
        asked[i] = (Encode){&placed[i], &options, type, .bytes = test_alloc(sizeof(Buffer))};
        test_defer(free_buffer, asked[i].bytes);
    }
    Executor *cuda = backend_open(BACKEND_CUDA, 2);
    ASSERT_OK(cuda->encode(cuda, asked, count, NULL));
    for (size_t i = 0; i < count; i++) {
        const Buffer expected = coding_write("reference", &images[i], type, quality),
                     *got = asked[i].bytes;
        const imgpipe_shape shape = images[i].view.shape;
        ck_assert_msg(asked[i].is_done && got->size == expected.size &&
                          !memcmp(got->data, expected.data, got->size),
                      "image %zu, %dx%d %s: %zu bytes that are not the CPU's %zu", i, shape.width,
                      shape.height, format_name(shape.format), got->size, expected.size);
    }
}

static imgpipe_image random_image(Rng *rng, int side, imgpipe_format format)
{
    const int width = rng_int(rng, 1, side), height = rng_int(rng, 1, side);
    imgpipe_image image = {.view = view_varied((imgpipe_shape){width, height, format}, rng)};
    if (rng_int(rng, 0, 3) == 0)
        image.metadata =
            (Metadata){300, 150, .exif = exif_with_orientation(1), .colour.has[COLOUR_GAMA] = true};
    return image;
}

TEST(jpeg, .needs = NEED_GPU, .count = 5)
{
    static const imgpipe_format formats[] = {IMGPIPE_RGB8, IMGPIPE_GRAY8, IMGPIPE_BGR8};
    static const int qualities[] = {0, 1, 40, 85, 100};
    Rng rng = {_i};
    imgpipe_image images[MOST];
    const size_t count = test_is_light() ? 15 : MOST;
    for (size_t i = 0; i < count; i++)
        images[i] = random_image(&rng, i % 5 ? 40 : test_is_light() ? 250 : 1500, formats[i % 3]);
    assert_same_files(images, count, FILE_JPEG, qualities[_i], &rng);
}

TEST(png, .needs = NEED_GPU)
{
    Rng rng = {6};
    imgpipe_image images[MOST];
    const size_t count = test_is_light() ? 2 * FORMAT_COUNT : MOST;
    for (size_t i = 0; i < count; i++)
        images[i] = random_image(&rng,
                                 i < FORMAT_COUNT  ? 9
                                 : test_is_light() ? 200
                                                   : 900,
                                 ALL_FORMATS[i % FORMAT_COUNT]);
    assert_same_files(images, count, FILE_PNG, 0, &rng);
}

TEST(masks, .needs = NEED_GPU)
{
    Rng rng = {7};
    Executor *cpu = backend_open(BACKEND_PORTABLE, 1);
    imgpipe_image images[24];
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        images[i] = random_image(&rng, i % 8 ? 30 : test_is_light() ? 900 : 4000, IMGPIPE_GRAY8);
        images[i].view = view_after(cpu, "thresh", &images[i].view);
        images[i].is_mask = true;
    }
    assert_same_files(images, COUNT_OF(images), FILE_PNG, 0, &rng);
}

TEST(blank_pages_and_noise, .needs = NEED_GPU)
{
    Rng rng = {8};
    const imgpipe_shape shape = {500, 300, IMGPIPE_GRAY8};
    const imgpipe_image images[] = {{.view = view_blank(shape)},
                                    {.view = view_noise(shape, &rng)},
                                    {.view = view_blank(shape), .is_mask = true}};
    assert_same_files(images, COUNT_OF(images), FILE_PNG, 0, &rng);
    assert_same_files(images, COUNT_OF(images), FILE_JPEG, 100, &rng);
}

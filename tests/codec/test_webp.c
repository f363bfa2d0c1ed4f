#include <string.h>
#include <webp/mux.h>

#include "tests/codec/coding.h"

static imgpipe_image noise(imgpipe_format format)
{
    return (imgpipe_image){.view = view_noise((imgpipe_shape){19, 6, format}, &(Rng){format})};
}

static const imgpipe_format colour[] = {IMGPIPE_RGB8, IMGPIPE_BGR8, IMGPIPE_RGBA8, IMGPIPE_BGRA8};

TEST(is_exact_by_default_even_under_alpha_0, .count = COUNT_OF(colour))
{
    const imgpipe_image image = noise(colour[_i]);
    for (int x = 0; x < 19; x++)
        view_set(&image.view, x, 2, format_channels(colour[_i]) - 1, 0);
    const Buffer file = coding_write("auto", &image, FILE_WEBP, 0);
    assert_reads_as("auto", file, image.view.shape, image.view.data);
    assert_reads_as("opencv", file, image.view.shape, image.view.data);
    assert_cuts_are_refused("auto", file, file.size);
    assert_survives_damage(file);
}

TEST(lossy_pixels_are_those_of_opencv, .count = FORMAT_COUNT)
{
    const imgpipe_image image = noise(ALL_FORMATS[_i]);
    const Buffer ours = coding_write("auto", &image, FILE_WEBP, 80);
    const imgpipe_view theirs =
        coding_read_well("opencv", coding_write("opencv", &image, FILE_WEBP, 80))->image.view;
    ck_assert_ptr_nonnull(memmem(ours.data, ours.size, "VP8 ", 4));
    assert_reads_as("auto", ours, theirs.shape, theirs.data);
}

TEST(keeps_the_profile_and_exif_and_turns_upright, .count = 2)
{
    static const char profile[131] = "................RGB ";
    imgpipe_image image = noise(IMGPIPE_RGBA8);
    const Buffer exif = exif_with_orientation(6);
    image.metadata.profile = (Buffer){(uint8_t *)profile, sizeof(profile), 0};
    ASSERT_OK(buffer_append(&image.metadata.exif, "Exif\0", _i ? 6 : 0));
    ASSERT_OK(buffer_append(&image.metadata.exif, exif.data, exif.size));
    const Buffer file = coding_write("auto", &image, FILE_WEBP, 0);
    buffer_free(&image.metadata.exif);

    const imgpipe_view upright = view_blank((imgpipe_shape){6, 19, IMGPIPE_RGBA8});
    for (int y = 0; y < 19; y++)
        for (int i = 0; i < 6 * 4; i++)
            view_set(&upright, i / 4, y, i % 4, view_get(&image.view, y, 5 - i / 4, i % 4));
    const Metadata kept =
        assert_reads_as("auto", file, upright.shape, upright.data)->image.metadata;
    ck_assert_uint_eq(kept.profile.size, sizeof(profile));
    ck_assert_mem_eq(kept.profile.data, profile, sizeof(profile));
    ck_assert_uint_eq(kept.exif.size, exif.size);
    ck_assert_mem_eq(kept.exif.data, exif_with_orientation(1).data, exif.size);
    assert_cuts_are_refused("auto", file, file.size);
}

TEST(draws_the_first_frame_on_its_canvas)
{
    const imgpipe_image frames[] = {noise(IMGPIPE_RGB8), noise(IMGPIPE_RGBA8)};
    WebPMux *mux = WebPMuxNew();
    for (int i = 0; i < 2; i++) {
        const Buffer still = coding_write("auto", &frames[i], FILE_WEBP, 0);
        const WebPMuxFrameInfo frame = {
            {still.data, still.size}, .x_offset = 4 + i * 2, .y_offset = 2, .id = WEBP_CHUNK_ANMF};
        ck_assert_int_eq(WebPMuxPushFrame(mux, &frame, false), WEBP_MUX_OK);
    }
    WebPData data;
    ck_assert_int_eq(WebPMuxSetAnimationParams(mux, &(WebPMuxAnimParams){~0U, 0}), WEBP_MUX_OK);
    ck_assert_int_eq(WebPMuxAssemble(mux, &data), WEBP_MUX_OK);
    WebPMuxDelete(mux);
    test_defer(WebPFree, (void *)data.bytes);

    const imgpipe_view canvas = view_blank((imgpipe_shape){25, 8, IMGPIPE_RGBA8});
    for (int y = 0; y < 6; y++)
        for (int i = 0; i < 19 * 4; i++)
            view_set(&canvas, 4 + i / 4, 2 + y, i % 4,
                     i % 4 < 3 ? view_get(&frames[0].view, i / 4, y, i % 4) : 255);
    const Buffer file = {(uint8_t *)data.bytes, data.size, 0};
    ASSERT_CONTAINS(
        warnings_text(&assert_reads_as("auto", file, canvas.shape, canvas.data)->remarks.warnings),
        "first frame");
    assert_cuts_are_refused("auto", file, file.size);
    assert_survives_damage(file);
}

TEST(refuses_cut_data_in_a_whole_container, .count = 2)
{
    enum { RIFF_SIZE = 4, CHUNK_SIZE = 16, CHUNK = 20, KEPT = 60 };
    const imgpipe_image image = noise(IMGPIPE_RGB8);
    Buffer file = coding_write("auto", &image, FILE_WEBP, _i * 90);
    file.size = CHUNK + KEPT;
    memcpy(file.data + RIFF_SIZE, (uint8_t[4]){CHUNK + KEPT - 8}, 4);
    memcpy(file.data + CHUNK_SIZE, (uint8_t[4]){KEPT}, 4);
    ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_DAMAGED, "damaged");
}

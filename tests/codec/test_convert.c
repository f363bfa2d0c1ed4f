/* Fitting an image to another layout. */
#include "kernels/pixel.h"
#include "src/codec/convert.h"
#include "tests/harness/harness.h"

static int expected_sample(const imgpipe_view *from, int x, int y, imgpipe_format out, int channel)
{
    const imgpipe_format in = from->shape.format;
    const int max = format_max(in);
    int sample = view_get(from, x, y, format_source_channel(in, out, channel));
    if (format_has_alpha(in) && !format_has_alpha(out))
        sample = pixel_flatten(sample, view_get(from, x, y, format_colours(in)), max, max);
    return max > format_max(out) ? pixel_narrow(sample) : sample;
}

static void check(const imgpipe_view *from, imgpipe_format format)
{
    imgpipe_image to = {0};
    ASSERT_OK(image_convert(&to, &(imgpipe_image){.view = *from}, format));
    int wrong = 0;
    for (int y = 0; y < from->shape.height; y++)
        for (int x = 0; x < from->shape.width; x++)
            for (int c = 0; c < format_channels(format); c++)
                wrong += view_get(&to.view, x, y, c) != expected_sample(from, x, y, format, c);
    image_release(&to);
    ck_assert_msg(!wrong, "%s to %s", format_name(from->shape.format), format_name(format));
}

TEST(every_pair_of_layouts_follows_the_formulas)
{
    Rng rng = {1};
    for (int i = 0; i < FORMAT_COUNT; i++) {
        const imgpipe_format in = ALL_FORMATS[i];
        const imgpipe_view from = view_noise((imgpipe_shape){131, 3, in}, &rng);
        for (int j = 0; j < FORMAT_COUNT; j++)
            if (format_has_alpha(ALL_FORMATS[j]) <= format_has_alpha(in) &&
                format_max(ALL_FORMATS[j]) <= format_max(in))
                check(&from, ALL_FORMATS[j]);
    }
}

TEST(a_large_image_goes_in_bands)
{
    const imgpipe_view from = view_noise((imgpipe_shape){9001, 16, IMGPIPE_RGBA16}, &(Rng){2});
    check(&from, IMGPIPE_BGR8);
    check(&from, IMGPIPE_RGB8);
}

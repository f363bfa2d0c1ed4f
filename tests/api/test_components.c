/* imgpipe_components on each device. The Python package's tests hold it to OpenCV. */
#include <string.h>

#include "src/numbers/components.h"
#include "tests/harness/harness.h"

typedef struct Found {
    imgpipe_component *components;
    size_t count;
} Found;

static Found find(Executor *executor, const imgpipe_view *mask, int connectivity,
                  const imgpipe_view *labels)
{
    Found found;
    ASSERT_OK(components_find(executor, mask, connectivity, labels, &found.components, &found.count,
                              NULL));
    test_defer(imgpipe_free, found.components);
    return found;
}

TEST(devices_agree_with_flooding, .count = 2, .backends = FAST_BACKENDS)
{
    Executor *executor = backend_open(backend, 3), *plain = backend_open(BACKEND_REFERENCE, 1);
    static const int sizes[][2] = {{1, 1},  {1, 70},  {2, 9},   {3, 5},    {33, 4},    {63, 7},
                                   {64, 1}, {65, 33}, {128, 6}, {700, 67}, {1031, 600}};
    Rng rng = {(uint64_t)_i};
    for (size_t i = 0; i < 4 * COUNT_OF(sizes) - 3 * test_is_light(); i++) {
        const size_t mark = test_mark();
        const imgpipe_shape shape = {sizes[i / 4][0], sizes[i / 4][1], IMGPIPE_GRAY8};
        const imgpipe_view mask = view_noise(shape, &rng);
        const int blank = (const int[]){150, 100, 240, -1}[i % 4];
        for (uint8_t *at = mask.data; at < view_row(&mask, shape.height); at++)
            *at = *at > blank ? *at | 1 : 0;
        const imgpipe_view expected = view_blank(shape_as(shape, IMGPIPE_RGBA8));
        const Placement placement = {backend == BACKEND_CUDA && i % 3 ? IMGPIPE_CUDA : IMGPIPE_HOST,
                                     4, 12, 8, .bottom_up = i % 5 == 1};
        const Canvas input = canvas_new(&mask, placement),
                     labels = canvas_new(&expected, placement);
        imgpipe_view numbers[] = {expected, labels.view}; /* a canvas holds only pixels */
        numbers[0].shape.format = numbers[1].shape.format = IMGPIPE_INT32;
        const Found wanted = find(plain, &mask, 4 << _i, &numbers[0]);
        const Found found = find(executor, &input.view, 4 << _i, &numbers[1]);
        assert_canvas(&expected, &labels, "labels");
        ck_assert_uint_eq(found.count, wanted.count);
        ck_assert_mem_eq(found.components, wanted.components,
                         found.count * sizeof(imgpipe_component));
        ck_assert_uint_eq(find(executor, &input.view, 4 << _i, NULL).count, wanted.count);
        test_release(mark);
    }
}

TEST(labels_go_along_two_rows_at_a_time)
{
    uint8_t pixels[3][5] = {{0, 0, 0, 9, 9}, {1, 0, 0, 0, 0}, {0, 1, 0, 0, 0}};
    const imgpipe_view mask =
        view_packed(pixels, (imgpipe_shape){5, 3, IMGPIPE_GRAY8}, IMGPIPE_HOST);
    Found found;
    ASSERT_OK(imgpipe_components(NULL, &mask, 8, NULL, &found.components, &found.count, NULL));
    test_defer(imgpipe_free, found.components);
    const imgpipe_component expected[] = {
        {0, 0, 5, 3, 11, 2, 12.0 / 11}, {0, 1, 2, 2, 2, 0.5, 1.5}, {3, 0, 2, 1, 2, 3.5, 0}};
    ck_assert_uint_eq(found.count, COUNT_OF(expected));
    ck_assert_mem_eq(found.components, expected, sizeof(expected));
}

TEST(refuses_what_is_no_mask)
{
    const imgpipe_view gray = view_blank((imgpipe_shape){5, 3, IMGPIPE_GRAY8});
    const imgpipe_view rgb = view_blank((imgpipe_shape){5, 3, IMGPIPE_RGB8});
    imgpipe_component *found;
    size_t count;
    const imgpipe_status bad = IMGPIPE_ERROR_ARGUMENT;
    ASSERT_FAILS(imgpipe_components(NULL, &rgb, 8, NULL, &found, &count, NULL), bad, "8-bit gray");
    ASSERT_FAILS(imgpipe_components(NULL, &gray, 6, NULL, &found, &count, NULL), bad, "4 or 8");
    ASSERT_FAILS(imgpipe_components(NULL, &gray, 4, &rgb, &found, &count, NULL), bad, "5x3 INT32");
    ASSERT_FAILS(imgpipe_components(NULL, &gray, 4, NULL, NULL, &count, NULL), bad, "NULL");
    imgpipe_view sizeless = gray;
    sizeless.struct_size = 0;
    ASSERT_FAILS(imgpipe_components(NULL, &sizeless, 8, NULL, &found, &count, NULL), bad,
                 "struct_size");
}

/* The op srgb: lcms2's colours, on every device, and metadata that is true of them. */
#include <lcms2.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "src/base/image.h"
#include "src/codec/icc/icc.h"
#include "src/engine/colour.h"
#include "src/ops/draft.h"
#include "tests/harness/files.h"
#include "tests/harness/profiles.h"

static void close_transform(void *transform)
{
    icc_close(transform);
}

static const IccTransform *open_transform(Buffer profile, imgpipe_format format)
{
    const IccTransform *transform;
    ASSERT_OK(icc_open(&profile, format_colours(format) == 1 ? ICC_GRAY : ICC_RGB,
                       format_is_16bit(format), &transform));
    test_defer(close_transform, (void *)transform);
    return transform;
}

static ProfileTables tables_of(TestProfile which, imgpipe_format format)
{
    const IccTransform *transform = open_transform(test_profile(which), format);
    ck_assert_ptr_null(transform->fault);
    ProfileTables tables = {0};
    tables.of[format_is_16bit(format)] = transform->tables.kind ? &transform->tables : NULL;
    return tables;
}

static imgpipe_view converted(const char *chain, const imgpipe_view *input, ProfileTables tables)
{
    imgpipe_view output;
    ASSERT_OK(pipeline_run(backend_open(BACKEND_REFERENCE, 1),
                           &(Run){test_parse(chain), input, .count = 1, .profiles = &tables,
                                  .place = place_blank, .user = &output}));
    return output;
}

/* lcms2's short cuts for gray and for a matrix in 16 bits are coarse, so there it takes none. */
TEST(is_within_a_level_of_lcms, .count = 2 * (PROFILE_GRAY + 1))
{
    const TestProfile which = _i / 2;
    const bool is_16bit = _i % 2, is_gray = which == PROFILE_GRAY;
    const imgpipe_shape shape = {256, 256, format_make(is_gray ? 1 : 3, is_16bit)};
    const imgpipe_view input = view_noise(shape, &(Rng){_i});
    for (int corner = 0; corner < 8; corner++)
        for (int c = 0; c < format_colours(shape.format); c++)
            view_set(&input, corner, 0, c, (corner >> c & 1) * format_max(shape.format));
    const imgpipe_view ours = converted("srgb", &input, tables_of(which, shape.format));
    const imgpipe_view theirs = view_blank(shape_as(shape, format_make(3, is_16bit)));
    const Buffer profile = test_profile(which);
    const unsigned formats[2][2] = {{TYPE_RGB_8, TYPE_RGB_16}, {TYPE_GRAY_8, TYPE_GRAY_16}};
    lcms_to_srgb(&profile, formats[is_gray][is_16bit],
                 is_gray || (is_16bit && which != PROFILE_SCANNER) ? cmsFLAGS_NOOPTIMIZE : 0,
                 theirs.data, input.data, shape_pixels(shape));
    for (int i = 0; i < 3 * 256 * 256; i++) {
        const int x = i / 3 % 256, y = i / 3 / 256;
        const int got = view_get(&ours, x, y, channel_of(shape.format, i % 3)),
                  wanted = view_get(&theirs, x, y, i % 3);
        if (abs(got - wanted) > 1)
            ck_abort_msg("sample %d is %d, but lcms2 has %d", i, got, wanted);
    }
}

TEST(one_batch_has_many_profiles, .backends = FAST_BACKENDS, .count = FORMAT_COUNT)
{
    enum { COUNT = 5, NONE = 2 };
    static const TestProfile colour[COUNT] = {PROFILE_ADOBE, PROFILE_SCANNER, [3] = PROFILE_ADOBE,
                                              PROFILE_MONITOR};
    static const char *const chains[] = {"srgb", "srgb,gamma:2,srgb,flip:h"};
    const imgpipe_format format = ALL_FORMATS[_i];
    const char *chain = chains[_i % 2];
    Executor *executor = backend_open(backend, 2);
    imgpipe_view inputs[COUNT], outputs[COUNT], expected[COUNT];
    ProfileTables tables[COUNT] = {0};
    Canvas canvases[COUNT];
    for (int i = 0; i < COUNT; i++) {
        const int width = test_is_light() || i ? 21 + 9 * i : 1100;
        inputs[i] = view_noise((imgpipe_shape){width, 35 - 8 * i, format}, &(Rng){i});
        if (i != NONE)
            tables[i] = tables_of(format_colours(format) == 1 ? PROFILE_GRAY : colour[i], format);
        expected[i] = converted(chain, &inputs[i], tables[i]);
        canvases[i] =
            canvas_new(&inputs[i], (Placement){executor->memory, 2 * (size_t)i, 6, .after = 8});
        outputs[i] = canvases[i].view;
        inputs[i] = _i % 3 ? inputs[i] : outputs[i];
    }
    ASSERT_OK(pipeline_run(executor, &(Run){test_parse(chain), inputs, outputs, COUNT, .fuse = true,
                                            .profiles = tables}));
    for (int i = 0; i < COUNT; i++)
        assert_canvas(&expected[i], &canvases[i], chain);
}

TEST(keeps_alpha_heeds_the_order_and_converts_once)
{
    const imgpipe_view input = view_noise((imgpipe_shape){9, 7, IMGPIPE_BGRA8}, &(Rng){1});
    const ProfileTables tables = tables_of(PROFILE_ADOBE, IMGPIPE_RGB8);
    const imgpipe_view ours = converted("srgb,srgb", &input, tables);
    const imgpipe_view theirs = view_blank(shape_as(input.shape, IMGPIPE_RGB8));
    const Buffer profile = test_profile(PROFILE_ADOBE);
    lcms_to_srgb(&profile, TYPE_BGRA_8, 0, theirs.data, input.data, shape_pixels(input.shape));
    for (int i = 0; i < 9 * 7; i++) {
        ck_assert_int_eq(view_get(&ours, i % 9, i / 9, 3), view_get(&input, i % 9, i / 9, 3));
        ck_assert_int_le(abs(view_get(&ours, i % 9, i / 9, 2) - view_get(&theirs, i % 9, i / 9, 0)),
                         1);
    }
}

TEST(builds_once_for_each_profile_and_nothing_to_do_for_srgb)
{
    const Buffer profile = test_profile(PROFILE_ADOBE);
    const Buffer copy = {memcpy(test_alloc(profile.size), profile.data, profile.size), profile.size,
                         0};
    const IccTransform *held = open_transform(profile, IMGPIPE_RGB8);
    for (int i = 1; i < 40; i++) { /* more than the cache keeps */
        const IccTransform *other;
        ASSERT_OK(icc_open(&(Buffer){profile.data, (size_t)i, 0}, ICC_RGB, false, &other));
        ck_assert_str_eq(other->fault, "is damaged");
        icc_close(other);
    }
    ck_assert_ptr_eq(open_transform(copy, IMGPIPE_RGB8), held);
    ck_assert_ptr_null(tables_of(PROFILE_SRGB, IMGPIPE_RGB8).of[0]);
}

TEST(may_come_before_a_draft_or_a_region)
{
    const imgpipe_shape input = {800, 600, IMGPIPE_RGB8};
    ck_assert_int_eq(pipeline_need(test_parse("srgb,fit:80x80"), input, 0).width, 80);
    Region region;
    ASSERT_OK(pipeline_input_region(test_parse("srgb,crop:10x10:5:5"), input, 0, &region));
    ck_assert_int_eq(region.x.end, 15);
}

static const imgpipe_image *read_image(const char *name)
{
    imgpipe_image *image;
    ASSERT_OK(imgpipe_read(NULL, scratch_path(name), &image));
    test_defer(free_image, image);
    return image;
}

static void check_folder(const char *device)
{
    const imgpipe_view pixels = view_scene((imgpipe_shape){70, 50, IMGPIPE_RGB8}, &(Rng){1});
    put_profiled("in/adobe.jpg", &pixels, test_profile(PROFILE_ADOBE), FILE_JPEG);
    put_profiled("in/scan.png", &pixels, test_profile(PROFILE_SCANNER), FILE_PNG);
    put_profiled("in/wide.tif", &pixels, test_profile(PROFILE_PROPHOTO), FILE_TIFF);
    put_view("in/plain.png", &pixels, FILE_PNG);
    expect_exit(0, test_printf("imgpipe in out --variant new=srgb --variant old= --format png "
                               "--verify --strict --jobs 1 --device %s",
                               device));
    static const char *const names[] = {"adobe.jpg", "wide.tif", "scan.png"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        imgpipe_image *expected = (imgpipe_image *)read_image(test_printf("in/%s", names[i]));
        const char *name = test_printf("%.*s.png", (int)strlen(names[i]) - 4, names[i]);
        const imgpipe_image *old = read_image(test_printf("out/old/%s", name));
        const imgpipe_image *new = read_image(test_printf("out/new/%s", name));
        ck_assert_uint_eq(old->metadata.profile.size, expected->metadata.profile.size);
        ASSERT_OK(imgpipe_apply(NULL, "srgb", expected));
        assert_same_pixels(&expected->view, &new->view, name);
        ck_assert(memcmp(old->pixels.data, new->pixels.data, new->pixels.size) != 0);
        ck_assert(!new->metadata.profile.size && !expected->metadata.profile.size);
    }
    assert_same_pixels(&pixels, &read_image("out/new/plain.png")->view, "no profile");
}

TEST(converts_a_folder)
{
    check_folder("cpu");
}

TEST(converts_a_folder_on_the_gpu, .needs = NEED_GPU, .alone = true)
{
    check_folder("cuda");
}

TEST(a_bad_profile_gets_a_warning_and_changes_nothing, .count = 3)
{
    const imgpipe_view pixels = view_noise((imgpipe_shape){20, 10, IMGPIPE_RGB8}, &(Rng){1});
    Buffer profile = test_profile(PROFILE_ADOBE);
    if (_i == 0)
        profile.size = 200;
    for (uint8_t *at = profile.data + 128; _i == 1 && at + 20 <= profile.data + profile.size; at++)
        if (!memcmp(at, "XYZ \0\0\0\0", 8))
            memset(at + 8, 0, 12);
    const char *chain = _i == 2 ? "gray" : "rgb";
    put_profiled("a.tif", &pixels, profile, FILE_TIFF);
    ASSERT_CONTAINS(expect_exit(0, test_printf("imgpipe a.tif b.png --ops %s,srgb", chain)).err,
                    _i == 2 ? "put srgb first" : "the colour profile is damaged");
    assert_result("a.tif", chain, "b.png");
}

TEST(leaves_no_word_of_another_space)
{
#define ENTRY(tag, type, count, ...) (tag) & 255, (tag) >> 8, type, 0, count, 0, 0, 0, __VA_ARGS__
#define LAST 0, 0, 0, 0
    /* clang-format off */
    static const uint8_t exif[] = {
        'I', 'I', 42, 0, 8, 0, 0, 0,
        1, 0, ENTRY(0x8769, 4, 1, 26, 0, 0, 0), LAST,
        2, 0, ENTRY(0xa001, 3, 1, 255, 255, 0, 0), ENTRY(0xa005, 4, 1, 56, 0, 0, 0), LAST,
        1, 0, ENTRY(1, 2, 4, 'R', '0', '3', 0), LAST};
    /* clang-format on */
    for (int has_profile = 0; has_profile < 2; has_profile++) {
        imgpipe_image *image;
        ASSERT_OK(imgpipe_image_new((imgpipe_shape){1, 1, IMGPIPE_RGB8}, &image));
        test_defer(free_image, image);
        memset(image->pixels.data, 99, 3);
        Metadata *metadata = &image->metadata;
        const Buffer profile = test_profile(PROFILE_ADOBE);
        ASSERT_OK(buffer_append(&metadata->profile, profile.data, has_profile ? profile.size : 0));
        ASSERT_OK(buffer_append(&metadata->exif, exif, sizeof(exif)));
        metadata->colour.has[COLOUR_GAMA] = metadata->colour.has[COLOUR_CHRM] = true;
        ASSERT_OK(imgpipe_apply(NULL, "srgb", image));
        ck_assert_int_eq(metadata->colour.has[COLOUR_GAMA] + metadata->colour.has[COLOUR_CHRM],
                         has_profile ? 0 : 2);
        ck_assert_mem_eq(metadata->exif.data + 36, has_profile ? "\1\0" : "\xff\xff", 2);
        ck_assert_str_eq((char *)metadata->exif.data + 66, has_profile ? "R98" : "R03");
    }
}

TEST(warns_of_a_profile_that_it_does_not_see)
{
    const imgpipe_view pixels = view_noise((imgpipe_shape){20, 10, IMGPIPE_RGB8}, &(Rng){1});
    put_profiled("adobe.png", &pixels, test_profile(PROFILE_ADOBE), FILE_PNG);
    put_profiled("srgb.png", &pixels, test_profile(PROFILE_SRGB), FILE_PNG);
    put_profiled("a.png", &pixels, test_profile(PROFILE_ADOBE), FILE_PNG);
    expect_exit(0, "imgpipe a.png b.png --strict --ops overlay:@adobe.png && "
                   "imgpipe a.png b.png --strict --ops srgb,overlay:@srgb.png");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe a.png b.png --ops srgb,overlay:@adobe.png").err,
                    "profile of adobe.png was ignored");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe srgb.png b.png --ops blend:@adobe.png").err,
                    "profile of adobe.png was ignored");
}

static void put_coded(const char *name, const imgpipe_view *pixels, const char *cicp)
{
    imgpipe_image image = {*pixels, .metadata.colour.has[COLOUR_CICP] = true};
    memcpy(image.metadata.colour.data[COLOUR_CICP], cicp, 4);
    ASSERT_OK(imgpipe_write(NULL, &image, scratch_path(name)));
}

#define DISPLAY_P3 "\x0c\x0d\0\1"

TEST(warns_of_an_operand_in_another_space)
{
    const imgpipe_view pixels = view_noise((imgpipe_shape){20, 10, IMGPIPE_RGB8}, &(Rng){1});
    put_profiled("adobe.png", &pixels, test_profile(PROFILE_ADOBE), FILE_PNG);
    put_profiled("srgb.png", &pixels, test_profile(PROFILE_SRGB), FILE_PNG);
    put_view("plain.png", &pixels, FILE_PNG);
    put_coded("p3.png", &pixels, DISPLAY_P3);
    expect_exit(0, "imgpipe plain.png neutral.png --ops gray,rgb");
    static const char *const cases[][3] = {
        {"adobe", "overlay:@srgb.png", "srgb.png is in sRGB and this image is not"},
        {"p3", "blend:@plain.png", "plain.png is in sRGB and this image is not"},
        {"plain", "overlay:@p3.png", "profile of p3.png was ignored"},
        {"p3", "srgb,overlay:@p3.png", "profile of p3.png was ignored"},
        {"p3", "overlay:@p3.png"},
        {"p3", "srgb,overlay:@plain.png"},
        {"adobe", "overlay:@neutral.png"},
        {"srgb", "overlay:@plain.png"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *const *row = cases[i];
        const Result run = expect_exit(
            row[2] != NULL, test_printf("imgpipe %s.png b.png --strict --ops %s", row[0], row[1]));
        ASSERT_CONTAINS(run.err, row[2] ? row[2] : "1 written");
    }
}

TEST(looks_at_an_operand_once_and_at_no_image_without_need)
{
    const imgpipe_view pixels = view_noise((imgpipe_shape){20, 10, IMGPIPE_RGB8}, &(Rng){1});
    put_profiled("logo.png", &pixels, test_profile(PROFILE_SRGB), FILE_PNG);
    imgpipe_pipeline *plain, *marking;
    ASSERT_OK(imgpipe_parse(NULL, "randcrop:9x9,add:(blur:3)", &plain));
    test_defer(free_pipeline, plain);
    ASSERT_OK(imgpipe_parse(NULL, test_printf("overlay:@%s", scratch_path("logo.png")), &marking));
    test_defer(free_pipeline, marking);
    ProfileTables tables;
    Warnings warnings = {0};
    ASSERT_OK(profile_borrow(&(ProfileLoan){0}, plain, NULL, &tables, &warnings));
    /* Opened again, its profile would be found damaged. */
    marking->ops[0].file->image->metadata.profile.size = 200;
    ASSERT_OK(profile_borrow(&(ProfileLoan){0}, marking, &(imgpipe_image){.view = pixels}, &tables,
                             &warnings));
    ck_assert_str_eq(warnings.text, "");
}

TEST(keeps_a_profile_that_opencv_does_not_read, .count = 3)
{
    const FileType type = (FileType[]){FILE_JPEG, FILE_PNG, FILE_TIFF}[_i];
    const imgpipe_view pixels = view_noise((imgpipe_shape){20, 10, IMGPIPE_RGB8}, &(Rng){1});
    put_profiled("adobe", &pixels, test_profile(PROFILE_ADOBE), type);
    put_profiled("srgb", &pixels, test_profile(PROFILE_SRGB), type);
    ASSERT_CONTAINS(expect_exit(0, "imgpipe adobe b.png --codec opencv").err,
                    "OpenCV can't keep the colour profile");
    expect_exit(0, "imgpipe srgb b.png --codec opencv --strict && "
                   "imgpipe adobe b.png --codec opencv --ops srgb --strict && "
                   "imgpipe adobe c.png --ops srgb && imgpipe diff b.png c.png");
}

/* From linear light in each gamut to that in sRGB. */
static const double FROM_709[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
static const double FROM_P3[3][3] = {
    {1.22494, -0.22494, 0}, {-0.04206, 1.04206, 0}, {-0.01964, -0.07864, 1.09827}};
static const double FROM_2020[3][3] = {
    {1.66049, -0.58764, -0.07285}, {-0.12455, 1.13290, -0.00835}, {-0.01815, -0.10058, 1.11873}};

static const struct {
    const char *cicp;
    const double (*matrix)[3];
    double gamma; /* 0 for sRGB's curve */
    imgpipe_format format;
} code_points[] = {
    {DISPLAY_P3, FROM_P3, 0, IMGPIPE_RGB8},         {"\x09\x0e\0\1", FROM_2020, 0, IMGPIPE_RGB16},
    {"\x09\x01\0\1", FROM_2020, 0, IMGPIPE_RGB8},   {"\x01\x01\0\1", FROM_709, 0, IMGPIPE_RGB8},
    {"\x01\x08\0\1", FROM_709, 1, IMGPIPE_RGB16},   {"\x0c\x04\0\1", FROM_P3, 2.2, IMGPIPE_RGB8},
    {"\x0c\x05\0\1", FROM_709, 2.8, IMGPIPE_GRAY8},
};

static void check_code_points(int row, const char *device)
{
    const imgpipe_format format = code_points[row].format;
    const double gamma = code_points[row].gamma, max = format_max(format);
    const imgpipe_view pixels = view_noise((imgpipe_shape){20, 10, format}, &(Rng){1});
    put_coded("a.png", &pixels, code_points[row].cicp);
    expect_exit(0, test_printf("imgpipe a.png b.png --ops srgb --strict --device %s", device));
    const imgpipe_image *result = read_image("b.png");
    ck_assert(!result->metadata.colour.has[COLOUR_CICP]);
    const int colours = format_colours(format);
    for (int i = 0; i < 200 * colours; i++) {
        const int x = i % 20, y = i / 20 % 10, c = i / 200;
        double light = 0;
        for (int k = 0; k < colours; k++) {
            const double v = view_get(&pixels, x, y, k) / max;
            light +=
                code_points[row].matrix[c][k] * (gamma > 0      ? pow(v, gamma)
                                                 : v <= 0.04045 ? v / 12.92
                                                                : pow((v + 0.055) / 1.055, 2.4));
        }
        light = fmin(fmax(light, 0), 1);
        const double level =
            light <= 0.0031308 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
        ck_assert_double_eq_tol(view_get(&result->view, x, y, c) / max, level, 1.0 / 255);
    }
}

TEST(converts_by_code_points, .count = COUNT_OF(code_points))
{
    check_code_points(_i, "cpu");
}

TEST(converts_by_code_points_on_the_gpu, .needs = NEED_GPU, .alone = true)
{
    check_code_points(0, "cuda");
}

static void put_coded_and_profiled(const char *name, const imgpipe_view *pixels, const char *cicp)
{
    imgpipe_image image = {*pixels, .metadata.colour.has[COLOUR_CICP] = true,
                           .metadata.profile = test_profile(PROFILE_ADOBE)};
    memcpy(image.metadata.colour.data[COLOUR_CICP], cicp, 4);
    ASSERT_OK(imgpipe_write(NULL, &image, scratch_path(name)));
}

TEST(goes_by_known_code_points_before_a_profile)
{
    const imgpipe_view pixels = view_noise((imgpipe_shape){20, 10, IMGPIPE_RGB8}, &(Rng){1});
    ck_assert(!mkdir(scratch_path("alone"), 0777) && !mkdir(scratch_path("both"), 0777));
    put_coded("alone/p3.png", &pixels, DISPLAY_P3);
    put_view("alone/srgb.png", &pixels, FILE_PNG);
    put_profiled("alone/unknown.png", &pixels, test_profile(PROFILE_ADOBE), FILE_PNG);
    put_coded_and_profiled("both/p3.png", &pixels, DISPLAY_P3);
    put_coded_and_profiled("both/srgb.png", &pixels, "\x01\x0d\0\1");
    put_coded_and_profiled("both/unknown.png", &pixels, "\x0a\x0d\0\1");
    expect_exit(0, "imgpipe alone expected --ops srgb --strict");
    expect_exit(0, "imgpipe both actual --ops srgb --strict");
    expect_exit(0, "imgpipe diff expected actual --strict");

    expect_exit(0, "imgpipe both/p3.png a.png --ops overlay:@alone/p3.png --strict");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe both/unknown.png a.png --ops overlay:@both/p3.png").err,
                    "profile of both/p3.png was ignored");
}

static const char *const unknown_code_points[][2] = {{"\x09\x10\0\1", "it is HDR"},
                                                     {"\x09\x12\0\1", "it is HDR"},
                                                     {"\x0a\x0d\0\1", "does not know"},
                                                     {"\x01\x01\0\0", "does not know"}};

TEST(leaves_other_code_points_with_a_warning, .count = COUNT_OF(unknown_code_points))
{
    const imgpipe_view pixels = view_noise((imgpipe_shape){20, 10, IMGPIPE_RGB8}, &(Rng){1});
    put_coded("a.png", &pixels, unknown_code_points[_i][0]);
    ASSERT_CONTAINS(expect_exit(0, "imgpipe a.png b.png --ops srgb").err,
                    unknown_code_points[_i][1]);
    const imgpipe_image *result = read_image("b.png");
    assert_same_pixels(&pixels, &result->view, "unconverted");
    ck_assert_mem_eq(result->metadata.colour.data[COLOUR_CICP], unknown_code_points[_i][0], 4);
}

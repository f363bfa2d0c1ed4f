/* What holds for every codec. */
#include <pthread.h>
#include <string.h>

#include "src/codec/png/colour.h"
#include "src/engine/options.h"
#include "tests/codec/jpeg_files.h"

/* ---- Small stacks ---- */

typedef struct Trip {
    imgpipe_image from, to;
    FileType type; /* to write as, unless the file is given */
    Buffer file;
    imgpipe_status status;
} Trip;

static void *travel(void *argument)
{
    Trip *trip = argument;
    const CodecOptions options = options_default().codec;
    const char *encoder;
    Probe probe;
    Header header;
    imgpipe_status status = IMGPIPE_OK;
    if (trip->type)
        status = codec_encode(&options, &trip->from, trip->type, &trip->file, &encoder);
    if (!status)
        status = probe_bytes(trip->file.data, trip->file.size, &probe);
    if (!status)
        status = codec_inspect(&options, &probe, 0, &header);
    if (!status)
        status = codec_decode(&options, &probe, 0, &header, &trip->to, &(Remarks){0});
    trip->status = status;
    return NULL;
}

/* As musl gives a thread. The guard is wide, so that no large frame steps over it. */
static void travel_on_a_small_stack(Trip trip)
{
    pthread_attr_t attributes;
    pthread_t thread;
    ck_assert(!pthread_attr_init(&attributes) &&
              !pthread_attr_setstacksize(&attributes, 128 << 10) &&
              !pthread_attr_setguardsize(&attributes, 1 << 20) &&
              !pthread_create(&thread, &attributes, travel, &trip) && !pthread_join(thread, NULL));
    pthread_attr_destroy(&attributes);
    image_release(&trip.to);
    if (trip.type)
        buffer_free(&trip.file);
    ck_assert_int_eq(trip.status, IMGPIPE_OK);
}

TEST(writes_and_reads_on_a_stack_of_128_kb, .count = FORMAT_COUNT)
{
    const imgpipe_view view = view_varied((imgpipe_shape){150, 100, ALL_FORMATS[_i]}, &(Rng){1});
    for (FileType type = 0; type < FILE_TYPE_COUNT; type++)
        if (filetype_is_writable(type))
            travel_on_a_small_stack((Trip){{.view = view}, .type = type});
}

TEST(writes_and_reads_a_mask_on_a_stack_of_128_kb)
{
    const imgpipe_image mask = {view_blank((imgpipe_shape){300, 200, IMGPIPE_GRAY8}),
                                .is_mask = true};
    travel_on_a_small_stack((Trip){mask, .type = FILE_PNG});
    travel_on_a_small_stack((Trip){mask, .type = FILE_TIFF});
}

TEST(reads_other_kinds_on_a_stack_of_128_kb)
{
    const imgpipe_view view = view_varied((imgpipe_shape){150, 100, IMGPIPE_RGB8}, &(Rng){1});
    const Buffer files[] = {
        jpeg_file(&view, (JpegKind){90, 2, 2, .orientation = 6, .progressive = true}),
        LITERAL("GIF89a\1\0\1\0\x80\0\0uvwxyz,\0\0\0\0\1\0\1\0\0\2\2\x4c\1\0;"),
        LITERAL("\xff\x4f\xff\x51\0\x29\0\0\0\0\0\1\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\1\0\0\0\0"
                "\0\0\0\0\0\1\7\1\1\xff\x52\0\x0c\0\0\0\1\0\0\4\4\0\1\xff\x5c\0\4\x40\x40"
                "\xff\x90\0\x0a\0\0\0\0\0\x0f\0\1\xff\x93\0\xff\xd9"),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        travel_on_a_small_stack((Trip){.file = files[i]});
}

/* ---- Losses ---- */

/* Exactly these types must get a warning, and it must have the words. */
static void assert_lost_in(const imgpipe_image *image, unsigned types, const char *words)
{
    CodecOptions options = options_default().codec;
    options.keep = KEEP_EXIF | KEEP_GPS;
    for (FileType type = 0; type < FILE_TYPE_COUNT; type++) {
        Warnings warnings = {""};
        if (filetype_is_writable(type))
            codec_warn_of_losses(&options, image, type, &warnings);
        if (types >> type & 1)
            ASSERT_CONTAINS(warnings.text, words);
        else
            ck_assert_str_eq(warnings.text, "");
    }
}

enum { BARE = 1 << FILE_BMP | 1 << FILE_PNM };

static imgpipe_image white(imgpipe_format format)
{
    const imgpipe_view view = view_blank((imgpipe_shape){3, 2, format});
    memset(view.data, 255, shape_size(view.shape));
    return (imgpipe_image){.view = view};
}

TEST(warns_of_lost_samples)
{
    imgpipe_image image = white(IMGPIPE_RGBA8);
    assert_lost_in(&image, 0, "");
    view_set(&image.view, 2, 1, 3, 254);
    assert_lost_in(&image, BARE | 1 << FILE_JPEG | 1 << FILE_PDF, "flattened");
    image = white(IMGPIPE_GRAY16);
    assert_lost_in(&image, 1 << FILE_BMP | 1 << FILE_JPEG | 1 << FILE_WEBP, "8 bits");
}

TEST(warns_of_lost_metadata)
{
    imgpipe_image image = white(IMGPIPE_RGB8);
    image.metadata = (Metadata){.exif = exif_with_orientation(1)};
    assert_lost_in(&image, BARE | 1 << FILE_PDF, "Exif");
    uint8_t profile[128] = {[16] = 'R', 'G', 'B', ' '};
    image.metadata = (Metadata){.profile = {profile, sizeof(profile), 0}};
    assert_lost_in(&image, BARE, "profile");
}

static const struct {
    ColourTag tag;
    char data[32];
    bool matters;
} colours[] = {
    {COLOUR_GAMA, "\0\0\xb1\x8f", false},
    {COLOUR_GAMA, "\0\1\x86\xa0", true},
    {COLOUR_CICP, "\1\x0d\0\1", false},
    {COLOUR_CICP, "\x09\x10\0\1", true},
    {COLOUR_SRGB, "", false},
    {COLOUR_CHRM, "\0\0\x87\x0b", true},
};

TEST(warns_of_lost_colour_chunks_unless_they_say_srgb, .count = COUNT_OF(colours))
{
    enum { NOT_PNG = 1 << FILE_PDF | BARE | 1 << FILE_JPEG | 1 << FILE_WEBP | 1 << FILE_TIFF };
    imgpipe_image image = white(IMGPIPE_RGB8);
    const ColourTag tag = colours[_i].tag;
    image.metadata.colour.has[tag] = true;
    memcpy(image.metadata.colour.data[tag], colours[_i].data, sizeof(colours[_i].data));
    const unsigned losers = NOT_PNG | (tag == COLOUR_CICP ? 0 : 1 << FILE_AVIF);
    assert_lost_in(&image, colours[_i].matters ? losers : 0, PNG_COLOUR_CHUNKS[tag].name);
}

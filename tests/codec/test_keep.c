/* What tests/python/test_metadata.py can't reach: the GPU's encoders, and failed allocations. */
#include <string.h>

#include "src/base/hash.h"
#include "src/engine/options.h"
#include "tests/codec/coding.h"
#include "tests/harness/alloc_fail.h"
#include "tests/harness/files.h"

static imgpipe_image tagged_image(void)
{
    Rng rng = {1};
    return (imgpipe_image){
        .view = view_noise((imgpipe_shape){40, 30, IMGPIPE_RGB8}, &rng),
        .metadata = {
            300, 300, .exif = exif_with_orientation(1),
            .xmp = LITERAL("<rdf:RDF><rdf:Description a:Owner='Ann' a:GPSLatitude='1'/></rdf:RDF>"),
            .iptc = LITERAL("\x1c\2\x74\0\3Ann")}};
}

static CodecOptions options_that_keep(unsigned more)
{
    CodecOptions options = options_default().codec;
    options.keep = KEEP_EXIF | KEEP_XMP | KEEP_IPTC | more;
    options.dpi = 96;
    return options;
}

static const char *const FLAGS[] = {"",
                                    "--format png",
                                    "--chroma 420",
                                    "--chroma 422",
                                    "--chroma 444",
                                    "--progressive",
                                    "--chroma 444 --ops gray"};

TEST(the_gpu_writes_the_same_bytes, .needs = NEED_GPU, .count = COUNT_OF(FLAGS), .alone = true)
{
    const imgpipe_image image = tagged_image();
    const CodecOptions options = options_that_keep(KEEP_GPS);
    Buffer file = {0};
    const char *encoder;
    ASSERT_OK(codec_encode(&options, &image, FILE_JPEG, &file, &encoder));
    put_bytes("in/a.jpg", file.data, file.size);
    buffer_free(&file);
    expect_exit(0, test_printf("for device in reference cuda; do imgpipe in $device %s --dpi scale "
                               "--keep exif,xmp,iptc --device $device || exit; done",
                               FLAGS[_i]));
    expect_exit(0, "cmp reference/a.* cuda/a.* && grep -q Owner cuda/a.* && "
                   "grep -q GPSLatitude in/a.jpg && ! grep -q GPSLatitude cuda/a.*");
}

typedef struct Encoded {
    imgpipe_image image;
    FileType type;
} Encoded;

static imgpipe_status encode(const void *user, uint64_t *digest)
{
    const Encoded *job = user;
    const CodecOptions options = options_that_keep(0);
    Buffer file = {0};
    const char *encoder;
    const imgpipe_status status = codec_encode(&options, &job->image, job->type, &file, &encoder);
    *digest = hash_bytes(HASH_START, file.data, file.size);
    buffer_free(&file);
    return status;
}

TEST(survives_failed_allocations, .count = 2)
{
    assert_survives_failed_allocations(encode,
                                       &(Encoded){tagged_image(), _i ? FILE_PNG : FILE_JPEG});
}

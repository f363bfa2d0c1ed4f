/* Scanned PDF in and out. qpdf and poppler are the judges. */
#include <string.h>

#include "tests/harness/files.h"

#define GRAY "/ColorSpace/DeviceGray/BitsPerComponent 8"
#define SAMPLES "00 20 40 60 80 a0"
#define MASKED GRAY "/SMask 8 0 R"
#define MASK "/Width 3/Height 2" GRAY
#define DRAW "3 0 0 2 0 0 cm /I Do"

/* One page of 3x2 points, with an image of 3x2 pixels. What is NULL is as in a plain gray scan. */
typedef struct Sheet {
    const char *expected; /* the pixels as a plain PNM, or words of a message */
    const char *image, *hex, *contents, *page, *filter, *catalogue, *kids;
    const char *mask, *mask_hex; /* the keys and samples of a soft mask */
} Sheet;

static const char *either(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

static char *stream(const char *keys, const char *data)
{
    return test_printf("<<%s/Length %zu>>\nstream\n%s\nendstream", keys, strlen(data), data);
}

static void put_pdf(const char *name, Sheet sheet)
{
    const char *const objects[] = {
        test_printf("<</Type/Catalog/Pages 2 0 R%s>>", either(sheet.catalogue, "")),
        test_printf("<</Type/Pages%s/MediaBox[0 0 3 2]/Resources<</XObject<</I 5 0 R/F 6 0 R>>"
                    "/ExtGState<</Half<</ca 0.5>>>>>>>>",
                    either(sheet.kids, "/Count 1/Kids[3 0 R]")),
        test_printf("<</Type/Page/Parent 2 0 R/Contents 4 0 R%s>>", either(sheet.page, "")),
        stream("", either(sheet.contents, DRAW)),
        stream(test_printf("/Subtype/Image/Width 3/Height 2%s/Filter[/ASCIIHexDecode%s]",
                           either(sheet.image, GRAY), either(sheet.filter, "")),
               test_printf("%s>", either(sheet.hex, SAMPLES))),
        stream("/Subtype/Form/BBox[0 0 1 1]/Matrix[3 0 0 2 0 0]", "/I Do"),
        "<</Title(A \\) title)>>",
        stream(test_printf("/Subtype/Image/Filter/ASCIIHexDecode%s", either(sheet.mask, MASK)),
               test_printf("%s>", either(sheet.mask_hex, "ff 00 80 ff ff 00")))};
    char *text = "%PDF-1.4\n", *table = "xref\n0 9\n0000000000 65535 f \n";
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        table = test_printf("%s%010zu 00000 n \n", table, strlen(text));
        text = test_printf("%s%zu 0 obj\n%s\nendobj\n", text, i + 1, objects[i]);
    }
    put_text(name,
             test_printf("%s%strailer<</Size 9/Root 1 0 R/Info 7 0 R>>\nstartxref\n%zu\n%%%%EOF\n",
                         text, table, strlen(text)));
}

/* ---- Reading ---- */

#define UPRIGHT "P2 3 2 255 0 32 64 96 128 160"

static const Sheet scans[] = {
    {.expected = UPRIGHT},
    {UPRIGHT, .contents = "1 g 0 0 3 2 re f q /F Do Q % (\n/T<</A(x)>>BDC EMC"},
    {UPRIGHT, .contents = "0 0 3 2 re W n 1 0 0 1 1 1 cm 3 0 0 2 -1 -1 cm/#49 Do BT()Tj ET"},
    {"P2 2 3 255 96 0 128 32 160 64", .page = "/Rotate 90"},
    {"P2 3 2 255 160 128 96 64 32 0", .page = "/Rotate -180"},
    {"P2 2 3 255 64 160 32 128 0 96", .page = "/Rotate 270"},
    {"P2 3 2 255 96 128 160 0 32 64", .contents = "3 0 0 -2 0 2 cm /I Do"},
    {"P2 2 3 255 64 160 32 128 0 96", .contents = "0 2 -3 0 3 0 cm /I Do"},
    {UPRIGHT, .contents = "0 2 -3 0 3 0 cm /I Do", .page = "/Rotate 90"},
    {"P2 1 2 255 32 64", .page = "/UserUnit 9/CropBox[1 1 3 2]/Rotate 90"},
    {"P2 3 2 255 255 223 191 159 127 95", GRAY "/Decode[1 0]", .page = NULL},
    {"P2 3 2 255 0 85 170 255 170 85", "/ColorSpace/DeviceGray/BitsPerComponent 2", .hex = "18e4"},
    {"P2 3 2 65535 1 2 3 4 5 65534", "/ColorSpace/DeviceGray/BitsPerComponent 16",
     .hex = "0001 0002 0003 0004 0005 fffe"},
    {"P2 3 2 255 255 0 255 0 0 255", "/ImageMask true", .hex = "a020"},
    {"P3 3 2 255 255 0 0 255 255 255 255 0 0 255 255 255 255 255 255 255 0 0",
     "/ImageMask true/Decode[1 0]", "a020", .contents = "1 0 0 rg " DRAW},
    {"P3 3 2 255 1 2 3 4 5 6 4 5 6 4 5 6 1 2 3 1 2 3",
     "/ColorSpace[/Indexed/DeviceRGB 1<010203040506>]/BitsPerComponent 4", .hex = "01f0 1000"},
    {"P3 3 2 255 1 255 255 255 1 255 255 255 1 0 0 0 255 255 255 119 119 119",
     "/ColorSpace/DeviceCMYK/BitsPerComponent 4", .hex = "f000 0f00 00f0 000f 0000 0008"},
    {UPRIGHT, GRAY "/DecodeParms[null<</Predictor 2/Columns 3>>]", "05 002020 602020 80",
     .filter = "/RunLengthDecode"},
    {"P2 3 2 255 0 255 159 96 128 255", .image = MASKED},
    {"P2 1 2 255 255 159", MASKED, .page = "/UserUnit 9/CropBox[1 1 3 2]/Rotate 90"},
    {"P2 3 2 255 0 255 64 255 255 160", MASKED, .mask_hex = "40c0",
     .mask = "/Width 3/Height 2/ColorSpace/DeviceGray/BitsPerComponent 1/Decode[1 0]"},
    {"P2 3 2 255 0 255 127 0 0 255", "/ColorSpace/DeviceGray/BitsPerComponent 1/SMask 8 0 R",
     .hex = "0000"},
    /* A stored block of Flate, without its checksum: a row of Sub, and one of Up. */
    {UPRIGHT, GRAY "/DecodeParms[null<</Predictor 12/Columns 3>>]",
     "7801 01 0800 f7ff 01002020 02606060", .filter = "/FlateDecode"},
    /* Two rows of one white pixel and two black ones, in Group 3 with whole bytes. */
    {"P2 3 2 255 255 0 0 255 0 0",
     "/ColorSpace/DeviceGray/DecodeParms[null<</Columns 3/EncodedByteAlign true>>]", "1f1f0000",
     .filter = "/CCITTFaxDecode"},
};

TEST(reads_a_page_as_it_is_shown, .count = COUNT_OF(scans))
{
    put_pdf("a.pdf", scans[_i]);
    put_text("expected.pnm", test_printf("%s\n", scans[_i].expected));
    const bool is_cmyk = strstr(either(scans[_i].image, ""), "CMYK"); /* which gets a warning */
    expect_exit(is_cmyk, "imgpipe a.pdf strict.png --strict");
    expect_exit(0, "imgpipe a.pdf a.png && imgpipe diff expected.pnm a.png && "
                   "imgpipe diff expected.pnm a.pdf");
}

static const Sheet others[] = {
    {"page 1: it is no scan, since it has text and no image", .contents = "BT (a) Tj ET"},
    {"it has no image", .contents = ""},
    {"it has visible text", .contents = DRAW " BT [<41>] TJ ET"},
    {"it has drawings", .contents = DRAW " 1 g 0 0 1 1 re f"},
    {"more than one image", .contents = DRAW " /I Do"},
    {"beside its image", .contents = "BT (a) Tj ET /I Do"},
    {"show through", "/ImageMask true", .contents = "0 0 m 1 1 l S " DRAW},
    {"slanted", .contents = "2 1 -1 2 0 0 cm /I Do"},
    {"outside the page", .contents = "3 0 0 2 9 9 cm /I Do"},
    {"absurd size", .contents = "0 0 0 0 0 0 cm /I Do"},
    {"transparent", .contents = "/Half gs " DRAW},
    {"inline image", .contents = "BI /W 1 ID x EI"},
    {"is missing", .contents = "/Other Do"},
    {"a colour key, which is not supported; render it first", .image = GRAY "/Mask[0 0]"},
    {"premultiplied", MASKED, .mask = MASK "/Matte[0]"},
    {"of another size", MASKED, .mask = "/Width 2/Height 3" GRAY},
    {"is not gray", MASKED, .mask = "/Width 3/Height 2/ColorSpace/DeviceRGB/BitsPerComponent 8"},
    {"show through", MASKED, .contents = "0 0 m 1 1 l S " DRAW},
    {"/Lab is not supported", .image = "/ColorSpace[/Lab<<>>]/BitsPerComponent 8"},
    {"/JBIG2Decode is not supported", .filter = "/JBIG2Decode"},
    {"after another of its kind", .filter = "/FlateDecode/FlateDecode"},
    {"page 2 is missing", .kids = "/Count 2/Kids[3 0 R 9 0 R]"},
    {"only 1 of its 2 pages", .kids = "/Count 2/Kids[3 0 R]"},
    {"has no end", .kids = "/Count 1/Kids[2 0 R 2 0 R]"},
};

TEST(refuses_any_other_or_skips_it_in_a_folder, .count = COUNT_OF(others))
{
    put_pdf("in/a.pdf", others[_i]);
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in/a.pdf out/a.pdf").err, others[_i].expected);
    const Result run = expect_exit(0, "imgpipe in out");
    ASSERT_CONTAINS(run.err, "warning: in/a.pdf: skipped: ");
    ASSERT_CONTAINS(run.err, others[_i].expected);
    assert_files("out", "");
}

static const Sheet losses[] = {
    {"its text layer is dropped", .contents = DRAW " BT 3 Tr (a) Tj ET"},
    {"its text layer is dropped", .contents = "BT (beneath) ' ET " DRAW},
    {"its annotations", .page = "/Annots[<</Subtype/Link>>]"},
    {"its outline is dropped", .catalogue = "/Outlines<</First<<>>>>"},
    {"at a slant", .contents = "3 0.02 0 2 0 0 cm /I Do"},
};

TEST(warns_of_what_it_drops, .count = COUNT_OF(losses))
{
    put_pdf("a.pdf", losses[_i]);
    ASSERT_CONTAINS(expect_exit(0, "imgpipe a.pdf b.pdf").err, losses[_i].expected);
    ASSERT_CONTAINS(expect_exit(1, "imgpipe a.pdf c.pdf --strict").err, losses[_i].expected);
    ck_assert(!exists("c.pdf"));
}

/* ---- Writing ---- */

static const char *const codings[][3] = {
    {"a.png", "otsu", "gray 1 1 ccitt"}, {"a.jpg", "otsu", "gray 1 1 ccitt"},
    {"a.png", "gray", "gray 1 8 image"}, {"a.png", "invert", "rgb 3 8 image"},
    {"a.jpg", "", "rgb 3 8 jpeg"},
};

TEST(writes_what_poppler_renders_as_the_same_pixels, .count = COUNT_OF(codings),
     .needs = NEED_PDF_TOOLS)
{
    const char *const *row = codings[_i];
    put_picture(row[0]);
    const Result run = expect_exit(
        0, test_printf("imgpipe %s b.pdf --ops '%s' --strict && qpdf --check b.pdf && "
                       "pdftoppm -r 72 -singlefile b.pdf b && imgpipe %s c.png --ops '%s' && "
                       "imgpipe diff c.png b.ppm && imgpipe diff c.png b.pdf && "
                       "pdfimages -list b.pdf | xargs",
                       row[0], row[1], row[0], row[1]));
    ASSERT_CONTAINS(run.out, row[2]);
}

TEST(keeps_a_pages_size_and_a_files_title, .needs = NEED_PDF_TOOLS)
{
    put_pdf("a.pdf", (Sheet){.page = "/MediaBox[-10 -20 595.3 841.9]",
                             .contents = "300.5 0 0 200 7 9 cm /I Do"});
    const Result run = expect_exit(0, "imgpipe a.pdf out --variant a= --variant b=resize:30x30 && "
                                      "qpdf --check out/b/a.pdf >/dev/null && pdfinfo out/b/a.pdf");
    ASSERT_CONTAINS(run.out, "605.3 x 861.9 pts");
    ASSERT_CONTAINS(run.out, "A ) title");
    ASSERT_CONTAINS(expect_exit(0, "pdfinfo out/a/a.pdf").out, "605.3 x 861.9 pts");
}

static void put_book(void)
{
    put_picture("in/10.png");
    put_picture("in/9.jpg");
    put_picture("in/b/1.bmp");
    put_text("in/notes.txt", "no page");
    expect_exit(0, "imgpipe in book.pdf --strict --jobs 3");
}

TEST(takes_all_inputs_in_natural_order_and_goes_to_tiff_and_back, .needs = NEED_PDF_TOOLS)
{
    put_book();
    expect_exit(0, "qpdf --check book.pdf && imgpipe book.pdf a.tif && imgpipe a.tif a.pdf && "
                   "imgpipe - - <a.pdf >b.pdf && imgpipe b.pdf b.tar && tar -xf b.tar && "
                   "imgpipe b.pdf out --format png --dry-run && imgpipe b.pdf out --format png");
    assert_files("out", "b-001.png b-002.png b-003.png");
    assert_result("in/9.jpg", "", "out/b-001.png");
    assert_result("in/10.png", "", "out/b-002.png");
    assert_result("in/b/1.bmp", "", "out/b-003.png");
    expect_exit(
        0, "imgpipe in in.tar --format pdf && tar -xf in.tar && qpdf --check 10.pdf && "
           "imgpipe in c.tar && imgpipe c.tar c.pdf && imgpipe diff a.tif c.pdf --tolerance 255");
    ASSERT_CONTAINS(
        expect_exit(0, "imgpipe book.pdf o --resume && imgpipe book.pdf o --resume").err,
        "1 unchanged");
}

TEST(never_comes_out_with_pages_missing, .needs = NEED_PDF_TOOLS)
{
    put_book();
    put_pdf("cut.pdf", (Sheet){.hex = "0020"});
    expect_exit(0, "qpdf --empty --pages book.pdf cut.pdf -- in/c.pdf && echo old >all.pdf");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in/c.pdf out/c.pdf").err, "page 4: ");
    expect_exit(1, "imgpipe in/c.pdf out/c.png");
    assert_files("out", "");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in all.pdf").err, "all.pdf is not written");
    ck_assert_str_eq((char *)get_bytes("all.pdf").data, "old\n");
    expect_exit(1, "head -c 3000 book.pdf >short.pdf && imgpipe short.pdf out/c.pdf");
}

TEST(that_is_cut_short_fails_a_book_and_info_but_no_other_run)
{
    put_picture("in/1.png");
    expect_exit(0, "imgpipe in whole.pdf && head -c 200 whole.pdf >in/2.pdf");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in book.pdf").err,
                    "0 written, 2 failed, 0 skipped, 1 discarded");
    ck_assert(!exists("book.pdf"));
    ASSERT_CONTAINS(expect_exit(1, "imgpipe info in").out, "2.pdf\",\"status\":\"failed\"");
    expect_exit(0, "imgpipe in out && imgpipe hist in");
}

TEST(gives_a_pages_jpeg_to_the_gpu, .needs = NEED_GPU, .alone = true)
{
    put_picture("in/1.jpg");
    put_picture("in/2.jpg");
    const Result run =
        expect_exit(0, "imgpipe in a.pdf && imgpipe a.pdf cpu.pdf --ops invert --device cpu && "
                       "imgpipe a.pdf gpu.pdf --ops invert --device cuda --report - && "
                       "cmp cpu.pdf gpu.pdf");
    ASSERT_CONTAINS(run.out, "\"decoder\":\"cuda-jpeg\",\"encoder\":\"cuda-jpeg\"");
}

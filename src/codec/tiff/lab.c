/* From CIE L*a*b* to sRGB. libtiff's own conversion does not adapt the white, which turns yellow.
 */
#include "src/base/srgb.h"
#include "src/codec/tiff/tiff.h"

#include <math.h>
#include <pthread.h>

/* ---- sRGB's curve, as a table that is fine enough for 16 bits ---- */

enum { STEPS = 1 << 14 };
static float curve[STEPS + 2];

static void fill_curve(void)
{
    for (size_t i = 0; i < COUNT_OF(curve); i++)
        curve[i] = (float)srgb_of_linear((double)i / STEPS);
}

static int level_of(double light, int max)
{
    const double at = light > 1 ? STEPS : light > 0 ? light * STEPS : 0;
    const int i = (int)at;
    return (int)((curve[i] + (at - i) * (curve[i + 1] - curve[i])) * max + 0.5);
}

/* ---- The white ---- */

typedef struct ColourMatrix {
    double rows[3][3];
} ColourMatrix;

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* From XYZ as fractions of the file's white to linear sRGB, by Bradford's adaptation. */
static ColourMatrix matrix_for(TIFF *tiff)
{
    static const double cones_of_xyz[3][3] = {
        {0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}};
    /* With cones as fractions of their response to white, so each row sums to 1. */
    static const double rgb_of_cones[3][3] = {{2.3896421, -1.3457863, -0.0438558},
                                              {-0.1374417, 1.1617746, -0.0243329},
                                              {-0.0398094, -0.0744849, 1.1142943}};
    double white[3] = {0.9642, 1, 0.8249}; /* D50, as in ICC profiles and Photoshop */
    const float *xy;
    if (TIFFGetField(tiff, TIFFTAG_WHITEPOINT, &xy) && xy[0] > 0 && xy[1] > 0 &&
        xy[0] + xy[1] < 1) {
        white[0] = xy[0] / xy[1];
        white[2] = (1 - xy[0] - xy[1]) / xy[1];
    }
    ColourMatrix matrix = {0};
    for (int cone = 0; cone < 3; cone++)
        for (int c = 0; c < 3; c++)
            for (int i = 0; i < 3; i++)
                matrix.rows[c][i] += rgb_of_cones[c][cone] * cones_of_xyz[cone][i] * white[i] /
                                     dot(cones_of_xyz[cone], white);
    return matrix;
}

/* ---- Pixels ---- */

static double expand(double f)
{
    return f > 6.0 / 29 ? f * f * f : (f - 4.0 / 29) * (108.0 / 841);
}

void tiff_convert_lab(const TiffReader *reader, imgpipe_view image)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_curve);
    const ColourMatrix matrix = matrix_for(reader->file.tiff);
    const int max = format_max(image.shape.format), half = max / 2 + 1, unit = half / 128;
    /* CIELab's a and b are signed. ICCLab's are offset, and its L ends at 0xff00 in 16 bits. */
    const bool is_icc = reader->photometric == PHOTOMETRIC_ICCLAB;
    const int sign = is_icc ? 0 : half;
    const double l_step = 100.0 / 116 / (is_icc ? 255 * unit : max);
    const double a_step = 1.0 / 500 / unit, b_step = 1.0 / 200 / unit;
    for (int y = 0; y < image.shape.height; y++)
        for (int x = 0; x < image.shape.width; x++) {
            const double f = view_get(&image, x, y, 0) * l_step + 16.0 / 116;
            if (reader->colours == 1) {
                view_set(&image, x, y, 0, level_of(expand(f), max));
                continue;
            }
            const int a = (view_get(&image, x, y, 1) ^ sign) - half;
            const int b = (view_get(&image, x, y, 2) ^ sign) - half;
            const double xyz[3] = {expand(f + a * a_step), expand(f), expand(f - b * b_step)};
            for (int c = 0; c < 3; c++)
                view_set(&image, x, y, c, level_of(dot(matrix.rows[c], xyz), max));
        }
}

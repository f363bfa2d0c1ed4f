/* The colour spaces that the code points of ITU-T H.273 stand for. */
#include "src/codec/icc/builder.h"

enum { PRIMARIES, TRANSFER, MATRIX, FULL_RANGE };
enum { BT709 = 1, UNSPECIFIED = 2, PQ = 16, HLG = 18 };

typedef struct Gamut {
    int code;
    cmsCIExyYTRIPLE primaries;
} Gamut;

/* These have D65 for their white. */
static const Gamut *find_gamut(int code)
{
    static const Gamut gamuts[] = {
        {BT709, {{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}}},
        {5, {{0.64, 0.33, 1}, {0.29, 0.60, 1}, {0.15, 0.06, 1}}},       /* BT.601, 625 lines */
        {6, {{0.63, 0.34, 1}, {0.31, 0.595, 1}, {0.155, 0.07, 1}}},     /* BT.601, 525 lines */
        {9, {{0.708, 0.292, 1}, {0.170, 0.797, 1}, {0.131, 0.046, 1}}}, /* BT.2020 */
        {12, {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}}},     /* Display P3 */
    };
    for (size_t i = 0; i < COUNT_OF(gamuts); i++)
        if (gamuts[i].code == (code == UNSPECIFIED ? BT709 : code))
            return &gamuts[i];
    return NULL;
}

/* Viewers show the curves of video, BT.709, BT.601 and BT.2020, as they show sRGB's. */
static bool has_srgb_curve(int code)
{
    return code == BT709 || code == UNSPECIFIED || code == 6 || (code >= 13 && code <= 15);
}

/* 0 unless the curve is a power. */
static double gamma_of(int code)
{
    return code == 4 ? 2.2 : code == 5 ? 2.8 : code == 8 ? 1 : 0;
}

bool cicp_is_known(const uint8_t *cicp)
{
    return find_gamut(cicp[PRIMARIES]) && !cicp[MATRIX] && cicp[FULL_RANGE] == 1 &&
           (has_srgb_curve(cicp[TRANSFER]) || gamma_of(cicp[TRANSFER]) > 0);
}

bool cicp_is_hdr(const uint8_t *cicp)
{
    return cicp[TRANSFER] == PQ || cicp[TRANSFER] == HLG;
}

bool cicp_is_srgb(const uint8_t *cicp, IccSpace space)
{
    return has_srgb_curve(cicp[TRANSFER]) &&
           (space == ICC_GRAY || find_gamut(cicp[PRIMARIES])->code == BT709);
}

cmsHPROFILE cicp_new_profile(const uint8_t *cicp, IccSpace space)
{
    enum { SRGB_FORMULA = 4 }; /* lcms2's number for it */
    static const double srgb[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    static const cmsCIExyY d65 = {0.3127, 0.3290, 1};
    cmsToneCurve *curve = has_srgb_curve(cicp[TRANSFER])
                              ? cmsBuildParametricToneCurve(NULL, SRGB_FORMULA, srgb)
                              : cmsBuildGamma(NULL, gamma_of(cicp[TRANSFER]));
    if (!curve)
        return NULL;
    cmsHPROFILE profile = space == ICC_GRAY
                              ? cmsCreateGrayProfile(cmsD50_xyY(), curve)
                              : cmsCreateRGBProfile(&d65, &find_gamut(cicp[PRIMARIES])->primaries,
                                                    (cmsToneCurve *[]){curve, curve, curve});
    cmsFreeToneCurve(curve);
    return profile;
}

#include "src/plan/curve.h"

#include "kernels/pixel.h"

static int entry(const Step *step, int x)
{
    return sample_get(step->curve.table, (size_t)x, format_is_16bit(step->out));
}

/* The first level from x on that the piece gets wrong, or one past the last. */
static int piece_end(const Step *step, CurvePiece piece, int x)
{
    while (x <= format_max(step->in) && ((x & piece.keep) ^ piece.flip) == entry(step, x))
        x++;
    return x;
}

static CurvePiece longest_piece(const Step *step, int start)
{
    const uint16_t max = (uint16_t)format_max(step->in);
    const CurvePiece pieces[] = {{0, (uint16_t)entry(step, start)}, {max, 0}, {max, max}};
    CurvePiece best = pieces[0];
    for (size_t i = 1; i < COUNT_OF(pieces); i++)
        if (piece_end(step, pieces[i], start) > piece_end(step, best, start))
            best = pieces[i];
    return best;
}

/* A negative is one piece. Thresholds of every type, and ranges, are one with another inside. */
static CurveForm find_pieces(const Step *step, Curve *curve)
{
    const int max = format_max(step->in);
    curve->outside = longest_piece(step, 0);
    const int lo = piece_end(step, curve->outside, 0);
    if (lo > max)
        return CURVE_PIECE;
    curve->inside = longest_piece(step, lo);
    const int end = piece_end(step, curve->inside, lo);
    curve->lo = (uint16_t)lo;
    curve->hi = (uint16_t)(end - 1);
    return piece_end(step, curve->outside, end) > max ? CURVE_BAND : CURVE_TABLE;
}

static bool only_narrows(const Step *step)
{
    bool narrows = format_is_16bit(step->in) && !format_is_16bit(step->out);
    for (int x = 0; narrows && x <= UINT16_MAX; x++)
        narrows = entry(step, x) == pixel_narrow(x);
    return narrows;
}

void curve_classify(Step *step, const Affine *line)
{
    Curve curve = {.table = step->curve.table};
    curve.form = only_narrows(step) ? CURVE_NARROW : find_pieces(step, &curve);
    if (curve.form == CURVE_TABLE && line) {
        curve.form = CURVE_AFFINE;
        curve.gain = line->gain;
        curve.offset = line->offset;
    }
    step->curve = curve;
}

/* Draws a difference so that one pixel of it shows in a thumbnail. */
#include "src/compare/picture.h"

#include <string.h>

#include "src/base/error.h"

/* The picture is cut into cells. A line is drawn around those at or next to a difference. */
enum { CELLS_A_SIDE = 64, SMALLEST_CELL = 4, CELL_PER_LINE = 3 };

typedef struct Ink {
    uint8_t red, green, blue;
} Ink;

static const Ink DIFFERENT = {255, 0, 0}, TOLERATED = {255, 200, 0}, UNMATCHED = {255, 0, 255},
                 OUTLINE = {0, 70, 255};

typedef struct Drawing {
    const Comparison *comparison;
    const imgpipe_view *view;
    Box shared; /* that both images have */
    int cell;
    bool is_near[CELLS_A_SIDE + 2][CELLS_A_SIDE + 2]; /* from cell -1 on */
} Drawing;

static Ink *colour_at(const Drawing *drawing, int x, int y)
{
    return (Ink *)view_pixel(drawing->view, x, y);
}

static void mark_cell(Drawing *drawing, int column, int row)
{
    for (int i = 0; i < 3; i++)
        memset(&drawing->is_near[row + i][column], true, 3);
}

/* The darkness of the pixel over white, at a third of its strength. */
static Ink faded(const Plane *planes, int i)
{
    const uint32_t sum = planes[PLANE_RED][i] + 2 * planes[PLANE_GREEN][i] + planes[PLANE_BLUE][i];
    const uint32_t darkness = (UINT16_MAX - sum / 4) * planes[PLANE_ALPHA][i];
    const uint8_t level = (uint8_t)(255 - (darkness >> 24) / 3);
    return (Ink){level, level, level};
}

static void draw_stretch(Drawing *drawing, int x, int y, const Stretch *stretch)
{
    const int tolerance = comparison_tolerance(drawing->comparison), cell = drawing->cell;
    Ink *to = colour_at(drawing, x, y);
    for (int i = 0; i < stretch->count; i++)
        to[i] = stretch->errors[i] > tolerance ? DIFFERENT
                : stretch->errors[i]           ? TOLERATED
                                               : faded(stretch->expected, i);
    for (int i = 0; i < stretch->count && stretch->largest > tolerance; i++)
        if (stretch->errors[i] > tolerance) {
            mark_cell(drawing, (x + i) / cell, y / cell);
            i += cell - 1 - (x + i) % cell;
        }
}

static void draw_row(Drawing *drawing, int y)
{
    const int shared = y < drawing->shared.height ? drawing->shared.width : 0;
    for (int x = 0; x < shared; x += STRETCH_PIXELS) {
        Stretch stretch;
        comparison_load(drawing->comparison, x, y, imin(STRETCH_PIXELS, shared - x), &stretch);
        draw_stretch(drawing, x, y, &stretch);
    }
    for (int x = shared; x < drawing->view->shape.width; x++) {
        *colour_at(drawing, x, y) = UNMATCHED;
        mark_cell(drawing, x / drawing->cell, y / drawing->cell);
    }
}

/* Gray turns pale blue. What is tinted already is no longer gray, so boxes may overlap. */
static void tint(const Drawing *drawing, Box box)
{
    box = box_within(box, drawing->shared);
    for (int y = box.y; y < box.y + box.height; y++)
        for (Ink *at = colour_at(drawing, box.x, y), *end = at + box.width; at < end; at++)
            if (at->red == at->blue)
                *at = (Ink){at->red - 60, at->green - 25, at->blue};
}

static void draw_line(const Drawing *drawing, Box line)
{
    line = box_within(line, drawing->shared);
    for (int y = line.y; y < line.y + line.height; y++)
        for (int x = line.x; x < line.x + line.width; x++)
            *colour_at(drawing, x, y) = OUTLINE;
}

/* A cell on the rim has no difference of its own, so the line hides none. */
static void outline_cell(const Drawing *drawing, int column, int row)
{
    const int cell = drawing->cell, width = imax(1, cell / CELL_PER_LINE);
    for (int down = 0; down < 3; down++)
        for (int across = 0; across < 3; across++)
            if (!drawing->is_near[row + down][column + across])
                draw_line(drawing, (Box){column * cell + (across == 2 ? cell - width : 0),
                                         row * cell + (down == 2 ? cell - width : 0),
                                         across == 1 ? cell : width, down == 1 ? cell : width});
}

/* A long flat image and a tall thin one would span a vast picture of nothing. */
imgpipe_shape picture_shape(imgpipe_shape expected, imgpipe_shape actual)
{
    enum { ALWAYS_FINE = 1 << 24 };
    const imgpipe_shape both = {imax(expected.width, actual.width),
                                imax(expected.height, actual.height), IMGPIPE_RGB8};
    const size_t most = size_max(ALWAYS_FINE, 2 * (shape_pixels(expected) + shape_pixels(actual)));
    return shape_pixels(both) <= most ? both : shape_as(expected, IMGPIPE_RGB8);
}

imgpipe_status picture_draw(const Comparison *comparison, imgpipe_image *picture)
{
    const imgpipe_shape a = comparison->expected->shape, b = comparison->actual->shape;
    const imgpipe_shape shape = picture_shape(a, b);
    TRY(image_reset(picture, shape));
    const int side = imax(shape.width, shape.height);
    Drawing drawing = {comparison,
                       &picture->view,
                       {0, 0, imin(a.width, b.width), imin(a.height, b.height)},
                       .cell = imax(SMALLEST_CELL, (int)ceil_div((size_t)side, CELLS_A_SIDE))};

    for (int y = 0; y < shape.height; y++)
        draw_row(&drawing, y);
    for (int i = 0; comparison->leniency && i < comparison->leniency->ignored.count; i++)
        tint(&drawing, comparison->leniency->ignored.boxes[i]);
    for (int row = 0; row < CELLS_A_SIDE; row++)
        for (int column = 0; column < CELLS_A_SIDE; column++)
            if (drawing.is_near[row + 1][column + 1])
                outline_cell(&drawing, column, row);
    return IMGPIPE_OK;
}

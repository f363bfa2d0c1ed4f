/* Follows a page's contents far enough to tell whether they show one image and nothing else. */
#include <math.h>
#include <string.h>

#include "src/codec/pdf/reader.h"
#include "src/codec/pdf/tokens.h"

#define no_scan(cause) pdf_unsupported("it is no scan, since " cause)

/* What it costs to look an object up, in bytes of contents. */
enum { LOOKUP_COST = 1 << 10, MAX_FORM_DEPTH = 8 };

typedef struct GraphicsState {
    PdfMatrix matrix;
    PdfRect clip;
    uint8_t ink[3];
    bool is_pattern, is_tint; /* the ink */
    bool hides_text, is_blended, is_masked;
    double alpha;
} GraphicsState;

typedef struct Interpreter {
    PdfReader *reader;
    PdfDrawing *drawing;
    GraphicsState states[PDF_MAX_DEPTH], *state;
    PdfRect path; /* its bounds */
    bool clips, has_visible_text;
    size_t content_left;
    int form_depth;
} Interpreter;

static const PdfRect NOWHERE = {{INFINITY, INFINITY, -INFINITY, -INFINITY}};

/* ---- Geometry ---- */

/* First `m`, and then `n`. */
static PdfMatrix multiply(const double m[6], PdfMatrix n)
{
    return (PdfMatrix){m[0] * n.a + m[1] * n.c,       m[0] * n.b + m[1] * n.d,
                       m[2] * n.a + m[3] * n.c,       m[2] * n.b + m[3] * n.d,
                       m[4] * n.a + m[5] * n.c + n.e, m[4] * n.b + m[5] * n.d + n.f};
}

static void include_point(PdfRect *rect, PdfMatrix m, double x, double y)
{
    const double point[2] = {m.a * x + m.c * y + m.e, m.b * x + m.d * y + m.f};
    for (int i = 0; i < 2; i++) {
        rect->sides[i] = fmin(rect->sides[i], point[i]);
        rect->sides[2 + i] = fmax(rect->sides[2 + i], point[i]);
    }
}

static void include_box(PdfRect *rect, PdfMatrix m, const double box[4])
{
    for (int corner = 0; corner < 4; corner++)
        include_point(rect, m, box[corner & 2], box[1 + corner % 2 * 2]);
}

static void intersect(PdfRect *rect, PdfRect other)
{
    for (int i = 0; i < 4; i++)
        rect->sides[i] = (i < 2 ? fmax : fmin)(rect->sides[i], other.sides[i]);
}

static bool clip_to(Interpreter *self, qpdf_oh array)
{
    double box[4];
    PdfRect rect = NOWHERE;
    if (!pdf_numbers(self->reader, array, 4, box))
        return false;
    include_box(&rect, self->state->matrix, box);
    intersect(&self->state->clip, rect);
    return true;
}

/* ---- Operators ---- */

/* The list is of words that each lie between blanks. */
static bool is_among(const Operation *operation, const char *list)
{
    const size_t size = strlen(operation->word);
    for (const char *at = list; size && (at = strstr(at + 1, operation->word));)
        if (at[-1] == ' ' && at[size] == ' ')
            return true;
    return false;
}

static imgpipe_status spend(Interpreter *self, size_t cost)
{
    if (cost > self->content_left || cost > self->reader->content_left)
        return pdf_beyond("a page's contents are beyond the limit");
    self->content_left -= cost;
    self->reader->content_left -= cost;
    return IMGPIPE_OK;
}

static imgpipe_status look_up(Interpreter *self, qpdf_oh resources, const char *kind,
                              const Operation *operation, qpdf_oh *object)
{
    *object = pdf_key(self->reader, pdf_key(self->reader, resources, kind), operation->name);
    return spend(self, LOOKUP_COST);
}

static imgpipe_status save(Interpreter *self)
{
    if (self->state == self->states + PDF_MAX_DEPTH - 1)
        return pdf_beyond("its graphics states are more than %d deep", PDF_MAX_DEPTH);
    self->state[1] = *self->state;
    self->state++;
    return IMGPIPE_OK;
}

static void set_ink(GraphicsState *state, const Operation *operation)
{
    int levels[4];
    for (int c = 0; c < 4; c++)
        levels[c] = (int)lround(fmin(fmax(operation->numbers[c], 0), 1) * 255);
    state->is_tint &= *operation->word == 's';
    state->is_pattern = *operation->name;
    for (int c = 0; c < 3; c++)
        state->ink[c] = operation->count == 4   ? level_of_inks(levels[c], levels[3])
                        : operation->count == 3 ? (uint8_t)levels[c]
                        : state->is_tint        ? (uint8_t)(255 - *levels)
                                                : (uint8_t)*levels;
}

static void set_space(const Interpreter *self, qpdf_oh space)
{
    self->state->is_tint =
        pdf_is_name(self->reader, pdf_item(self->reader, space, 0), "/Separation");
    self->state->is_pattern = false;
    memset(self->state->ink, 0, sizeof(self->state->ink));
}

static void set_parameters(const Interpreter *self, qpdf_oh parameters)
{
    const PdfReader *reader = self->reader;
    GraphicsState *state = self->state;
    const qpdf_oh mask = pdf_key(reader, parameters, "/SMask");
    const char *mode = pdf_name(reader, pdf_item(reader, pdf_key(reader, parameters, "/BM"), 0));
    if (*mode)
        state->is_blended = strcmp(mode, "/Normal") != 0 && strcmp(mode, "/Compatible") != 0;
    if (!pdf_is(reader, mask, ot_null))
        state->is_masked = !pdf_is_name(reader, mask, "/None");
    state->alpha = pdf_number(reader, pdf_key(reader, parameters, "/ca"), state->alpha);
}

static imgpipe_status show_text(Interpreter *self)
{
    self->drawing->has_text = true;
    if (self->state->hides_text || self->state->alpha <= 0)
        return IMGPIPE_OK;
    self->has_visible_text = self->drawing->has_marks_beneath = true;
    return self->drawing->has_image ? no_scan("it has visible text") : IMGPIPE_OK;
}

static imgpipe_status paint(Interpreter *self, const Operation *operation)
{
    const GraphicsState *state = self->state;
    const bool is_fill = is_among(operation, " f F f* ");
    const bool has_path = self->path.sides[0] <= self->path.sides[2];
    const bool shows = (has_path || !strcmp(operation->word, "sh")) && *operation->word != 'n' &&
                       !(is_fill && state->alpha <= 0);
    const bool is_paper = is_fill && !state->is_pattern && !memcmp(state->ink, "\xff\xff\xff", 3);
    if (self->clips)
        intersect(&self->state->clip, self->path);
    self->clips = false;
    self->path = NOWHERE;
    self->drawing->has_marks_beneath |= shows && !is_paper;
    return shows && self->drawing->has_image ? no_scan("it has drawings") : IMGPIPE_OK;
}

static imgpipe_status draw_image(Interpreter *self, qpdf_oh image)
{
    const GraphicsState *state = self->state;
    PdfDrawing *drawing = self->drawing;
    if (drawing->has_image)
        return no_scan("it has more than one image");
    if (state->alpha < 1 || state->is_blended || state->is_masked)
        return pdf_unsupported("its image is transparent or blended, which is not supported");
    if (state->is_pattern && pdf_flag(self->reader, image, "/ImageMask"))
        return no_scan("it has a pattern");
    drawing->has_image = true;
    drawing->image = image;
    drawing->matrix = state->matrix;
    drawing->clip = state->clip;
    memcpy(drawing->ink, state->ink, sizeof(drawing->ink));
    return IMGPIPE_OK;
}

static imgpipe_status run_streams(Interpreter *self, qpdf_oh streams, qpdf_oh resources);

static imgpipe_status draw_object(Interpreter *self, qpdf_oh object, qpdf_oh resources)
{
    const PdfReader *reader = self->reader;
    if (!pdf_is(reader, object, ot_stream))
        return pdf_damaged("an object that it draws is missing");
    if (pdf_is_name(reader, pdf_key(reader, object, "/Subtype"), "/Image"))
        return draw_image(self, object);
    if (++self->form_depth > MAX_FORM_DEPTH)
        return pdf_beyond("its forms are more than %d deep", MAX_FORM_DEPTH);
    GraphicsState *outer = self->state;
    TRY(save(self));
    double matrix[6];
    if (pdf_numbers(reader, pdf_key(reader, object, "/Matrix"), 6, matrix))
        self->state->matrix = multiply(matrix, self->state->matrix);
    clip_to(self, pdf_key(reader, object, "/BBox"));
    const qpdf_oh own = pdf_key(reader, object, "/Resources");
    TRY(run_streams(self, object, pdf_is(reader, own, ot_null) ? resources : own));
    self->state = outer;
    self->form_depth--;
    return IMGPIPE_OK;
}

static imgpipe_status run_named(Interpreter *self, const Operation *operation, qpdf_oh resources)
{
    const char first = *operation->word;
    qpdf_oh object;
    TRY(look_up(self, resources,
                first == 'D'   ? "/XObject"
                : first == 'g' ? "/ExtGState"
                               : "/ColorSpace",
                operation, &object));
    if (first == 'D')
        return draw_object(self, object, resources);
    if (first == 'g')
        set_parameters(self, object);
    else
        set_space(self, object);
    return IMGPIPE_OK;
}

static imgpipe_status run_operation(Interpreter *self, const Operation *operation,
                                    qpdf_oh resources, const GraphicsState *floor)
{
    GraphicsState *state = self->state;
    const char *word = operation->word;
    const double *n = operation->numbers;
    if (!strcmp(word, "q"))
        return save(self);
    if (is_among(operation, " Do gs cs "))
        return run_named(self, operation, resources);
    if (is_among(operation, " Tj TJ ' \" "))
        return operation->has_text ? show_text(self) : IMGPIPE_OK;
    if (is_among(operation, " n f F f* S s B B* b b* sh "))
        return paint(self, operation);
    if (!strcmp(word, "BI"))
        return pdf_unsupported("it has an inline image, which is not supported");
    if (!strcmp(word, "Q"))
        self->state -= state > floor;
    else if (!strcmp(word, "cm"))
        state->matrix = multiply(n, state->matrix);
    else if (!strcmp(word, "Tr"))
        state->hides_text = *n == 3;
    else if (!strcmp(word, "re"))
        include_box(&self->path, state->matrix, (double[]){n[0], n[1], n[0] + n[2], n[1] + n[3]});
    else if (is_among(operation, " W W* "))
        self->clips = true;
    else if (is_among(operation, " g rg k sc scn "))
        set_ink(state, operation);
    else if (is_among(operation, " m l c v y "))
        for (int i = 0; i + 1 < operation->count; i += 2)
            include_point(&self->path, state->matrix, n[i], n[i + 1]);
    return IMGPIPE_OK;
}

static imgpipe_status run_text(Interpreter *self, qpdf_oh streams, qpdf_oh resources, Buffer *text)
{
    PdfReader *reader = self->reader;
    for (int i = 0; i < pdf_count(reader, streams); i++) {
        const size_t start = text->size;
        TRY(pdf_read_stream(reader, pdf_item(reader, streams, i), start + self->content_left,
                            text));
        TRY(spend(self, text->size - start + LOOKUP_COST));
        TRY(buffer_append(text, "\n", 1));
    }
    const GraphicsState *floor = self->state;
    Operation operation;
    for (const uint8_t *at = text->data;
         at && operation_next(&at, text->data + text->size, &operation);)
        TRY(run_operation(self, &operation, resources, floor));
    return IMGPIPE_OK;
}

static imgpipe_status run_streams(Interpreter *self, qpdf_oh streams, qpdf_oh resources)
{
    Buffer text = {0};
    const imgpipe_status status = run_text(self, streams, resources, &text);
    buffer_free(&text);
    return status;
}

imgpipe_status pdf_interpret(PdfReader *reader, qpdf_oh page, PdfDrawing *drawing)
{
    const double unit = pdf_number(reader, pdf_key(reader, page, "/UserUnit"), 1);
    const PdfMatrix turned[] = {{unit, 0, 0, -unit, 0, 0},
                                {0, unit, unit, 0, 0, 0},
                                {-unit, 0, 0, unit, 0, 0},
                                {0, -unit, -unit, 0, 0, 0}};
    const int degrees = (int)pdf_number(reader, pdf_inherited(reader, page, "/Rotate"), 0);
    Interpreter self = {reader, drawing, .path = NOWHERE, .content_left = PDF_MAX_CONTENT};
    self.state = self.states;
    *self.state = (GraphicsState){turned[degrees % 90 ? 0 : degrees / 90 & 3],
                                  {{-INFINITY, -INFINITY, INFINITY, INFINITY}},
                                  .alpha = 1};
    if (!clip_to(&self, pdf_inherited(reader, page, "/MediaBox")) || unit <= 0)
        return pdf_damaged("a page has no size");
    clip_to(&self, pdf_inherited(reader, page, "/CropBox"));
    *drawing = (PdfDrawing){.paper = self.state->clip};
    TRY(run_streams(&self, pdf_key(reader, page, "/Contents"),
                    pdf_inherited(reader, page, "/Resources")));
    if (drawing->has_image)
        return IMGPIPE_OK;
    return self.has_visible_text ? no_scan("it has text and no image") : no_scan("it has no image");
}

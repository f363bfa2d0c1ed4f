#include "src/ops/names.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "src/base/error.h"

/* Not tolower(), whose answer depends on the locale. */
static int ascii_lower(int c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Levenshtein's distance, a row at a time. `name` is in lower case. */
static int edit_distance(Span typed, const char *name)
{
    const int length = (int)strnlen(name, NAME_MAX_LENGTH);
    int row[NAME_MAX_LENGTH + 1] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < typed.length; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int replaced = diagonal + (ascii_lower(typed.start[i]) != name[j - 1]);
            diagonal = row[j];
            row[j] = imin(replaced, imin(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

static bool is_other_spelling(Span text, const char *word)
{
    static const char *const twins[][2] = {{"color", "colour"},    {"center", "centre"},
                                           {"grayscale", "gray"},  {"greyscale", "gray"},
                                           {"bilinear", "linear"}, {"horizontal", "h"},
                                           {"vertical", "v"},      {"transparent", "clear"},
                                           {"rectangle", "rect"},  {"red", "r"},
                                           {"green", "g"},         {"blue", "b"},
                                           {"alpha", "a"},         {"color-sigma", "colour-sigma"}};
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (!strcmp(word, twins[i][1]) && !edit_distance(text, twins[i][0]))
            return true;
    return false;
}

bool is_word(Span text, const char *word)
{
    return word && (!edit_distance(text, word) || is_other_spelling(text, word));
}

void name_offer(NameSearch *search, const char *name, int index)
{
    int distance = edit_distance(search->typed, name);
    /* A plugin may have a name in either spelling, so the very name comes first. */
    distance = !distance ? -1 : is_other_spelling(search->typed, name) ? 0 : distance;
    if (!search->best || distance < search->distance)
        *search = (NameSearch){search->typed, name, index, distance};
}

bool name_is_close(const NameSearch *search)
{
    return search->distance <= (search->typed.length > 3 ? 2 : 1) &&
           2 * search->distance <= (int)strlen(search->best);
}

imgpipe_status op_type_find(const Plugins *plugins, Span name, const OpType **type)
{
    NameSearch search = {.typed = name};
    for (int i = 0; (*type = known_op_at(plugins, (size_t)i)); i++) {
        /* A plugin's op comes before a built-in one that was added after it. */
        if ((*type)->plugin && !edit_distance(name, (*type)->name))
            return IMGPIPE_OK;
        name_offer(&search, (*type)->name, i);
        if ((*type)->alias)
            name_offer(&search, (*type)->alias, i);
        if (!plugins && search.distance < 0)
            break;
    }
    *type = known_op_at(plugins, (size_t)search.best_index);
    if (name_is_found(&search))
        return IMGPIPE_OK;
    error_set("there is no op \"%.*s\"", imin(name.length, NAME_MAX_LENGTH), name.start);
    if (habit_advice(name))
        return fail(IMGPIPE_ERROR_CHAIN, "%s; %s", imgpipe_error(), habit_advice(name));
    return name_is_close(&search)
               ? fail(IMGPIPE_ERROR_CHAIN, "%s; the nearest is \"%s\"", imgpipe_error(),
                      (*type)->name)
               : fail(IMGPIPE_ERROR_CHAIN, "%s; `imgpipe ops` lists them", imgpipe_error());
}

const char *habit_advice(Span op)
{
    static const char *const habits[][2] = {
        {"@(resize|scale)[: ]*>", "to shrink only, use fit:640x480"},
        {"@(resize|scale)[: ]*!", "resize:640x480 gives just that size, and fit keeps the aspect"},
        {"@(resize|scale)[: ]*^", "to fill a box, use cover:640x480"},
        {"crop[: ]*x*+*", "its corner follows colons, as in crop:100x80:10:20"},
        {"@(blur|gaussian?(-blur))[: ]*x*", "for a sigma of 3, use blur:0:3"},
        {"@(sharpen|unsharp)[: ]*x*", "`imgpipe ops sharpen` tells its arguments"},
        {"thresh?(old)[: ]*%", "levels go from 0 to 255, so 50% is thresh:127"},
        {"thumbnail", "use fit:200x200"},
        {"@(contain|square)", "use fit:200x200,pad:200x200:white"},
        {"sample", "use resize:50%:nearest"},
        {"@(extent|border)", "use pad:640x480:white"},
        {"shave", "use crop:640x480"},
        {"flop", "use flip:h"},
        {"transpose", "use rotate:90,flip:h"},
        {"@(colorspace|type)", "use gray or rgb, or to:hsv, to:lab or to:ycrcb"},
        {"@(monochrome|auto-threshold)", "use otsu"},
        {"lat", "use adaptive or sauvola"},
        {"@(auto-level|contrast-stretch)", "use normalize"},
        {"@(level|brightness-contrast)", "use bc:1.25:10, gamma or matrix"},
        {"@(modulate|saturation|hue)", "use adjust:saturation=1.2:hue=0.05"},
        {"@(composite|watermark)", "use overlay:@logo.png"},
        {"gaussian-blur", "use blur"},
        {"@(despeckle|enhance|statistic)", "use median:3, or close on a black and white page"},
        {"morphology", "use erode, dilate, open or close"},
        {"convolve", "use conv"},
        {"color-matrix", "use matrix"},
        {"edge", "use sobel or canny"},
        {"@(alpha|background)", "use flatten:white, or channel:a"},
        {"separate", "use channel:r"},
        {"auto-orient", "every image is turned upright as it is read"},
        {"strip", "Exif is dropped unless --keep-exif is given"},
        {"quality", "use the option --quality"},
        /* OpenCV's names, and torchvision's. */
        {"cvtColor", "use gray or rgb, or to:hsv, to:lab or to:ycrcb"},
        {"GaussianBlur", "use blur:5"},
        {"medianBlur", "use median:5"},
        {"boxFilter", "use box:5"},
        {"bilateralFilter", "use bilateral:9:75:75"},
        {"@(filter2D|Laplacian)", "use conv"},
        {"adaptiveThreshold", "use adaptive:11:2"},
        {"morphologyEx", "use open, close, gradient, tophat or blackhat"},
        {"equalizeHist", "use equalize"},
        {"createCLAHE", "use clahe:2:8"},
        {"convert@(To|ScaleAbs)", "use bc:1.25:10"},
        {"addWeighted", "use blend"},
        {"bitwise_not", "use invert"},
        {"copyMakeBorder", "use pad:640x480:white"},
        {"warpAffine", "use affine"},
        {"warpPerspective", "use perspective"},
        {"resize:*INTER_*", "INTER_LINEAR is written linear, as in resize:640x480:linear"},
        {"RandomResizedCrop", "use randcrop:224x224"},
        {"RandomHorizontalFlip", "use flip:h:p=0.5"},
        {"RandomVerticalFlip", "use flip:v:p=0.5"},
        {"ColorJitter", "use jitter:0.4:0.4:0.4:0.1"},
        {"ToTensor", "a loader makes tensors itself, and takes mean and std"},
    };
    char text[2 * NAME_MAX_LENGTH];
    (void)snprintf(text, sizeof(text), "%.*s", op.length, op.start);
    const char *name = text + strspn(text, "-");
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (!fnmatch(habits[i][0], name, FNM_EXTMATCH | FNM_CASEFOLD))
            return habits[i][1];
    if (name != text || strchr(name, ' '))
        return "an op has no dash, and its arguments follow colons, as in gray,resize:50%";
    return NULL;
}

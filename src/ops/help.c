#include "src/ops/help.h"

#include <ctype.h>
#include <string.h>

#include "src/base/error.h"

enum { USAGE_COLUMNS = 35 };

imgpipe_status help_usage(Buffer *text, const OpType *type)
{
    TRY(buffer_printf(text, "%s", type->name));
    for (int i = 0; i < op_param_count(type); i++) {
        const Param *param = &type->params[i];
        TRY(buffer_printf(text, ":%s", param->name));
        if (param->fallback)
            TRY(buffer_printf(text, "=%s", param->fallback));
    }
    return IMGPIPE_OK;
}

/* A default such as "centre", which the parameter's kind does not cover. */
static bool has_own_word(const Param *param)
{
    const char *word = param->fallback;
    return word && isalpha((unsigned char)*word) && strcmp(word, "black") != 0 &&
           strcmp(word, "white") != 0;
}

imgpipe_status help_accepted(Buffer *text, const Param *param)
{
    static const char *const texts[][2] = {
        [PARAM_NUMBER] = {"a number", ""},
        [PARAM_WHOLE] = {"a whole number", ""},
        [PARAM_ODD] = {"an odd number", ""},
        [PARAM_COLOUR] = {"a number", ", or three as r/g/b, or #rrggbb, black or white"},
        [PARAM_BOX] = {"WxH, with sides", ""},
        [PARAM_BOUNDS] = {"WxH, Wx or xH, with sides", ""},
        [PARAM_SCALE] = {"WxH, Wx or xH, with sides", ", or a share from 0.001% to 100000%"},
        [PARAM_RANGE] = {"LEAST/MOST, each", ""},
        [PARAM_LIST] = {"numbers", ", with / between them"}};
    if (param->kind == PARAM_IMAGE)
        return buffer_printf(text, "(CHAIN), for its result on this image, or @FILE");
    if (param->kind != PARAM_CHOICE) {
        const bool skips_zero = param->kind == PARAM_ODD && param->min == 0;
        TRY(buffer_printf(text, "%s%s from %.10g to %.10g%s", skips_zero ? "0, or " : "",
                          texts[param->kind][0], param->min + skips_zero, param->max,
                          texts[param->kind][1]));
        return has_own_word(param) ? buffer_printf(text, ", or %s", param->fallback) : IMGPIPE_OK;
    }
    for (const Choice *choice = param->choices; choice->name; choice++) {
        const char *before = choice == param->choices ? "" : choice[1].name ? ", " : " or ";
        TRY(buffer_printf(text, "%s%s", before, choice->name));
    }
    return IMGPIPE_OK;
}

imgpipe_status help_list_ops(Buffer *text, const Plugins *plugins)
{
    const OpType *type;
    for (size_t i = 0; (type = known_op_at(plugins, i)); i++) {
        const size_t start = text->size;
        TRY(help_usage(text, type));
        const int gap = imax(USAGE_COLUMNS - (int)(text->size - start), 1);
        TRY(buffer_printf(text, "%*s%s\n", gap, "", type->summary));
    }
    return IMGPIPE_OK;
}

imgpipe_status help_traits(Buffer *text, unsigned traits, const char *indent)
{
    static const struct {
        OpTraits trait;
        const char *note;
    } notes[] = {
        {OP_MAKES_MASK, "Makes an 8-bit mask; alpha is first flattened onto white."},
        {OP_NEEDS_GRAY, "Colour is first turned gray."},
        {OP_NEEDS_COLOUR, "Gray first becomes three equal channels."},
        {OP_NEEDS_8BIT, "Works in 8 bits; 16-bit levels first become round(x/257)."},
    };
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (traits & notes[i].trait)
            TRY(buffer_printf(text, "%s%s\n", indent, notes[i].note));
    return IMGPIPE_OK;
}

imgpipe_status help_describe_op(Buffer *text, const OpType *type)
{
    TRY(help_usage(text, type));
    TRY(buffer_printf(text, "\n  %s.\n", type->summary));
    TRY(help_traits(text, type->traits, "  "));
    for (int i = 0; i < op_param_count(type); i++) {
        TRY(buffer_printf(text, "  %-8s %s (", type->params[i].name, type->params[i].help));
        TRY(help_accepted(text, &type->params[i]));
        TRY(buffer_printf(text, ")\n"));
    }
    if (type->alias)
        TRY(buffer_printf(text, "  Alias:   %s\n", type->alias));
    if (type->opencv)
        TRY(buffer_printf(text, "  OpenCV:  %s\n", type->opencv));
    if (type->formula)
        TRY(buffer_printf(text, "  Formula: %s\n", type->formula));
    if (type->plugin)
        return buffer_printf(text, "  From a plugin; %s.\n",
                             type->plugin->table  ? "a table, on any device"
                             : type->plugin->cuda ? "on the CPU or a GPU"
                                                  : "on the CPU only");
    return buffer_printf(text, "  Example: --ops %s\n", type->example);
}

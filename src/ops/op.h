/* An op describes itself once. Parsing, help, planning and the random tests all read that. */
#ifndef OPS_OP_H
#define OPS_OP_H

#include "kernels/work.h"
#include "src/core/view.h"

enum { OP_MAX_PARAMS = 8, ARG_MAX_ITEMS = 3, ARG_MAX_LIST = MAX_CONV_SIDE * MAX_CONV_SIDE };

/* What happens around an op, in this order, on every executor. */
typedef enum OpTraits {
    OP_MAKES_MASK = 1 << 0, /* alpha is flattened onto white first; the result is 8-bit 0 or 255 */
    OP_NEEDS_GRAY = 1 << 1, /* colour is turned gray first */
    OP_NEEDS_8BIT = 1 << 2, /* 16 bits are narrowed first */
    OP_NEEDS_COLOUR = 1 << 3, /* gray becomes three equal channels first */
    OP_NEEDS_16BIT = 1 << 4,  /* 8 bits are widened first */
    OP_MAKES_GRAY = 1 << 5,   /* the op itself leaves one colour channel */
    OP_MAKES_OPAQUE = 1 << 6, /* the op itself leaves no alpha */
    OP_KEEPS_MASK = 1 << 7,   /* a one-channel mask is still one afterwards */
    OP_KEEPS_LEVELS = 1 << 8, /* so is a mask of any channels */
    OP_SWAPS_AXES = 1 << 9,
} OpTraits;

typedef enum ParamKind {
    PARAM_NUMBER,
    PARAM_WHOLE,
    PARAM_ODD,    /* or 0, if that is in range */
    PARAM_COLOUR, /* one number for all channels, r/g/b, #rrggbb, black or white */
    PARAM_CHOICE,
    PARAM_BOX,    /* WxH */
    PARAM_BOUNDS, /* the same, or Wx or xH */
    PARAM_SCALE,  /* any of those, or N% */
    PARAM_LIST,   /* numbers with a / between them */
} ParamKind;

/* The items of a box or a scale. Those that were not given are 0. */
enum { ITEM_WIDTH, ITEM_HEIGHT, ITEM_PERCENT };
#define MIN_PERCENT 0.001
#define MAX_PERCENT 100000.0

/* The item for a default that is a word, such as "centre", and no value. */
enum { ARG_UNSET = -1 };

typedef struct Choice {
    const char *name;
    unsigned traits; /* added to the op's own */
} Choice;

typedef struct Param {
    const char *name;
    ParamKind kind;
    const char *fallback; /* the default, as a user would write it; NULL if there is none */
    const char *help;
    double min, max;
    const Choice *choices; /* ends with an empty one */
} Param;

static inline bool param_is_size(const Param *param)
{
    return param->kind >= PARAM_BOX && param->kind <= PARAM_SCALE;
}

typedef struct Arg {
    bool given;
    double items[ARG_MAX_ITEMS]; /* a number, a colour's r, g and b, or the index of a choice */
    double *list;
    int count;
} Arg;

typedef struct OpType OpType;
typedef struct Planner Planner;

typedef struct Op {
    const OpType *type;
    unsigned traits;
    Arg args[OP_MAX_PARAMS];
    PluginCall *call; /* NULL for a built-in op */
    bool gray_to_bgr; /* in a chain that begins with gray, colour is made in this order */
} Op;

#define FUSED_FORMULA                                                                              \
    "a fused multiply-add in float, as OpenCV's AVX2 code has. Its plain code varies"

typedef struct Affine {
    float gain, offset;
} Affine;

struct OpType {
    const char *name, *alias;
    const char *summary, *example;
    const char *opencv;  /* the function whose pixels it gives, or NULL */
    const char *formula; /* where OpenCV has no one answer, ours; or NULL */
    unsigned traits;
    Param params[OP_MAX_PARAMS];

    /* Optional: what is wrong with arguments that are each in range, or NULL. */
    const char *(*check)(const Op *op);

    /* Optional: the traits that depend on its numbers. */
    unsigned (*more_traits)(const Op *op);

    /* Optional: changes the input's size to the result's, or fails if the op does not fit it. */
    imgpipe_status (*size)(const Op *op, imgpipe_shape *shape);

    /* A point op gives one of these two, and no more. `max` is 255 or 65535. */
    int (*level)(const Op *op, int x, int max);
    Affine (*affine)(const Op *op, int max);

    /* An op that is one kind of work gives this. What its traits ask for is done before. */
    Work (*work)(const Op *op, imgpipe_format format);

    /* Any other gives both of these, unless its traits are all that it does. */
    imgpipe_status (*reference)(const Op *op, const imgpipe_view *in, const imgpipe_view *out);
    imgpipe_status (*lower)(const Op *op, Planner *planner);

    /* Only a plugin's op has these, and it has no example. */
    const struct imgpipe_op *plugin;
    uint64_t fingerprint;
};

/* Every built-in op, in the order of the help; NULL past the last. */
const OpType *op_type_at(size_t index);
size_t op_type_count(void);

/* The families behind op_type_at. Each ends with an empty entry. */
extern const OpType colour_ops[], point_ops[], histogram_ops[], filter_ops[], morphology_ops[],
    geometry_ops[], layout_ops[];

int op_param_count(const OpType *type);

/* For a parameter that is one number, and in the C locale. */
bool param_accepts_number(const Param *param, const char *text);

/* Gray that becomes colour takes the order of `origin`, the chain's input, if that has one. */
imgpipe_format op_widened_format(const Op *op, imgpipe_format input, imgpipe_format origin);
imgpipe_format op_output_format(const Op *op, imgpipe_format input, imgpipe_format origin);

/* Changes the op's input shape to its result's. */
imgpipe_status op_output_shape(const Op *op, imgpipe_shape *shape, imgpipe_format origin);

static inline bool op_is_point(const Op *op)
{
    return op->type->level || op->type->affine;
}

/* What a point op makes of level x. */
int op_level(const Op *op, int x, int max);

static inline double op_number(const Op *op, int param)
{
    return op->args[param].items[0];
}

static inline int op_whole(const Op *op, int param)
{
    return (int)op_number(op, param);
}

/* Arguments give levels from 0 to 255 at either depth. */
static inline double level_at_depth(double level, int max)
{
    return max == 255 ? level : level * 257;
}

#endif

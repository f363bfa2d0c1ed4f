/* An op describes itself once. Parsing, help, planning and the random tests all read that. */
#ifndef OPS_OP_H
#define OPS_OP_H

#include "src/core/view.h"

enum { OP_MAX_PARAMS = 3, ARG_MAX_ITEMS = 3 };

/* What happens around an op, in this order, on every executor. */
typedef enum OpTraits {
    OP_MAKES_MASK = 1 << 0, /* alpha is flattened onto white first; the result is 8-bit 0 or 255 */
    OP_NEEDS_GRAY = 1 << 1, /* colour is turned gray first */
    OP_NEEDS_8BIT = 1 << 2, /* 16 bits are narrowed first */
    OP_MAKES_GRAY = 1 << 3, /* the op itself leaves one colour channel */
    OP_KEEPS_MASK = 1 << 4, /* a one-channel mask is still one afterwards */
} OpTraits;

typedef enum ParamKind {
    PARAM_NUMBER,
    PARAM_COLOUR, /* one number for all channels, or r/g/b */
    PARAM_CHOICE,
} ParamKind;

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

typedef struct Arg {
    bool given;
    double items[ARG_MAX_ITEMS]; /* a number, a colour's r, g and b, or the index of a choice */
} Arg;

typedef struct OpType OpType;
typedef struct Planner Planner;

typedef struct Op {
    const OpType *type;
    unsigned traits;
    Arg args[OP_MAX_PARAMS];
} Op;

typedef struct Affine {
    float gain, offset;
} Affine;

struct OpType {
    const char *name, *alias;
    const char *summary, *opencv, *example;
    unsigned traits;
    Param params[OP_MAX_PARAMS];

    /* Optional: what is wrong with arguments that are each in range, or NULL. */
    const char *(*check)(const Op *op);

    /* A point op gives one of these two, and no more. `max` is 255 or 65535. */
    int (*level)(const Op *op, int x, int max);
    Affine (*affine)(const Op *op, int max);

    /* Any other op gives both of these. What its traits ask for has been done to the input. */
    imgpipe_status (*reference)(const Op *op, const imgpipe_view *in, const imgpipe_view *out);
    imgpipe_status (*lower)(const Op *op, Planner *planner);
};

/* Every op, in the order of the help; NULL past the last. */
const OpType *op_type_at(size_t index);

/* The families behind op_type_at. Each ends with an empty entry. */
extern const OpType colour_ops[], point_ops[], histogram_ops[];

int op_param_count(const OpType *type);

imgpipe_format op_output_format(const Op *op, imgpipe_format input);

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

/* Arguments give levels from 0 to 255 at either depth. */
static inline double level_at_depth(double level, int max)
{
    return max == 255 ? level : level * 257;
}

#endif

/* An op describes itself once. Parsing, help, planning and the random tests all read that. */
#ifndef OPS_OP_H
#define OPS_OP_H

#include "src/base/buffer.h"
#include "src/base/view.h"
#include "src/ops/span.h"
#include "src/plan/planner.h"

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
    OP_WEIGHTS_BY_ALPHA = 1 << 10, /* colour is multiplied by alpha first, and divided afterwards */
    OP_DRAWS = 1 << 11,            /* its result depends on the seed */
    OP_VARIES_SIZE = 1 << 12,      /* its result's size depends on a draw or on the pixels */
    OP_FIXES_SIZE = 1 << 13,       /* its result's size is the same for every input */
    OP_TAKES_PICTURE = 1 << 14,    /* its operand has any size, and keeps its own alpha or none */
    OP_APPLIES_PROFILE = 1 << 29,  /* its Numbers are the tables of its input's profile */
    OP_ON_LABELS = 1 << 30,        /* samples are class ids, and it must not mix them: labels.h */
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
    PARAM_RANGE,  /* LEAST/MOST */
    PARAM_LIST,   /* numbers with a / between them */
    PARAM_IMAGE,  /* (CHAIN) or @FILE; an op has at most one */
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
typedef struct PluginOp PluginOp;

/* Neutral ones are gray in sRGB, and so look alike in any other space. */
typedef enum OperandColours { OPERAND_NEUTRAL, OPERAND_SRGB, OPERAND_OTHER_SPACE } OperandColours;

/* An operand's file, which is read once. */
typedef struct OperandFile {
    imgpipe_image *image;
    uint64_t fingerprint;
    OperandColours colours;
    char path[];
} OperandFile;

enum { NO_NODE = -1 };

/* A pipeline's input is node 0, and the result of its op i is node i + 1. */
typedef struct Op {
    const OpType *type;
    unsigned traits;
    Arg args[OP_MAX_PARAMS];
    int from, other;  /* the nodes that it reads */
    bool gray_to_bgr; /* in a chain that begins with gray, colour is made in this order */
    bool is_idle;     /* it has resolved to nothing */
    int earlier;      /* ops of the same name, so that each has draws of its own */
    /* For one of the ops that `written` expands to. */
    const struct Op *written;
    int part;
    PluginOp *plugin;  /* NULL for a built-in op */
    OperandFile *file; /* an op with a file only stands for that, and has no type */
} Op;

static inline const Op *op_as_written(const Op *op)
{
    return op->written ? op->written : op;
}

/* What an op may resolve by. */
typedef struct Facts {
    imgpipe_shape shape; /* of its input */
    Findings findings;
    uint64_t random; /* begins alike for all the parts of an expansion */
} Facts;

/* From 0 up to 1. */
double facts_draw(Facts *facts);

#define FUSED_FORMULA                                                                              \
    "a fused multiply-add in float, as OpenCV's AVX2 code has. Its plain code varies"

struct OpType {
    const char *name, *alias;
    const char *summary, *example;
    const char *opencv;  /* the function whose pixels it gives, or NULL */
    const char *formula; /* where OpenCV has no one answer, ours; or NULL */
    unsigned traits;
    int late_params; /* so many of the last came after the op's first release */
    Param params[OP_MAX_PARAMS];

    /* Optional: what is wrong with arguments that are each in range, or NULL. */
    const char *(*check)(const Op *op);

    /* Optional: the traits that depend on its numbers. */
    unsigned (*more_traits)(const Op *op);

    /* An op that is other ops gives their chain, and of what follows only the next two. */
    imgpipe_status (*expand)(const Op *op, Buffer *chain);

    /* Optional: a kernel on its input whose findings it resolves by. */
    Kernel (*measure)(const Op *op, imgpipe_format format);

    /*
     * Optional: gives `plain`, which is a copy of the op or of one of its parts, an image's own
     * arguments. That must change no format, and no more of the kernel than its Numbers.
     */
    void (*resolve)(const Op *op, Facts *facts, Op *plain);

    /* Optional: changes the input's size to the result's, even if it fails as the op does not fit.
     */
    imgpipe_status (*size)(const Op *op, imgpipe_shape *shape);

    /* A point op gives one of these two, and no more. `max` is 255 or 65535. */
    int (*level)(const Op *op, int x, int max);
    Affine (*affine)(const Op *op, int max);

    /* An op that is one kernel gives this. What its traits ask for is done before. */
    Kernel (*kernel)(const Op *op, imgpipe_format format);
    Numbers (*numbers)(const Op *op); /* if that has any */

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
extern const OpType colour_ops[], space_ops[], adjust_ops[], point_ops[], histogram_ops[],
    filter_ops[], bilateral_ops[], morphology_ops[], scan_ops[], size_ops[], geometry_ops[],
    warp_ops[], layout_ops[], arithmetic_ops[];

int op_param_count(const OpType *type);

/* These two want the C locale. A choice adds its traits to the op, and a list must have its room.
 */
bool arg_parse(Span text, const Param *param, Op *op, Arg *arg);
bool param_accepts_number(const Param *param, const char *text); /* if it is one number */

/* Gray that becomes colour takes the order of `origin`, the chain's input, if that has one. */
imgpipe_format op_widened_format(const Op *op, imgpipe_format input, imgpipe_format origin);
imgpipe_format op_output_format(const Op *op, imgpipe_format input, imgpipe_format origin);

/* The op with the traits that make its input as colourful and as deep as its operand. */
Op op_beside(const Op *op, imgpipe_format operand);

/* What the operand is converted to, where the op's input has become `format`. */
imgpipe_format op_operand_format(const Op *op, imgpipe_format format, imgpipe_format operand);

/* Whether every sample of its result is sure to be 0 or 255. `from_mask` says so of its inputs. */
bool op_leaves_mask(const Op *op, imgpipe_format format, bool from_mask);

/* For `lower` functions: adds a function of one level. */
imgpipe_status op_lower_levels(const Op *op, Planner *planner, int (*level)(const Op *, int, int),
                               imgpipe_format out);

static inline bool op_measures(const Op *op)
{
    return op->type && op_as_written(op)->type->measure && !op->part;
}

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

/* For `resolve` functions. */
static inline void op_set(Op *op, int param, double first, double second)
{
    op->args[param] = (Arg){.given = true, .items = {first, second}};
}

/* Arguments give levels from 0 to 255 at either depth. */
static inline double level_at_depth(double level, int max)
{
    return max == 255 ? level : level * 257;
}

#endif

/* docs/ops.md and its pictures follow from the descriptors. `make op-reference` renews them. */
#include <string.h>

#include "src/base/file.h"
#include "src/ops/help.h"
#include "tests/harness/golden.h"

#define PAGE "docs/ops.md"
#define MARK "<!-- make op-reference writes the rest of this page -->\n"

#define SPECKS "crop:80x50:18:60,adaptive:41:5,resize:200%:nearest"

/* A picture that shows what some ops do. The last is for all the others. */
typedef struct Subject {
    const char *name, *input, *chain, *ops;
} Subject;

static const Subject SUBJECTS[] = {
    {"chart", "chart.png", "resize:50%", " gray inrange channel to from "},
    {"badge", "badge.png", "resize:50%", " flatten trim "},
    {"cells", "scans/cells16.png", "resize:50%", " triangle normalize "},
    {"page", "scans/page.png", "resize:50%",
     " divide adaptive sauvola blur box sharpen conv sobel rgb depth "},
    {"black-specks", "scans/page.png", SPECKS,
     " despeckle median erode dilate close gradient blackhat "},
    {"white-specks", "scans/page.png", SPECKS ",invert", " open tophat "},
    {"scan", "scans/skewed.jpg", "resize:50%", " deskew binarize "},
    {"mask", "scans/skewed.jpg", "resize:50%,binarize", " unborder "},
    {"landscape", "landscape.jpg", "resize:50%", NULL},
};

static const Subject *subject_for(const OpType *type)
{
    const Subject *subject = SUBJECTS;
    while (subject->ops && !strstr(subject->ops, test_printf(" %s ", type->name)))
        subject++;
    return subject;
}

static char *before_path(const Subject *subject)
{
    return test_printf("images/ops/before/%s.png", subject->name);
}

static char *after_path(const OpType *type)
{
    return test_printf("images/ops/%s.png", type->name);
}

TEST(pictures_are_current, .backends = ALL_BACKENDS)
{
    Executor *executor = backend_open(backend, 2);
    for (const Subject *subject = SUBJECTS; subject < SUBJECTS + COUNT_OF(SUBJECTS); subject++)
        assert_golden(executor, backend, test_printf("images/input/%s", subject->input),
                      subject->chain, before_path(subject));
    const OpType *type = NULL;
    for (size_t i = 0; (type = op_type_at(i)); i++)
        assert_golden(executor, backend, before_path(subject_for(type)), type->example,
                      after_path(type));
}

#define PRINT(...) ASSERT_OK(buffer_printf(page, __VA_ARGS__))

static bool follows_torchvision(const OpType *type)
{
    return type->formula && strstr(type->formula, "torchvision");
}

static void print_index_row(Buffer *page, const OpType *type)
{
    PRINT("| [`%s`](#%s) | %s | %s |\n", type->name, type->name, type->summary,
          follows_torchvision(type) ? "torchvision's"
          : !type->formula          ? "OpenCV's"
          : type->opencv            ? "OpenCV's, or own"
                                    : "Own");
}

static void print_params(Buffer *page, const OpType *type)
{
    PRINT("\n| Argument | Meaning | Values |\n|---|---|---|\n");
    for (int i = 0; i < op_param_count(type); i++) {
        PRINT("| `%s` | %s | ", type->params[i].name, type->params[i].help);
        ASSERT_OK(help_accepted(page, &type->params[i]));
        PRINT(" |\n");
    }
}

static void print_section(Buffer *page, const OpType *type)
{
    PRINT("\n### %s\n\n`", type->name);
    ASSERT_OK(help_usage(page, type));
    PRINT("`\n\n%s.\n", type->summary);
    ASSERT_OK(help_traits(page, type->traits, ""));
    if (op_param_count(type))
        print_params(page, type);
    PRINT("\n");
    if (type->alias)
        PRINT("- Alias: `%s`\n", type->alias);
    if (type->opencv)
        PRINT("- OpenCV: %s\n", type->opencv);
    if (type->formula)
        PRINT("- %s: %s\n", follows_torchvision(type) ? "Formula" : "Own formula", type->formula);
    PRINT("- Example: `%s`\n\n![before](../%s) ![after](../%s)\n", type->example,
          before_path(subject_for(type)), after_path(type));
}

TEST(the_page_is_current)
{
    Buffer stored = {0}, wanted = {0}, *page = &wanted;
    ASSERT_OK(file_read(PAGE, SIZE_MAX, &stored));
    const char *text = test_printf("%.*s", (int)stored.size, (const char *)stored.data);
    buffer_free(&stored);
    ASSERT_CONTAINS(text, MARK);

    PRINT("%.*s" MARK "\n## Index\n\n| Op | Result | Pixels |\n|---|---|---|\n",
          (int)(strstr(text, MARK) - text), text);
    const OpType *type = NULL;
    for (size_t i = 0; (type = op_type_at(i)); i++)
        print_index_row(page, type);
    PRINT("\n## Each op\n");
    for (size_t i = 0; (type = op_type_at(i)); i++)
        print_section(page, type);

    if (golden_renews())
        ASSERT_OK(file_write(PAGE, page, (Writing){0}));
    else
        ck_assert_msg(strcmp(text, buffer_text(page)) == 0, PAGE " is stale: make op-reference");
    buffer_free(page);
}

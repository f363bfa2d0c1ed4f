/* Every line of the record must stay true. `make interface` adds the new ones, and removes none. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/base/file.h"
#include "src/ops/op.h"
#include "tests/harness/files.h"
#include "tests/harness/golden.h"

#define RECORD "tests/data/interface.txt"
#define NODE_PREFIX " IMGPIPE_"

#define PRINT(...) ASSERT_OK(buffer_printf(lines, __VA_ARGS__))

/* A text of lines that also begins with a newline, so that each has one on either side. */
static Buffer *lines_new(void)
{
    Buffer *lines = test_alloc(sizeof(*lines));
    test_defer(free_buffer, lines);
    PRINT("\n");
    return lines;
}

static const char *next_line(const char **text)
{
    const char *line = *text + strspn(*text, "\n");
    *text = strchrnul(line, '\n');
    return *line ? test_printf("%.*s", (int)(*text - line), line) : NULL;
}

static bool has_line(const char *text, const char *line)
{
    return strstr(text, test_printf("\n%s\n", line));
}

static const char *output_in_tree(const char *command)
{
    char tree[PATH_MAX];
    ck_assert_ptr_nonnull(getcwd(tree, sizeof(tree)));
    return expect_exit(0, test_printf("cd '%s' && %s", tree, command)).out;
}

static void print_op(Buffer *lines, const OpType *type)
{
    if (type->alias)
        PRINT("op %s alias %s\n", type->name, type->alias);
    int needed = 0;
    for (int i = 0; i < op_param_count(type); i++) {
        const Param *param = &type->params[i];
        needed += !param->fallback;
        PRINT("op %s parameter %d %s\n", type->name, i, param->name);
        if (param->fallback)
            PRINT("op %s default %s=%s\n", type->name, param->name, param->fallback);
        for (const Choice *choice = param->choices; choice && choice->name; choice++)
            PRINT("op %s choice %s=%s\n", type->name, param->name, choice->name);
    }
    for (int count = needed; count <= op_param_count(type); count++)
        PRINT("op %s takes %d arguments\n", type->name, count);
}

/* Nothing lists the options, so imgpipe_set is asked about each word that its sources quote. */
static void print_options(Buffer *lines)
{
    imgpipe_context *context = context_with("device", "auto");
    ASSERT_FAILS(imgpipe_set(context, "nonesuch", ""), IMGPIPE_ERROR_ARGUMENT, "is no option");
    const char *words = output_in_tree(
        "grep -ho '\"[a-z0-9-]*\"' src/api/set.c src/compare/leniency.c | tr -d '\"'");
    for (const char *word; (word = next_line(&words));)
        if (!imgpipe_set(context, word, "") || !strstr(imgpipe_error(), "is no option"))
            PRINT("option %s\n", word);
}

static const char *interface_today(void)
{
    Buffer *lines = lines_new();
    PRINT("%s", output_in_tree(test_printf("tests/interface/describe '%s' '%s'", build_path(""),
                                           scratch_path(""))));
    print_options(lines);
    const OpType *type = NULL;
    for (size_t i = 0; (type = op_type_at(i)); i++)
        print_op(lines, type);
    return buffer_text(lines);
}

/* A node stays open to new symbols until the version that it is named after is recorded. */
static bool is_in_released_node(const char *record, const char *symbol)
{
    const char *node = strstr(symbol, NODE_PREFIX);
    return !node || (strverscmp(node + strlen(NODE_PREFIX), IMGPIPE_VERSION) <= 0 &&
                     strstr(record, test_printf("%s\n", node)));
}

/* A line for each breach, or the empty text. */
static const char *breaches(const char *record, const char *today)
{
    Buffer *lines = lines_new();
    for (const char *rest = record, *line; (line = next_line(&rest));)
        if (!has_line(today, line))
            PRINT("gone or changed: %s\n", line);
    for (const char *rest = today, *line; (line = next_line(&rest));) {
        char name[128];
        if (sscanf(line, "function %127[^:]", name) == 1 &&
            !strstr(today, test_printf("\nsymbol %s ", name)))
            PRINT("not exported by mk/libimgpipe.map: %s\n", name);
        if (sscanf(line, "symbol %127s", name) == 1 && !has_line(record, line) &&
            is_in_released_node(record, line))
            PRINT("needs a new node in mk/libimgpipe.map: %s\n", name);
    }
    return buffer_text(lines) + 1;
}

TEST(is_kept)
{
    /* tests/python/test_package_interface.py holds the package to its lines. */
    const char *record = output_in_tree("echo && grep -v '^python ' " RECORD);
    const char *today = interface_today();
    const char *found = breaches(record, today);
    ck_assert_msg(!*found, "the interface differs from " RECORD ":\n%.2000s", found);
    if (golden_renews()) {
        put_text("today", today + 1);
        output_in_tree(
            test_printf("LC_ALL=C sort -u -o " RECORD " " RECORD " '%s'", scratch_path("today")));
    }
}

#define OLD "\nfunction f: int ()\nsymbol f IMGPIPE_0.1\n"

static const struct {
    const char *today, *breaches;
} cases[] = {
    {OLD, ""},
    {OLD "option new\n", ""},
    {OLD "function g: int ()\nsymbol g IMGPIPE_99.0\n", ""},
    {OLD "function g: int ()\nsymbol g IMGPIPE_0.1\n",
     "needs a new node in mk/libimgpipe.map: g\n"},
    {OLD "function g: int ()\n", "not exported by mk/libimgpipe.map: g\n"},
    {"\nfunction f: int ()*\nsymbol f IMGPIPE_0.1\n", "gone or changed: function f: int ()\n"},
    {"\nfunction f: int ()\nsymbol f IMGPIPE_99.0\n", "gone or changed: symbol f IMGPIPE_0.1\n"},
};

TEST(only_additions_pass, .count = COUNT_OF(cases))
{
    ck_assert_str_eq(breaches(OLD, cases[_i].today), cases[_i].breaches);
}

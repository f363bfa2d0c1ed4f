/* Chains: what is accepted, what it means, and what a mistake is told. */
#include <string.h>

#include "src/ops/pipeline.h"
#include "tests/harness.h"

static const char *const spellings[][2] = {
    {"", ""},
    {"  ", ""},
    {"thresh", "thresh:127:binary"},
    {" Threshold : 100 : INV ", "thresh:100:inv"},
    {"thresh:type=tozero-inv", "thresh:127:tozero-inv"},
    {"thresh: TYPE = trunc :level=9", "thresh:9:trunc"},
    {"thresh:level=9:trunc", "thresh:9:trunc"},
    {"bc", "bc:1:0"},
    {"bc:+1.5e0:-0", "bc:1.5:0"},
    {"bc:.5", "bc:0.5:0"},
    {"inrange:10 : 20 / 30 / 40", "inrange:10/10/10:20/30/40"},
    {"otsu:inv,\n\tinvert", "otsu:inv,invert"},
    {"GREY:1:0:0", "gray:1:0:0"},
};

TEST(has_one_spelling, .count = COUNT_OF(spellings))
{
    ck_assert_str_eq(pipeline_text(test_parse(spellings[_i][0])), spellings[_i][1]);
}

static const struct {
    const char *chain;
    int place;
    const char *words;
} mistakes[] = {
    {"gray,tresh", 6, "the nearest is \"thresh\""},
    {"gray,,thresh", 6, "name of an op is missing"},
    {"gray,", 6, "name of an op is missing"},
    {"gray thresh", 1, "no op \"gray thresh\""},
    {"bc:1,25", 6, "decimals have a point"},
    {"gray, thresh:300", 14, "from 0 to 255, not \"300\""},
    {"thresh:", 8, "not \"\""},
    {"thresh:1x", 8, "not \"1x\""},
    {"thresh:0x10", 8, "not \"0x10\""},
    {"bc:nan", 4, "not \"nan\""},
    {"bc:1e999", 4, "not \"1e999\""},
    {"thresh:1:binry", 10, "binary, inv, trunc, tozero or tozero-inv"},
    {"thresh:levl=3", 8, "the nearest is \"level\""},
    {"thresh:3:level=4", 16, "given twice"},
    {"thresh:1:inv:2", 14, "thresh:level=127:type=binary"},
    {"invert:1", 8, "takes no arguments"},
    {"invert:a=1", 8, "takes no arguments"},
    {"gamma", 1, "needs its g"},
    {"gamma:0", 7, "from 0.01 to 100"},
    {"gray:1", 1, "all three weights"},
    {"inrange:1/2:9", 9, "r/g/b"},
    {"inrange:1/2/3/4:9", 9, "r/g/b"},
    {"inrange:9:1", 1, "lo is above hi"},
};

TEST(tells_the_place_and_the_cause, .count = COUNT_OF(mistakes))
{
    imgpipe_pipeline *pipeline = test_parse("");
    ASSERT_FAILS(imgpipe_parse(NULL, mistakes[_i].chain, &pipeline), IMGPIPE_ERROR_CHAIN,
                 mistakes[_i].words);
    ASSERT_CONTAINS(imgpipe_error(), test_printf("character %d ", mistakes[_i].place));
    ck_assert_ptr_null(pipeline);
}

TEST(limits_the_length_of_a_chain)
{
    char *chain = "invert";
    for (int i = 1; i < PIPELINE_MAX_OPS; i++)
        chain = test_printf("%s,invert", chain);
    ck_assert_int_eq(test_parse(chain)->count, PIPELINE_MAX_OPS);
    imgpipe_pipeline *pipeline;
    ASSERT_FAILS(imgpipe_parse(NULL, test_printf("%s,invert", chain), &pipeline),
                 IMGPIPE_ERROR_LIMIT, "256 ops");
    ASSERT_FAILS(imgpipe_parse(NULL, test_printf("%100000s", "gray"), &pipeline),
                 IMGPIPE_ERROR_LIMIT, "too long");
}

TEST(every_op_has_help_and_an_example_that_parses)
{
    char *list;
    ASSERT_OK(imgpipe_describe(NULL, "ops", &list));
    test_defer(imgpipe_free, list);
    const OpType *type;
    for (size_t i = 0; (type = op_type_at(i)); i++) {
        char *help;
        ASSERT_OK(imgpipe_describe(NULL, type->name, &help));
        test_defer(imgpipe_free, help);
        ASSERT_CONTAINS(list, type->summary);
        ASSERT_CONTAINS(help, type->example);
        ASSERT_CONTAINS(pipeline_text(test_parse(type->example)), type->name);
    }
    ASSERT_FAILS(imgpipe_describe(NULL, "gama", &list), IMGPIPE_ERROR_CHAIN, "\"gamma\"");
}

static const struct {
    const char *chain;
    imgpipe_format input;
    bool from_mask, mask;
} masks[] = {
    {"gray,thresh", IMGPIPE_RGB8, false, true},
    {"thresh:9:trunc", IMGPIPE_GRAY8, false, false},
    {"otsu,invert,gamma:2,normalize", IMGPIPE_RGBA16, false, true},
    {"otsu,brightness:10", IMGPIPE_RGB8, false, false},
    {"thresh,gray", IMGPIPE_RGB8, false, false},
    {"thresh,gray", IMGPIPE_GRAY8, false, true},
    {"", IMGPIPE_GRAY8, true, true},
    {"contrast:0.5", IMGPIPE_GRAY8, true, false},
};

TEST(knows_which_results_are_masks, .count = COUNT_OF(masks))
{
    ck_assert_int_eq(
        pipeline_makes_mask(test_parse(masks[_i].chain), masks[_i].input, masks[_i].from_mask),
        masks[_i].mask);
}

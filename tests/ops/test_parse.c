/* Chains: what is accepted, what it means, and what a mistake is told. */
#include <string.h>

#include "src/ops/pipeline.h"
#include "tests/harness/harness.h"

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
    {"gaussian:sigma=2:size=0", "blur:0:2"},
    {"open", "open:3:rect"},
    {"conv: 1 / -2 / +3 / 4", "conv:1/-2/3/4:1:0"},
    {"resize: 640 X 480 ", "resize:640x480:auto"},
    {"scale:640x,resize:x480:AREA", "resize:640x:auto,resize:x480:area"},
    {"resize:12.50%", "resize:12.5%:auto"},
    {"grayscale,Greyscale:1:0:0", "gray:0.29899999999999999:0.58699999999999997:0.114,gray:1:0:0"},
    {"pad:4x3:color=#fF8000,flatten:#18f", "pad:4x3:255/128/0,flatten:17/136/255"},
    {"crop:4x3:center:CENTER,flip:vertical", "crop:4x3:centre:centre,flip:v"},
    {"fit:300x,fit:x20", "fit:300x,fit:x20"},
    {"resize:9x9:auto:auto,flip:h:1", "resize:9x9:auto,flip:h"}, /* as 0.1's journals have them */
    {"resize:9x9:alpha=weighted,flip:h:p=.5", "resize:9x9:auto:weighted,flip:h:0.5"},
    {"trim,absdiff:( open, absdiff:operand=() )", "trim:10,absdiff:(open:3:rect,absdiff:())"},
    {"crop:4x3:y=0", "crop:4x3:centre:0"},
    {"pad:4x3:white,pad:5x5", "pad:4x3:255/255/255,pad:5x5:clear"},
};

TEST(has_one_spelling, .count = COUNT_OF(spellings))
{
    ck_assert_str_eq(pipeline_text(test_parse(spellings[_i][0]), 0), spellings[_i][1]);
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
    {"blur:4", 6, "0, or an odd number from 1 to 255, not \"4\""},
    {"blur:0", 1, "needs a sigma"},
    {"gray,median:2", 13, "an odd number"},
    {"median:257", 8, "from 1 to 255"},
    {"adaptive:24", 10, "an odd number from 3"},
    {"sauvola:1", 9, "an odd number from 3"},
    {"box:2.5", 5, "a whole number"},
    {"erode:0", 7, "from 1 to 255"},
    {"erode:3:disc", 9, "rect, cross or ellipse"},
    {"clahe:2:0", 9, "from 1 to 64"},
    {"canny:50", 1, "needs its hi"},
    {"conv:", 6, "with / between them"},
    {"conv:1/2//3", 6, "not \"1/2//3\""},
    {"conv:1/2/3/4/", 6, "not \"1/2/3/4/\""},
    {"conv:1/x/1/1", 6, "not \"1/x/1/1\""},
    {"conv:1/2/3", 1, "fill a square"},
    {"conv:0.5", 1, "whole numbers"},
    {"conv:30000/-30000/0/0", 1, "32767 at most"},
    {"conv:1:0", 8, "divisor"},
    {"matrix:1/2/3", 1, "9 numbers, or 12"},
    {"matrix:1/2/3/4/5/6/7/8/99", 1, "-31.99 to 31.99"},
    {"resize:640", 8, "WxH, Wx or xH"},
    {"resize:x", 8, "not \"x\""},
    {"resize:0x5", 8, "sides from 1"},
    {"resize:1.5x2", 8, "not \"1.5x2\""},
    {"resize:5x5x5", 8, "not \"5x5x5\""},
    {"resize:0%", 8, "not \"0%\""},
    {"crop:640x", 6, "must be WxH,"},
    {"fit:50%", 5, "must be WxH, Wx or xH,"},
    {"pad:9x9:#12345", 9, "#rrggbb"},
    {"pad:9x9:#12345g", 9, "#rrggbb"},
    {"posterise", 1, "\"posterise\"; `imgpipe ops` lists them"},
    {"blur:radius=2", 6, "no argument \"radius\"; it is written"},
    {"gray,Thumbnail:9x9", 6, "use fit:200x200"},
    {"absdiff:blur", 9, "must be (CHAIN)"},
    {"absdiff:(blur", 9, "must be (CHAIN)"},
    {"absdiff:(blur)(blur)", 9, "must be (CHAIN)"},
    {"absdiff:(gray,blur:4)", 20, "an odd number"},
    {"absdiff:@", 9, "a file is written @FILE"},
    {"absdiff:@\"a.png", 9, "a file is written @FILE"},
    {"flip:h:p=2", 10, "from 0 to 1"},
    {"flop", 1, "use flip:h"},
    {"gray,medianBlur:5", 6, "use median:5"},
    {"resize:9x9:INTER_AREA", 12, "INTER_LINEAR is written linear"},
    {"RandomResizedCrop:224", 1, "use randcrop:224x224"},
    {"-resize 50%", 1, "an op has no dash"},
    {"resize:640x480>", 8, "use fit:640x480"},
    {"crop:9x9+1+2", 6, "as in crop:100x80:10:20"},
    {"blur:0x3", 6, "use blur:0:3"},
    {"threshold:50%", 11, "50% is thresh:127"},
    {"crop:5x5:-1", 10, "from 0"},
    {"pad:9x9:red", 9, "black or white"},
    {"pad:9x9:none", 9, "or white, or clear, not"},
    {"flatten:clear", 9, "black or white, not"},
    {"crop:5x5:middle", 10, "or centre, not"},
    {"resize:100001%", 8, "from 0.001% to 100000%"},
    {"flip:x", 6, "h or v"},
    {"affine:1/0/0/0/1", 1, "6 numbers"},
    {"affine:0.1/0.2/5/0.3/0.6/7", 1, "no inverse"},
    {"affine:1e-200/0/0/0/1e-200/0", 1, "no inverse"},
    {"perspective:1/0/0/0/1/0", 1, "9 numbers"},
    {"perspective:1/2/3/4/5/6/7/8/9", 1, "no inverse"},
    {"bilateral:33:50:50", 11, "from 0 to 31"},
    {"bilateral:0:50:50", 1, "needs a size"},
    {"rotate:361", 8, "from -360 to 360"},
    {"depth:12", 7, "8 or 16"},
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

TEST(limits_brackets_and_measures)
{
    char *nested = "", *trims = "trim";
    for (int i = 0; i < 8; i++)
        nested = test_printf("absdiff:(%s)", nested);
    for (int i = 1; i < 15; i++)
        trims = test_printf("%s,trim", trims);
    ck_assert_int_eq(test_parse(nested)->count + test_parse(trims)->count, 8 + 15);
    imgpipe_pipeline *pipeline;
    ASSERT_FAILS(imgpipe_parse(NULL, test_printf("absdiff:(%s)", nested), &pipeline),
                 IMGPIPE_ERROR_LIMIT, "8 brackets");
    ASSERT_FAILS(imgpipe_parse(NULL, test_printf("%s,trim", trims), &pipeline), IMGPIPE_ERROR_LIMIT,
                 "at most 15");
}

TEST(limits_the_length_of_a_list)
{
    char *op = "conv:1";
    for (int i = 1; i < ARG_MAX_LIST; i++)
        op = test_printf("%s/1", op);
    ck_assert_int_eq(test_parse(op)->ops[0].args[0].count, ARG_MAX_LIST);
    imgpipe_pipeline *pipeline;
    ASSERT_FAILS(imgpipe_parse(NULL, test_printf("%s/1", op), &pipeline), IMGPIPE_ERROR_CHAIN,
                 "up to 961 numbers");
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
        ASSERT_CONTAINS(pipeline_text(test_parse(type->example), 0), type->name);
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
    {"sauvola,open,median:3,gradient,crop:1x1,flip:h,rotate:90", IMGPIPE_RGB16, false, true},
    {"canny:1:2,pad:9x9:white,resize:50%:nearest", IMGPIPE_RGBA8, false, true},
    {"adaptive,pad:9x9:128", IMGPIPE_GRAY8, false, false},
    {"otsu,blur", IMGPIPE_GRAY8, false, false},
    {"otsu,rotate:1", IMGPIPE_GRAY8, false, false},
    {"otsu,resize:50%", IMGPIPE_GRAY8, false, false},
    {"otsu,depth:16", IMGPIPE_GRAY8, false, false},
};

TEST(knows_which_results_are_masks, .count = COUNT_OF(masks))
{
    ck_assert_int_eq(
        pipeline_output_traits(test_parse(masks[_i].chain), 0, masks[_i].input, masks[_i].from_mask)
            .is_mask,
        masks[_i].mask);
}

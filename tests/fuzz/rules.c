/* Any bytes as the file of --rules. A refusal names the file, and what is spelt reads back. */
#include <sys/mman.h>
#include <unistd.h>

#include "src/base/common.h"
#include "src/diff/rules.h"
#include "tests/fuzz/fuzz.h"

static void check_page(const DiffRules *rules, size_t image, int page)
{
    Leniency applied, again = {0};
    Terms terms = {0};
    rules_apply(rules, image, page, &applied);
    REQUIRE(!rules_spell(rules, image, page, &terms));
    char levels[32];
    (void)snprintf(levels, sizeof(levels), "%f", terms.tolerance);
    REQUIRE(!leniency_set(&again, "tolerance", levels));
    REQUIRE(!leniency_set(&again, "allow", buffer_text(&terms.allow)));
    for (char *rest = (char *)terms.ignore.data, *box; (box = strsep(&rest, "\n"));)
        REQUIRE(!leniency_set(&again, "ignore", box));
    REQUIRE(again.tolerance == applied.tolerance);
    REQUIRE(!memcmp(&again.allowed, &applied.allowed, sizeof(again.allowed)));
    REQUIRE(!memcmp(&again.ignored, &applied.ignored, sizeof(again.ignored)));
    terms_free(&terms);

    Warnings warnings = {0};
    rules_doubt_boxes(rules, image, page, (imgpipe_shape){30, 20, IMGPIPE_RGB8}, &warnings);
    rules_doubt_pages(rules, image, page, &warnings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ImageName names[] = {{"a.png", 0}, {"b/a.png", 1},     {"b/c/a/a/a.tif", 2},
                         {"a.tif", 2}, {"[x] #1*.png", 3}, {"é\\\xff", 4}};
    enum { IMAGES = 5 };
    const int file = memfd_create("rules", 0);
    REQUIRE(file >= 0 && write(file, data, size) == (ssize_t)size);
    char path[32];
    (void)snprintf(path, sizeof(path), "/proc/self/fd/%d", file);

    static const Leniency exact;
    DiffRules rules = {.defaults = &exact};
    if (rules_read(&rules, path) || rules_match(&rules, names, COUNT_OF(names), IMAGES))
        REQUIRE(!strncmp(imgpipe_error(), path, strlen(path)));
    else
        for (size_t image = 0; image < IMAGES; image++)
            check_page(&rules, image, 1 + (int)image % 3);
    rules_free(&rules);
    close(file);
    return 0;
}

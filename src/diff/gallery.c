#include "src/diff/gallery.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "src/base/c_locale.h"
#include "src/compare/picture.h"

/* Defines `name` as the text of a file in src/diff/gallery. */
#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n"                                                   \
            ".incbin \"src/diff/gallery/" file "\"\n"                                              \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(gallery_html, "index.html");
EMBED(gallery_style, "style.css");
EMBED(gallery_script, "script.js");

/* Near the top of index.html, and of every page that an earlier release wrote. */
static const char SIGNATURE[] = "<meta name=\"generator\" content=\"imgpipe diff\">";
enum { SIGNATURE_REACH = 1024 };

/* ---- The folder ---- */

/* At once, so that a run that is killed or refused does not leave an earlier run's verdict. */
static imgpipe_status remove_old_index(const char *path)
{
    struct stat about;
    if (lstat(path, &about))
        return IMGPIPE_OK;
    Buffer start = {0};
    const imgpipe_status status =
        S_ISREG(about.st_mode) ? file_read(path, SIGNATURE_REACH, &start) : IMGPIPE_OK;
    const bool is_ours = start.size && memmem(start.data, start.size, SIGNATURE, strlen(SIGNATURE));
    buffer_free(&start);
    TRY(status);
    if (!is_ours)
        return fail(IMGPIPE_ERROR_IO, "%s was not written by imgpipe diff, and is never replaced",
                    path);
    return unlink(path) ? fail_errno("can't replace %s", path) : IMGPIPE_OK;
}

imgpipe_status gallery_open(Gallery *gallery, const char *out)
{
    if (path_is_standard_stream(out))
        return fail(IMGPIPE_ERROR_ARGUMENT, "out must be a folder, not stdout");
    const char *slash = *path_name(out) ? "/" : "";
    TRY(buffer_printf(&gallery->index, "%s%sindex.html", out, slash));
    TRY(buffer_printf(&gallery->pictures, "%s%s" PICTURES_FOLDER, out, slash));
    return remove_old_index(buffer_text(&gallery->index));
}

static imgpipe_status remove_listed(DIR *listing, const char *folder, const Pairs *pairs,
                                    Buffer *path)
{
    for (const struct dirent *child; (errno = 0, child = readdir(listing));) {
        if (!pictures_own_name(child->d_name) &&
            strncmp(child->d_name, TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)) != 0)
            continue;
        path->size = 0;
        TRY(buffer_printf(path, "%s/%s", folder, child->d_name));
        if (!pairs_spare(pairs, buffer_text(path)) && unlink(buffer_text(path)) && errno != ENOENT)
            return fail_errno("can't remove %s", buffer_text(path));
    }
    return errno ? fail_errno("can't list %s", folder) : IMGPIPE_OK;
}

static imgpipe_status remove_old_pictures(const char *folder, const Pairs *pairs)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return fail_errno("can't list %s", folder);
    Buffer path = {0};
    const imgpipe_status status = remove_listed(listing, folder, pairs, &path);
    buffer_free(&path);
    closedir(listing);
    return status;
}

imgpipe_status gallery_prepare(const Gallery *gallery, const Pairs *pairs)
{
    const char *pictures = buffer_text(&gallery->pictures);
    TRY(folder_make(pictures, gallery->pictures.size, false));
    if (eaccess(pictures, W_OK | X_OK))
        return fail_errno("can't write to %s", pictures);
    return remove_old_pictures(pictures, pairs);
}

void gallery_free(Gallery *gallery)
{
    buffer_free(&gallery->index);
    buffer_free(&gallery->pictures);
    buffer_free(&gallery->rows);
}

/* ---- The page ---- */

/* Percent-encoded, so that no bytes in a name mean anything to HTML or to JavaScript. */
static imgpipe_status put_text(Buffer *to, const char *key, const char *bytes)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789 .,:;=_-+()/";
    TRY(buffer_printf(to, "%s:\"", key));
    while (bytes && *bytes) {
        const size_t length = strspn(bytes, plain);
        TRY(length ? buffer_append(to, bytes, length)
                   : buffer_printf(to, "%%%02X", (unsigned char)*bytes));
        bytes += size_max(length, 1);
    }
    return buffer_printf(to, "\",");
}

static imgpipe_status put_figures(Buffer *to, const double *figures, double tolerance)
{
    locale_t saved;
    TRY(c_locale_enter(&saved));
    imgpipe_status status =
        tolerance > 0 ? buffer_printf(to, "tolerance:%.15g,", tolerance) : IMGPIPE_OK;
    for (Figure figure = 0; figure < FIGURE_COUNT && !status; figure++)
        if (isfinite(figures[figure]))
            status = buffer_printf(to, "%s:%.15g,", FIGURE_NAMES[figure], figures[figure]);
    c_locale_leave(saved);
    return status;
}

static imgpipe_status put_row(Buffer *to, const char *name, const char *stem, Verdict verdict,
                              const Finding *finding, const Terms *terms)
{
    const bool *is_pictured = finding->is_pictured;
    TRY(buffer_printf(to, "{"));
    TRY(put_text(to, "name", name));
    TRY(put_text(to, "status", verdict_name(verdict)));
    TRY(put_text(to, "result",
                 verdict == VERDICT_SKIPPED ? "skipped" : RESULT_NAMES[finding->result]));
    TRY(put_text(to, "cause", finding->cause));
    TRY(put_text(to, "warnings", finding->warnings.text));
    TRY(put_text(to, "allow", buffer_text(&terms->allow)));
    TRY(put_text(to, "ignore", buffer_text(&terms->ignore)));
    TRY(put_text(to, "rules", buffer_text(&terms->lines)));
    if (is_pictured[SIDE_EXPECTED] || is_pictured[SIDE_ACTUAL])
        TRY(buffer_printf(to, "stem:\"" PICTURES_FOLDER "/%s\",expected:%d,actual:%d,",
                          path_name(stem), is_pictured[SIDE_EXPECTED], is_pictured[SIDE_ACTUAL]));
    if (finding->pages > 1)
        TRY(buffer_printf(to, "pages:%d,", finding->pages));
    TRY(put_figures(to, finding->figures, terms->tolerance));
    return buffer_printf(to, "},\n");
}

void gallery_add(Gallery *gallery, const char *name, const char *stem, Verdict verdict,
                 const Finding *finding, const Terms *terms)
{
    pthread_mutex_lock(&gallery->lock);
    gallery->has_lost_rows |=
        put_row(&gallery->rows, name, stem, verdict, finding, terms) != IMGPIPE_OK;
    pthread_mutex_unlock(&gallery->lock);
}

/* Copies the template up to a tag, and passes over that. */
static imgpipe_status copy_until(Buffer *page, const char **template, const char *tag)
{
    const char *start = *template, *end = strstr(start, tag);
    *template = end + strlen(tag);
    return buffer_append(page, start, (size_t)(end - start));
}

static imgpipe_status put_rules(Buffer *to, const DiffRules *rules)
{
    TRY(put_text(to, "rules_path", rules->path));
    TRY(buffer_printf(to, "rules:[\n"));
    for (size_t i = 0; i < rules->count; i++) {
        const DiffRule *rule = rules_at(rules, i);
        TRY(buffer_printf(to, "{line:%d,", rule->line));
        TRY(put_text(to, "text", rule->text));
        TRY(buffer_printf(to, "},\n"));
    }
    return buffer_printf(to, "],");
}

static imgpipe_status compose(Buffer *page, const Gallery *gallery, const Pairs *pairs,
                              const DiffRules *rules, const Events *events)
{
    const char *template = gallery_html;
    TRY(copy_until(page, &template, "<link rel=\"stylesheet\" href=\"style.css\">"));
    TRY(buffer_printf(page, "<style>\n%s</style>", gallery_style));
    TRY(copy_until(page, &template, "<script src=\"script.js\"></script>"));
    TRY(buffer_printf(page, "<script>\nconst run = {"));
    TRY(put_text(page, "expected", pairs->roots[SIDE_EXPECTED]));
    TRY(put_text(page, "actual", pairs->roots[SIDE_ACTUAL]));
    TRY(put_text(page, "warnings", events->warnings.text));
    TRY(put_rules(page, rules));
    TRY(buffer_printf(page, "total:%" PRId64 ",pairs:[\n",
                      events->total - events->counts[VERDICT_SKIPPED]));
    TRY(buffer_append(page, gallery->rows.data, gallery->rows.size));
    return buffer_printf(page, "]};\n</script>\n<script>\n%s</script>%s", gallery_script, template);
}

imgpipe_status gallery_write(const Gallery *gallery, const Pairs *pairs, const DiffRules *rules,
                             const Events *events)
{
    if (gallery->has_lost_rows)
        return fail_memory();
    Buffer page = {0};
    imgpipe_status status = compose(&page, gallery, pairs, rules, events);
    if (!status)
        status =
            file_write(buffer_text(&gallery->index), &page, (Writing){.guard = spare_any_file});
    buffer_free(&page);
    return status;
}

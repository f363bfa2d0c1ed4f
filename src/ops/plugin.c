#include "src/ops/plugin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/c_locale.h"
#include "src/base/file.h"
#include "src/base/hash.h"
#include "src/ops/names.h"
#include "src/ops/plugin_op.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"

_Static_assert((int)IMGPIPE_MAX_PARAMS == (int)OP_MAX_PARAMS, "a plugin's parameters fit an op's");

static const struct {
    unsigned flag, trait;
} traits[] = {{IMGPIPE_NEEDS_GRAY, OP_NEEDS_GRAY},
              {IMGPIPE_NEEDS_COLOUR, OP_NEEDS_COLOUR},
              {IMGPIPE_NEEDS_8BIT, OP_NEEDS_8BIT},
              {IMGPIPE_MAKES_GRAY, OP_MAKES_GRAY}};

const OpType *known_op_at(const Plugins *plugins, size_t index)
{
    const OpType *type = op_type_at(index);
    if (type)
        return type;
    const size_t built_in = op_type_count();
    const bool is_loaded = plugins && index - built_in < plugins->types.size / sizeof(OpType);
    return is_loaded ? (const OpType *)plugins->types.data + (index - built_in) : NULL;
}

static imgpipe_status check_name(const char *name)
{
    const size_t length = name ? strspn(name, LETTERS "0123456789-_") : 0;
    if (length && length <= NAME_MAX_LENGTH && !name[length] && strchr(LETTERS, name[0]))
        return IMGPIPE_OK;
    return fail(IMGPIPE_ERROR_ARGUMENT,
                "the name \"%s\" must have up to %d of a-z, 0-9, - and _, with a letter first",
                name ? name : "", NAME_MAX_LENGTH);
}

static imgpipe_status describe_params(OpType *type)
{
    for (int i = 0; i < OP_MAX_PARAMS && type->plugin->params[i].name; i++) {
        const imgpipe_param *given = &type->plugin->params[i];
        TRY(check_name(given->name));
        for (int earlier = 0; earlier < i; earlier++)
            if (!strcmp(given->name, type->params[earlier].name))
                return fail(IMGPIPE_ERROR_ARGUMENT, "%s has two parameters called %s", type->name,
                            given->name);
        type->params[i] = (Param){.name = given->name,
                                  .kind = given->is_whole ? PARAM_WHOLE : PARAM_NUMBER,
                                  .fallback = given->fallback,
                                  .help = given->help ? given->help : "",
                                  .min = given->min,
                                  .max = given->max};
        if (!(given->min < given->max))
            return fail(IMGPIPE_ERROR_ARGUMENT, "%s's %s needs a min below its max", type->name,
                        given->name);
        if (given->fallback && !param_accepts_number(&type->params[i], given->fallback))
            return fail(IMGPIPE_ERROR_ARGUMENT, "%s's %s can't have the default \"%s\"", type->name,
                        given->name, given->fallback);
    }
    return IMGPIPE_OK;
}

static const char *fault_of(const imgpipe_op *op)
{
    if (!op->summary)
        return "has no summary";
    if (!op->table == !op->cpu)
        return "must have either a table function or a cpu function";
    if (op->table && (op->cuda || op->size || (op->flags & IMGPIPE_MAKES_GRAY)))
        return "has a table, and so no use for cuda, size or IMGPIPE_MAKES_GRAY";
    if ((op->flags & IMGPIPE_NEEDS_GRAY) && (op->flags & IMGPIPE_NEEDS_COLOUR))
        return "can't need both gray and colour";
    return op->flags >> COUNT_OF(traits) ? "has a flag that this imgpipe does not know" : NULL;
}

/* The ops and aliases of 0.1. Never add one: a later op yields to a plugin's of its name. */
static bool is_reserved(const char *name)
{
    static const char *const reserved[] = {
        "adaptive", "bc",       "blackhat",  "blur",      "box",       "brightness", "canny",
        "channel",  "clahe",    "close",     "contrast",  "conv",      "crop",       "depth",
        "dilate",   "equalise", "equalize",  "erode",     "fit",       "flatten",    "flip",
        "gamma",    "gaussian", "gradient",  "gray",      "grey",      "inrange",    "invert",
        "matrix",   "median",   "negate",    "normalise", "normalize", "open",       "otsu",
        "pad",      "resize",   "rgb",       "rotate",    "sauvola",   "scale",      "sharpen",
        "sobel",    "thresh",   "threshold", "tophat",    "triangle",  "unsharp"};
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (!strcmp(name, reserved[i]))
            return true;
    return false;
}

static imgpipe_status add_op(Plugins *plugins, const imgpipe_op *op, uint64_t fingerprint)
{
    TRY(check_name(op->name));
    const OpType *namesake;
    if (!op_type_find(plugins, (Span){op->name, (int)strlen(op->name)}, &namesake) &&
        (namesake->plugin || is_reserved(op->name)))
        return namesake->plugin == op
                   ? IMGPIPE_OK
                   : fail(IMGPIPE_ERROR_ARGUMENT, "there is already an op \"%s\"", op->name);
    if (fault_of(op))
        return fail(IMGPIPE_ERROR_ARGUMENT, "%s %s", op->name, fault_of(op));

    OpType type = {op->name, .summary = op->summary, .plugin = op, .fingerprint = fingerprint};
    for (size_t i = 0; i < COUNT_OF(traits); i++)
        type.traits |= op->flags & traits[i].flag ? traits[i].trait : 0;
    plugin_set_functions(&type);
    TRY(describe_params(&type));
    return buffer_append(&plugins->types, &type, sizeof(type));
}

imgpipe_status plugins_add(Plugins *plugins, const imgpipe_plugin *plugin, uint64_t fingerprint)
{
    if (plugin->version < 1 || plugin->version > IMGPIPE_PLUGIN_VERSION)
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "it has version %d of plugin.h, and this imgpipe has %d", plugin->version,
                    IMGPIPE_PLUGIN_VERSION);
    if (!plugin->count || !plugin->ops)
        return fail(IMGPIPE_ERROR_ARGUMENT, "it has no ops");
    locale_t saved;
    TRY(c_locale_enter(&saved));
    const size_t size_before = plugins->types.size;
    imgpipe_status status = IMGPIPE_OK;
    for (size_t i = 0; !status && i < plugin->count; i++)
        status = add_op(plugins, &plugin->ops[i], fingerprint);
    if (status)
        plugins->types.size = size_before;
    c_locale_leave(saved);
    return status;
}

typedef struct Loaded {
    void *handle;
    uint64_t fingerprint;
} Loaded;

/* dlopen keeps the code that it first loaded from a path, so the fingerprint must be kept too. */
static Buffer loaded_files;
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static imgpipe_status add_loaded(Plugins *plugins, Loaded file)
{
    const imgpipe_plugin *plugin = dlsym(file.handle, "imgpipe_plugin_ops");
    if (!plugin)
        return fail(IMGPIPE_ERROR_ARGUMENT, "it does not list its ops with IMGPIPE_PLUGIN");
    const Loaded *earlier = (const Loaded *)loaded_files.data;
    for (size_t i = 0; i < loaded_files.size / sizeof(Loaded); i++)
        if (earlier[i].handle == file.handle)
            return plugins_add(plugins, plugin, earlier[i].fingerprint);

    TRY(buffer_append(&loaded_files, &file, sizeof(file)));
    const imgpipe_status status = plugins_add(plugins, plugin, file.fingerprint);
    loaded_files.size -= status ? sizeof(file) : 0;
    return status;
}

static imgpipe_status load_file(Plugins *plugins, const char *path, Buffer *scratch)
{
    TRY(file_read(path, SIZE_MAX, scratch));
    const uint64_t fingerprint = hash_bytes(HASH_START, scratch->data, scratch->size);

    /* Without a slash, dlopen would search the system's folders. */
    scratch->size = 0;
    TRY(buffer_printf(scratch, "%s%s", strchr(path, '/') ? "" : "./", path));
    void *handle = dlopen(buffer_text(scratch), RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return fail(IMGPIPE_ERROR_ARGUMENT, "%s", dlerror());
    const imgpipe_status status = add_loaded(plugins, (Loaded){handle, fingerprint});
    if (status)
        (void)dlclose(handle);
    return status;
}

imgpipe_status plugins_load(Plugins *plugins, const char *path)
{
    Buffer scratch = {0};
    pthread_mutex_lock(&loading);
    const imgpipe_status status = load_file(plugins, path, &scratch);
    pthread_mutex_unlock(&loading);
    buffer_free(&scratch);
    return status ? fail(status, "can't load the plugin %s: %s", path, imgpipe_error())
                  : IMGPIPE_OK;
}

void plugins_free(Plugins *plugins)
{
    buffer_free(&plugins->types);
}

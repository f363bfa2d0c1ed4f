/* OpenCV as a Codec. Its module is loaded on first use, which takes Debian's build 100 ms. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/codec/codec.h"
#include "src/codec/opencv.h"
#include "src/core/error.h"
#include "src/core/file.h"

#define MODULE_NAME "libimgpipe-opencv.so"

static const OpenCvModule *module;
static char load_error[ERROR_SIZE];

/* The module's path if it lies beside the library or program that holds this code. */
static bool find_module(char path[PATH_MAX])
{
    Dl_info symbol;
    struct link_map *object;
    char self[PATH_MAX];
    /* A program's own dli_fname is only its argv[0], which could lead to the current folder. */
    return dladdr1(load_error, &symbol, (void **)&object, RTLD_DL_LINKMAP) &&
           realpath(*object->l_name ? object->l_name : "/proc/self/exe", self) &&
           snprintf(path, PATH_MAX, "%.*s" MODULE_NAME, (int)(path_name(self) - self), self) <
               PATH_MAX &&
           !access(path, F_OK);
}

static void load_module(void)
{
    char path[PATH_MAX];
    void *handle = dlopen(find_module(path) ? path : MODULE_NAME, RTLD_LAZY | RTLD_LOCAL);
    __typeof__(imgpipe_opencv_open) *open = handle ? dlsym(handle, "imgpipe_opencv_open") : NULL;
    const OpenCvModule *loaded = open ? open() : NULL;
    if (loaded && !strcmp(loaded->version, IMGPIPE_VERSION))
        module = loaded;
    else
        (void)snprintf(load_error, sizeof(load_error), "%s",
                       open ? MODULE_NAME " does not go with imgpipe " IMGPIPE_VERSION : dlerror());
}

static imgpipe_status require_module(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_module);
    return module ? IMGPIPE_OK
                  : fail(IMGPIPE_ERROR_UNSUPPORTED, "can't load OpenCV: %s", load_error);
}

static void *allocate(void *owner, size_t size)
{
    Buffer *buffer = owner;
    return buffer_reset(buffer, size) ? NULL : buffer->data;
}

static imgpipe_status refuse(imgpipe_status status, const char *verb, FileType type,
                             const char *reason)
{
    if (status == IMGPIPE_ERROR_MEMORY)
        return fail_memory();
    return fail(status, "can't %s this %s: %s", verb, filetype_traits(type)->name, reason);
}

static imgpipe_status decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    remarks->decoder = opencv_codec.name;
    /* OpenCV 4 would call such a JPEG a success, and leave the missing rows unset. */
    if (probe->lacks_end)
        return refuse(IMGPIPE_ERROR_DAMAGED, "read", probe->type, "the file is cut short");
    if (page > 0)
        return refuse(IMGPIPE_ERROR_UNSUPPORTED, "read", probe->type,
                      "OpenCV gives only its first page");
    if (probe->size > INT_MAX)
        return refuse(IMGPIPE_ERROR_LIMIT, "read", probe->type, "the file has 2 GiB or more");
    TRY(require_module());

    imgpipe_shape shape;
    OpenCvOutput output = {allocate, .owner = &image->pixels};
    const imgpipe_status status =
        module->decode(probe->bytes, (int)probe->size, !probe->is_opaque, &shape, &output);
    if (status)
        return refuse(status, "read", probe->type, output.reason);
    TRY(image_adopt_pixels(image, shape));
    image->is_mask = probe->is_mask;
    /* OpenCV has no gray+alpha, and gives it as BGRA. */
    if (probe->is_gray && format_colours(shape.format) == 3)
        return image_set_format(image, format_gray(shape.format));
    return IMGPIPE_OK;
}

static imgpipe_format layout(imgpipe_format format)
{
    if (format_channels(format) == 1)
        return format;
    return format_make((3 + format_has_alpha(format)) | FORMAT_BGR, format_is_wide(format));
}

static imgpipe_status encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes)
{
    TRY(require_module());
    OpenCvOutput output = {allocate, .owner = bytes};
    const imgpipe_status status =
        module->encode(&image->view, filetype_traits(encoding->type)->extensions[0],
                       encoding->quality, encoding->bilevel, &output);
    return status ? refuse(status, "write", encoding->type, output.reason) : IMGPIPE_OK;
}

const Codec opencv_codec = {"opencv", ~0U, ~0U, NULL, decode, layout, encode};

#include "src/base/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/file.h"

/*
 * The folder of the installed modules: absolute, or from that of the file that holds this code.
 * packaging/install fills the section in its copies, so that a new prefix needs no new build.
 */
__attribute__((used, section("imgpipe_module_folder"))) static char installed_folder[4096];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_in(const char *folder, const char *self, const char *file, char path[PATH_MAX])
{
    const int start = *folder == '/' ? 0 : (int)(path_name(self) - self);
    return snprintf(path, PATH_MAX, "%.*s%s%s", start, self, folder, file) < PATH_MAX &&
           !access(path, F_OK);
}

/* Looks beside the library or program that holds this code, and then where it was installed. */
static bool find(const char *file, char path[PATH_MAX])
{
    Dl_info symbol;
    struct link_map *object;
    char self[PATH_MAX];
    /* A program's own dli_fname is only its argv[0], which could lead to the current folder. */
    return dladdr1(&lock, &symbol, (void **)&object, RTLD_DL_LINKMAP) &&
           realpath(*object->l_name ? object->l_name : "/proc/self/exe", self) &&
           (is_in("", self, file, path) || is_in(installed_folder, self, file, path));
}

static void load(Module *module)
{
    char file[64], function[64], path[PATH_MAX];
    (void)snprintf(file, sizeof(file), "libimgpipe-%s.so", module->name);
    (void)snprintf(function, sizeof(function), "imgpipe_%s_open", module->name);
    void *handle = dlopen(find(file, path) ? path : file, RTLD_LAZY | RTLD_LOCAL);
    const void *(*open)(void) = handle ? dlsym(handle, function) : NULL;
    const char *const *version = open ? open() : NULL;
    if (version && !strcmp(*version, IMGPIPE_VERSION))
        module->table = version;
    else if (open)
        (void)snprintf(module->error, sizeof(module->error),
                       "%s does not go with imgpipe " IMGPIPE_VERSION, file);
    else
        (void)snprintf(module->error, sizeof(module->error), "%s", dlerror());
}

const void *module_load(Module *module)
{
    if (module->table)
        return module->table;
    pthread_mutex_lock(&lock);
    if (!module->table && !*module->error)
        load(module);
    pthread_mutex_unlock(&lock);
    if (!module->table)
        error_set("can't load %s: %s", module->library, module->error);
    return module->table;
}

/* Opening libtiff's handle so that its messages come to the TiffFile, and are not printed. */
#include "src/codec/tiff/tiff.h"

#include <pthread.h>

#if TIFFLIB_VERSION >= 20221213 /* 4.5 */

/* Returning 1 keeps libtiff from its global handlers. */
__attribute__((format(printf, 4, 0))) static int
on_error(TIFF *tiff, void *file, const char *module, const char *format, va_list args)
{
    (void)tiff;
    tiff_hear(file, true, module, format, args);
    return 1;
}

__attribute__((format(printf, 4, 0))) static int
on_warning(TIFF *tiff, void *file, const char *module, const char *format, va_list args)
{
    (void)tiff;
    tiff_hear(file, false, module, format, args);
    return 1;
}

void tiff_attach(TiffFile *file, const char *mode, const TiffIo *io)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    file->out_of_memory = !options;
    if (!options)
        return;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    file->tiff = TIFFClientOpenExt("", mode, file, io->read, io->write, io->seek, io->close,
                                   io->size, io->map, NULL, options);
    TIFFOpenOptionsFree(options);
}

void tiff_detach(TiffFile *file)
{
    TIFFClose(file->tiff);
}

#else

/*
 * Older versions have only global handlers: a plain and an extended one for errors, and the same
 * for warnings. Ours stand in while a file is open, and pass on what other threads cause. We listen
 * on the extended ones, which few programs replace, and keep the plain ones quiet.
 */
static _Thread_local TiffFile *current;
static _Thread_local bool is_passing_on; /* a handler set after ours may call ours in turn */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int open_files;

typedef struct HandlerChain {
    TIFFErrorHandler (*set_plain)(TIFFErrorHandler), our_plain;
    TIFFErrorHandlerExt (*set_extended)(TIFFErrorHandlerExt), our_extended;
    _Atomic TIFFErrorHandler their_plain;
    _Atomic TIFFErrorHandlerExt their_extended;
} HandlerChain;

static HandlerChain errors, warnings;

static void on_plain(HandlerChain *channel, const char *module, const char *format, va_list args)
{
    const TIFFErrorHandler theirs = channel->their_plain;
    if (current || is_passing_on || !theirs)
        return;
    is_passing_on = true;
    theirs(module, format, args);
    is_passing_on = false;
}

__attribute__((format(printf, 4, 0))) static void on_extended(HandlerChain *channel,
                                                              thandle_t handle, const char *module,
                                                              const char *format, va_list args)
{
    const TIFFErrorHandlerExt theirs = channel->their_extended;
    if (current) {
        tiff_hear(current, channel == &errors, module, format, args);
    } else if (theirs && !is_passing_on) {
        is_passing_on = true;
        theirs(handle, module, format, args);
        is_passing_on = false;
    }
}

static void on_plain_error(const char *module, const char *format, va_list args)
{
    on_plain(&errors, module, format, args);
}

static void on_plain_warning(const char *module, const char *format, va_list args)
{
    on_plain(&warnings, module, format, args);
}

__attribute__((format(printf, 3, 0))) static void on_error(thandle_t handle, const char *module,
                                                           const char *format, va_list args)
{
    on_extended(&errors, handle, module, format, args);
}

__attribute__((format(printf, 3, 0))) static void on_warning(thandle_t handle, const char *module,
                                                             const char *format, va_list args)
{
    on_extended(&warnings, handle, module, format, args);
}

static HandlerChain errors = {TIFFSetErrorHandler, on_plain_error, TIFFSetErrorHandlerExt,
                              .our_extended = on_error};
static HandlerChain warnings = {TIFFSetWarningHandler, on_plain_warning, TIFFSetWarningHandlerExt,
                                .our_extended = on_warning};

static void borrow(HandlerChain *channel)
{
    const TIFFErrorHandler plain = channel->set_plain(channel->our_plain);
    const TIFFErrorHandlerExt extended = channel->set_extended(channel->our_extended);
    if (plain != channel->our_plain)
        channel->their_plain = plain;
    if (extended != channel->our_extended)
        channel->their_extended = extended;
}

static void give_back(HandlerChain *channel)
{
    borrow(channel); /* learns of handlers that were set meanwhile */
    channel->set_plain(channel->their_plain);
    channel->set_extended(channel->their_extended);
}

static void listen_for(TiffFile *file)
{
    pthread_mutex_lock(&lock);
    open_files += file ? 1 : -1;
    (open_files ? borrow : give_back)(&errors);
    (open_files ? borrow : give_back)(&warnings);
    pthread_mutex_unlock(&lock);
    current = file;
}

void tiff_attach(TiffFile *file, const char *mode, const TiffIo *io)
{
    listen_for(file);
    file->tiff = TIFFClientOpen("", mode, file, io->read, io->write, io->seek, io->close, io->size,
                                io->map, NULL);
    if (!file->tiff)
        listen_for(NULL);
}

void tiff_detach(TiffFile *file)
{
    TIFFClose(file->tiff);
    listen_for(NULL);
}

#endif

/* Finds out which of the tests' needs this machine meets. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "kernels/cpu/isa.h"
#include "src/engine/device.h"
#include "tests/harness/runner.h"

#ifdef __SANITIZE_THREAD__
enum { PROMPT_SIGNALS = 0 };
#else
enum { PROMPT_SIGNALS = NEED_PROMPT_SIGNALS };
#endif

/* In the order of Need's bits. */
static const char *const LACKS[] = {"no GPU",
                                    "no real GPU",
                                    "there is a GPU",
                                    "no AVX2",
                                    "no AVX-512",
                                    "no public images in $SHARED",
                                    "ThreadSanitizer delays signals",
                                    "no OpenBLAS",
                                    "no qpdf or poppler",
                                    "no extended attributes"};

const char *skip_reason(unsigned lacking)
{
    return LACKS[__builtin_ctz(lacking)];
}

static bool has_gpu(void)
{
    Executor *executor = NULL;
    return !executor_open((Device){DEVICE_CUDA, 0}, 1, &executor);
}

static bool has_gpu_or_tells_why(void)
{
    if (has_gpu())
        return true;
    (void)fprintf(stderr, "The GPU tests can't run: %s\n", imgpipe_error());
    return false;
}

static bool has_blas(void)
{
    return dlopen("libopenblas.so.0", RTLD_LAZY);
}

static bool has_pdf_tools(void)
{
    execlp("sh", "sh", "-c", "(command -v qpdf && command -v pdftoppm) >/dev/null", NULL);
    return false;
}

static bool has_xattr(void)
{
    const int file = open(temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return file >= 0 && !fsetxattr(file, "user.test", "", 0, 0);
}

/* A process that has used CUDA can't fork and use it again, and OpenBLAS starts threads. */
static bool ask_in_child(bool (*question)(void))
{
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0)
        _exit(!question());
    int status = 0;
    require(waitpid(child, &status, 0) == child, "waitpid");
    return status == 0;
}

unsigned needs_met(bool tell_why_no_gpu)
{
    bool (*const find_gpu)(void) = tell_why_no_gpu ? has_gpu_or_tells_why : has_gpu;
    const unsigned gpu = SIMULATED ? NEED_GPU : ask_in_child(find_gpu) ? ANY_GPU : NEED_NO_GPU;
    return gpu | PROMPT_SIGNALS | (isa_best() >= ISA_AVX2 ? NEED_AVX2 : 0) |
           (isa_best() >= ISA_AVX512 ? NEED_AVX512 : 0) | (find_shared_folder() ? NEED_SHARED : 0) |
           (ask_in_child(has_blas) ? NEED_BLAS : 0) |
           (ask_in_child(has_pdf_tools) ? NEED_PDF_TOOLS : 0) |
           (ask_in_child(has_xattr) ? NEED_XATTR : 0);
}

/*
 * jpeg-decode FOLDER THREADS | --version
 *
 * Reads and decodes every file with libjpeg, and does nothing else: the least that a job on JPEG
 * files can cost on the CPU. Prints the number of pixels.
 */
#include <glob.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <jpeglib.h>

enum { MAX_THREADS = 1024 };

static glob_t files;
static atomic_size_t next_file;
static _Atomic uint64_t pixels;

static void require(int condition, const char *what)
{
    if (!condition) {
        perror(what);
        _exit(1);
    }
}

/* The same few rows are used again and again, so they stay in the cache. */
static void decode(struct jpeg_decompress_struct *info)
{
    jpeg_read_header(info, TRUE);
    jpeg_start_decompress(info);
    const JDIMENSION count = info->max_v_samp_factor * DCTSIZE;
    JSAMPARRAY rows = info->mem->alloc_sarray((j_common_ptr)info, JPOOL_IMAGE,
                                              info->output_width * info->output_components, count);
    while (info->output_scanline < info->output_height)
        jpeg_read_scanlines(info, rows, count);
    pixels += (uint64_t)info->output_width * info->output_height;
    jpeg_finish_decompress(info);
}

/* libjpeg's fast Huffman decoder stops near the end of a buffer, so each file is read whole. */
static void *work(void *unused)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct info = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&info);
    for (size_t i; (i = next_file++) < files.gl_pathc;) {
        const char *path = files.gl_pathv[i];
        FILE *file = fopen(path, "rb");
        require(file && !fseek(file, 0, SEEK_END), path);
        const long size = ftell(file);
        require(size > 0 && !fseek(file, 0, SEEK_SET), path);
        unsigned char *bytes = malloc(size);
        require(bytes && fread(bytes, size, 1, file) && !fclose(file), path);
        jpeg_mem_src(&info, bytes, size);
        decode(&info);
        free(bytes);
    }
    jpeg_destroy_decompress(&info);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "--version"))
        return printf("%d.%d.%d\n", LIBJPEG_TURBO_VERSION_NUMBER / 1000000,
                      LIBJPEG_TURBO_VERSION_NUMBER / 1000 % 1000,
                      LIBJPEG_TURBO_VERSION_NUMBER % 1000) < 0;
    const long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MAX_THREADS) {
        (void)fputs("usage: jpeg-decode FOLDER THREADS | --version\n", stderr);
        return 2;
    }
    require(!chdir(argv[1]) && !glob("*", 0, NULL, &files), argv[1]);
    pthread_t threads[MAX_THREADS];
    for (long i = 0; i < count; i++)
        require(!pthread_create(&threads[i], NULL, work, NULL), "pthread_create");
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return printf("%" PRIu64 "\n", (uint64_t)pixels) < 0;
}

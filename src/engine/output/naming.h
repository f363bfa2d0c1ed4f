/* Where each input's output goes, and in which format. */
#ifndef ENGINE_NAMING_H
#define ENGINE_NAMING_H

#include "src/codec/codec.h"
#include "src/engine/output/casefold.h"

enum { VARIANT_MAX_NAME = 64 };

typedef struct Variant {
    char *name; /* of its folder */
    const char *chain;
    FileType format; /* FILE_UNKNOWN for the run's */
    int quality;     /* 0 for the run's */
} Variant;

/* For one of a pipeline's outputs. The caller sets the first six. */
typedef struct Naming {
    const Tree *tree;
    const char *out;
    const CodecOptions *codec;
    const imgpipe_pipeline *pipeline;
    int output;
    const Variant *variant; /* or NULL */

    char subfolder[VARIANT_MAX_NAME + 2]; /* "/NAME" for a variant, or empty */
    Buffer root;                          /* OUT with that */
    bool out_is_file;                     /* or stdout */
    FileType whole;  /* of the container that OUT is, if that takes all the inputs */
    FileType format; /* FILE_UNKNOWN to follow each input */
    bool makes_mask, draws;
    const Casefold *fold; /* NULL unless OUT ignores case */
} Naming;

typedef struct Target {
    Buffer path; /* text */
    FileType type;
    bool clashed; /* it keeps its old extension or has a number, as another input wanted its name */
    bool has_namesakes;
    int pages; /* above 1, each page has a numbered file */
} Target;

/* The type of container that OUT is by its name, unless it is a folder already; or FILE_UNKNOWN. */
FileType naming_container(const char *out);

/* Settles whether OUT is a file or a folder. Writes nothing. */
imgpipe_status naming_init(Naming *naming);

/* Warns of a --format that OUT's name belies, and of a --quality that no output would heed. */
void naming_check_options(const Naming *namings, int count, Warnings *warnings);

FileType naming_type(const Naming *naming, FileType content);

/* The answer depends only on what is in the input's folder, never on the order of the files. */
imgpipe_status naming_target(const Naming *naming, size_t index, FileType content, Target *target);

/* Settles the names of a target's pages. They give way to any input that could want one. */
imgpipe_status naming_number_pages(const Naming *naming, size_t index, int pages, Target *target);

/* "a.png" if it is the only page, or else "a-001.png" for page 0. */
imgpipe_status target_page_path(const Target *target, int page, Buffer *path);

#endif

#include "src/cli/arguments.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "src/cli/messages.h"

typedef enum Effect { SET_OPTION, SET_CHAIN, SET_REPORT, SET_QUIET, SET_HELP, SET_VERSION } Effect;

/* A flag sets the library's option of its name; a switch sets it to "yes", or after no- to "no". */
typedef struct Flag {
    const char *name;
    const char *value; /* as --help shows it; NULL for a switch */
    const char *help;
    Effect effect;
} Flag;

static const Flag flags[] = {
    {"ops", "CHAIN", "op,op:arg,op:key=value; without it, files are only converted", SET_CHAIN},
    {"device", "NAME", "auto (the default), cpu, cuda, cuda:N or reference", SET_OPTION},
    {"format", "NAME", "png, jpg, tif, webp, bmp or pnm; by default the input's", SET_OPTION},
    {"quality", "N", "1 to 100; by default JPEG gets 95 and WebP is lossless", SET_OPTION},
    {"keep-exif", NULL, "copy Exif to outputs that can hold it", SET_OPTION},
    {"codec", "NAME", "auto (the default), or opencv to read and write with OpenCV", SET_OPTION},
    {"max-pixels", "N", "refuse a larger image; by default 2^30", SET_OPTION},
    {"max-memory", "SIZE", "for the images in hand; by default 4G", SET_OPTION},
    {"jobs", "N", "threads; by default one for each usable core", SET_OPTION},
    {"resume", NULL, "redo only what is missing or stale", SET_OPTION},
    {"shard", "K/N", "take share K of N, counting from 0", SET_OPTION},
    {"files-from", "FILE", "take only the files listed, one a line; - is stdin", SET_OPTION},
    {"report", "FILE", "write a line of JSON for each file; - is stdout", SET_REPORT},
    {"dry-run", NULL, "list what would be written, and write nothing", SET_OPTION},
    {"sync", NULL, "wait until each output is on the disk", SET_OPTION},
    {"verify", NULL, "fail a file if the plain reference gets any pixel different", SET_OPTION},
    {"explain", NULL, "print the stages and transfers for the first image", SET_OPTION},
    {"no-fuse", NULL, "run each op as a stage of its own", SET_OPTION},
    {"quiet", NULL, "print only failures", SET_QUIET},
    {"help", NULL, "print this", SET_HELP},
    {"version", NULL, "print the version", SET_VERSION},
};

enum { FLAG_COUNT = sizeof(flags) / sizeof(flags[0]) };

void arguments_print_help(void)
{
    puts("Examples:\n"
         "  imgpipe in/ out/ --ops gray,thresh           binarise every image under in/\n"
         "  imgpipe in/ out/ --ops otsu --device cuda --verify\n"
         "                                               on the GPU, checking every pixel\n"
         "  imgpipe dim.jpg bright.png --ops bc:1.25:10  brighten one file\n"
         "  imgpipe in/ out/ --format jpg --quality 85   only convert\n"
         "\n"
         "Usage:\n"
         "  imgpipe [run] IN OUT [options]  folder to folder, or file to file or folder;\n"
         "                                  - is stdin or stdout\n"
         "  imgpipe ops [NAME]              list the ops, or describe one\n"
         "  imgpipe devices                 list the CPU and the GPUs\n"
         "\n"
         "Options:");
    for (const Flag *flag = flags; flag < flags + FLAG_COUNT; flag++)
        printf("  --%s %-*s %s\n", flag->name, 14 - (int)strlen(flag->name),
               flag->value ? flag->value : "", flag->help);
    puts("\n"
         "OUT mirrors IN. A mask that would go to a lossy format is written as PNG.\n"
         "Exit status: 0 all well; 1 a file failed; 2 could not start; 130 interrupted.");
}

/* The percentage of two words' letters that they share, in any order. */
static size_t likeness(const char *typed, size_t length, const char *name)
{
    int unmatched[UCHAR_MAX + 1] = {0};
    for (size_t i = 0; i < length; i++)
        unmatched[tolower((unsigned char)typed[i])]++;
    size_t shared = 0;
    for (const char *letter = name; *letter; letter++)
        shared += unmatched[(unsigned char)*letter]-- > 0;
    return 200 * shared / (length + strlen(name));
}

static const Flag *find_flag(const char *word)
{
    if (!strcmp(word, "-h"))
        word = "--help";
    const char *name = word + strspn(word, "-");
    const size_t length = strcspn(name, "=");
    const Flag *nearest = NULL;
    size_t best = 70; /* anything less alike is no help */
    for (const Flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
        if (name == word + 2 && !strncmp(flag->name, name, length) && !flag->name[length])
            return flag;
        const size_t score = likeness(name, length, flag->name);
        if (score > best) {
            best = score;
            nearest = flag;
        }
    }
    const int shown = (int)(name + length - word);
    if (nearest)
        message("there is no option %.*s; did you mean --%s?", shown, word, nearest->name);
    else
        message("there is no option %.*s; imgpipe --help lists them", shown, word);
    return NULL;
}

static bool set_option(const Flag *flag, const char *value, imgpipe_context *context)
{
    const bool negated = !strncmp(flag->name, "no-", 3);
    if (!flag->value)
        value = negated ? "no" : "yes";
    if (!imgpipe_set(context, flag->name + (negated ? 3 : 0), value))
        return true;
    message("%s", imgpipe_error());
    return false;
}

static bool apply(const Flag *flag, const char *value, imgpipe_context *context,
                  Arguments *arguments)
{
    if (flag->value && (!value || (!*value && flag->effect != SET_CHAIN))) {
        message("--%s needs a value: %s", flag->name, flag->help);
        return false;
    }
    if (!flag->value && value) {
        message("--%s takes no value", flag->name);
        return false;
    }
    if (flag->effect == SET_CHAIN && arguments->chain) {
        message("--ops is given twice; join the ops with a comma");
        return false;
    }
    if (flag->effect == SET_CHAIN)
        arguments->chain = value;
    if (flag->effect == SET_REPORT)
        arguments->report = value;
    arguments->dry_run |= !strcmp(flag->name, "dry-run");
    arguments->quiet |= flag->effect == SET_QUIET;
    arguments->help |= flag->effect == SET_HELP;
    arguments->version |= flag->effect == SET_VERSION;
    return flag->effect != SET_OPTION || set_option(flag, value, context);
}

/* Not getopt_long, which accepts abbreviations that any new flag could break. */
bool arguments_parse(int argc, char **argv, imgpipe_context *context, Arguments *arguments)
{
    *arguments = (Arguments){.words = argv};
    bool flags_ended = false;
    for (int i = 1; i < argc; i++) {
        if (flags_ended || argv[i][0] != '-' || !argv[i][1]) {
            arguments->words[arguments->word_count++] = argv[i];
            continue;
        }
        flags_ended = !strcmp(argv[i], "--");
        if (flags_ended)
            continue;
        const Flag *flag = find_flag(argv[i]);
        if (!flag)
            return false;
        const char *value = strchr(argv[i], '=');
        if (value)
            value++;
        else if (flag->value && i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
            value = argv[++i];
        if (!apply(flag, value, context, arguments))
            return false;
    }
    return true;
}

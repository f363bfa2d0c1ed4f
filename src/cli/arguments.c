#include "src/cli/arguments.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "src/cli/messages.h"

/* A switch has the value "yes", or after no- the value "no". */
typedef struct Flag {
    const char *name;
    const char *value; /* as --help shows it; NULL for a switch */
    size_t verbs;      /* a bit for each that takes it */
    const char *help;
    size_t field;   /* where in Arguments the value goes, or 0 */
    bool is_option; /* of the library's, by the same name */
} Flag;

enum {
    R = 1 << RUN,
    D = 1 << DIFF,
    H = 1 << HIST,
    I = 1 << INFO,
    B = 1 << BENCH,
    ALL = (1 << VERB_COUNT) - 1
};

#define OPTION 0, true
#define OWN(field) offsetof(Arguments, field), false
#define BOTH(field) offsetof(Arguments, field), true

static const Flag flags[] = {
    {"ops", "CHAIN", R | B, "op,op:arg,op:key=value; without it, run only converts", OWN(chain)},
    {"variant", "NAME=OPS", R, "more ops, for OUT/NAME/; repeatable; also NAME:webp:80=OPS",
     OPTION},
    {"seed", "N", R, "for the ops that draw; by default 0", OPTION},
    {"labels", NULL, R | H | I, "pixels are class ids, to be kept as they are", OPTION},
    {"no-orient", NULL, R | I, "leave Exif's orientation unapplied", OPTION},
    {"draft", NULL, R, "decode a JPEG smaller, if the chain begins by shrinking it", OPTION},
    {"device", "NAME", R | B, "auto (the default), cpu, cuda, cuda:N or reference", OPTION},
    {"format", "NAME", R, "png, jpg, tif, webp, avif, bmp, pnm or pdf; else the input's", OPTION},
    {"quality", "N", R, "1 to 100; by default JPEG 95, AVIF 80 and WebP lossless", OPTION},
    {"chroma", "NAME", R, "420, 422 or 444; by default JPEG gets 420 and AVIF 444", OPTION},
    {"progressive", NULL, R, "write JPEG in several scans, which is smaller and slower", OPTION},
    {"keep", "NAME,...", R, "exif, gps, xmp, iptc or mtime; positions stay only with gps", OPTION},
    {"keep-exif", NULL, R, "the same as --keep exif,gps", OPTION},
    {"dpi", "N|scale", R, "set the resolution; scale keeps the printed size", OPTION},
    {"copy", "EXT,...", R, "copy files with these extensions along, as they are", BOTH(copy)},
    {"overwrite", "NAME", R, "backup, yes or no; for files in the way that no run wrote", OPTION},
    {"tolerance", "LEVELS", D, "a sample may be this far off, on the scale of 0 to 255", OPTION},
    {"allow", "N|P%", D, "so many pixels of an image may differ", OPTION},
    {"ignore", "WxH:x:y", D, "leave this box out; may be repeated", OPTION},
    {"rules", "FILE", D, "a tolerance, an allowance and boxes for each image", BOTH(rules)},
    {"out", "DIR", D, "write a picture of each failure, and index.html", BOTH(out)},
    {"update", NULL, D, "renew the expected files from the actual ones", BOTH(update)},
    {"junit", "FILE", D, "write the results as JUnit XML", OWN(junit)},
    {"bins", "N", H, "equal bins over all levels; by default 256", OWN(bins)},
    {"plot", "FILE", H, "draw the histogram into an image", OWN(plot)},
    {"json", NULL, H, "print the counts as JSON", OWN(json)},
    {"strict", NULL, R | D | H | I, "a warning or a skipped picture fails its file", OPTION},
    {"codec", "NAME", R | D | H | I, "auto (the default), or opencv to use only OpenCV's", OPTION},
    {"max-pixels", "N", R | D | H | I, "refuse a larger image; by default 2^30", OPTION},
    {"max-memory", "SIZE", R | D | H | I, "for the images in hand; by default 4G", OPTION},
    {"jobs", "N", ALL, "threads; by default one for each usable core", OPTION},
    {"plugin", "FILE", R | B | 1 << OPS, "load ops of your own; may be repeated", OPTION},
    {"resume", NULL, R, "redo only what is missing or stale", OPTION},
    {"shard", "K/N", R | I, "take share K of N, counting from 0", OPTION},
    {"files-from", "FILE", R | I, "take only the files listed, one a line; - is stdin",
     BOTH(files_from)},
    {"report", "FILE", R | D, "write a line of JSON for each file; - is stdout", OWN(report)},
    {"dry-run", NULL, R, "list what would be written, and write nothing", BOTH(dry_run)},
    {"sync", NULL, R, "wait until each output is on the disk", OPTION},
    {"verify", NULL, R, "fail a file if the plain reference gets any pixel different", OPTION},
    {"explain", NULL, R, "print the stages and transfers for the first image", OPTION},
    {"no-fuse", NULL, R | B, "run each op as a stage of its own", OPTION},
    {"quiet", NULL, R | D | H | I, "print only failures", OWN(quiet)},
    {"help", NULL, ALL, "print this", OWN(help)},
    {"version", NULL, ALL, "print the version", OWN(version)},
};

enum { FLAG_COUNT = sizeof(flags) / sizeof(flags[0]) };

static const struct {
    const char *name, *before_flags, *after_flags;
} verbs[VERB_COUNT] = {
    [RUN] = {"run",
             "Examples:\n"
             "  imgpipe in/ out/ --ops gray,thresh           binarise every image under in/\n"
             "  imgpipe in/ out/ --ops otsu --device cuda --verify\n"
             "                                               on the GPU, checking every pixel\n"
             "  imgpipe dim.jpg bright.png --ops bc:1.25:10  brighten one file\n"
             "  imgpipe in/ out/ --format jpg --quality 85   only convert\n"
             "\n"
             "Usage:\n"
             "  imgpipe [run] IN OUT [options]  folder to folder, or file to file or folder;\n"
             "                                  - is stdin or stdout\n"
             "  imgpipe diff EXPECTED ACTUAL    compare two files or two folders\n"
             "  imgpipe hist IN                 the histogram of a file or a folder\n"
             "  imgpipe info IN                 each file's size, hash and figures, as JSON\n"
             "  imgpipe bench [--ops CHAIN]     from which size the GPU pays\n"
             "  imgpipe ops [NAME]              list the ops, or describe one\n"
             "  imgpipe devices                 list the CPU and the GPUs\n"
             "  imgpipe COMMAND --help          the options of another command than run",
             "OUT mirrors IN. A mask that would go to a lossy format is written as PNG.\n"
             "A tar file or a scanned PDF stays one. OUT.tar or OUT.pdf takes all the inputs.\n"
             "Exit status: 0 all well; 1 a file failed; 2 could not start; 130 interrupted."},
    [DIFF] = {"diff",
              "Usage: imgpipe diff EXPECTED ACTUAL [options]\n"
              "Compares the pixels of two files or two folders, exactly by default.",
              "Each line of --rules is a path or a glob, and then --tolerance, --allow, --ignore\n"
              "or --page N[-M], as in: screens/**/*.png --ignore 90x24:710:6 # the clock\n"
              "A rule overrides the flags and the rules above it, but boxes add up.\n"
              "Exit status: 0 the same; 1 a file differs, is missing, extra or unreadable;\n"
              "2 could not start; 130 interrupted."},
    [HIST] = {"hist",
              "Usage: imgpipe hist IN [options]\n"
              "Counts the levels in each channel of a file, or of a whole folder.",
              NULL},
    [INFO] = {"info",
              "Usage: imgpipe info IN [options]\n"
              "Prints a line of JSON for each file, with its size, pixel hash, mean, deviation\n"
              "and sharpness, and last a summary with the set's mean and deviation.",
              "Exit status: 0 all well; 1 a file failed; 2 could not start; 130 interrupted."},
    [BENCH] = {"bench",
               "Usage: imgpipe bench [options]\n"
               "Times a chain, by default gray,thresh, on the CPU and the GPU by size.",
               NULL},
    [OPS] = {"ops", "Usage: imgpipe ops [NAME]\nLists the ops, or describes one.", NULL},
    [DEVICES] = {"devices", "Usage: imgpipe devices\nLists the CPU and the GPUs.", NULL},
};

void arguments_print_help(Verb verb)
{
    printf("%s\n\nOptions:\n", verbs[verb].before_flags);
    for (const Flag *flag = flags; flag < flags + FLAG_COUNT; flag++)
        if (flag->verbs >> verb & 1)
            printf("  --%s %-*s %s\n", flag->name, 15 - (int)strlen(flag->name),
                   flag->value ? flag->value : "", flag->help);
    if (verbs[verb].after_flags)
        printf("\n%s\n", verbs[verb].after_flags);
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

static bool apply(const Flag *flag, const char *value, imgpipe_context *context,
                  Arguments *arguments)
{
    const bool is_chain = flag->field == offsetof(Arguments, chain);
    if (flag->value && (!value || (!*value && !is_chain))) {
        message("--%s needs a value: %s", flag->name, flag->help);
        return false;
    }
    if (!flag->value && value) {
        message("--%s takes no value", flag->name);
        return false;
    }
    if (is_chain && arguments->chain) {
        message("--ops is given twice; join the ops with a comma");
        return false;
    }
    const bool negated = !strncmp(flag->name, "no-", 3);
    if (!flag->value)
        value = negated ? "no" : "yes";
    if (flag->field)
        *(const char **)((char *)arguments + flag->field) = value;
    if (!flag->is_option || !imgpipe_set(context, flag->name + (negated ? 3 : 0), value))
        return true;
    message("%s", imgpipe_error());
    return false;
}

/* Takes the verb off the words, and checks that it has a use for each flag that was given. */
static bool take_verb(Arguments *arguments, const bool given[FLAG_COUNT])
{
    for (Verb verb = RUN; arguments->word_count && verb < VERB_COUNT; verb++)
        if (!strcmp(arguments->words[0], verbs[verb].name)) {
            arguments->verb = verb;
            arguments->words++;
            arguments->word_count--;
            break;
        }
    const char *name = verbs[arguments->verb].name;
    for (int i = 0; i < FLAG_COUNT; i++)
        if (given[i] && !(flags[i].verbs >> arguments->verb & 1)) {
            message("%s has no option --%s; imgpipe %s --help lists them", name, flags[i].name,
                    name);
            return false;
        }
    return true;
}

/* Not getopt_long, which accepts abbreviations that any new flag could break. */
bool arguments_parse(int argc, char **argv, imgpipe_context *context, Arguments *arguments)
{
    *arguments = (Arguments){.words = argv};
    bool flags_ended = false, given[FLAG_COUNT] = {0};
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
        given[flag - flags] = true;
    }
    return take_verb(arguments, given);
}

bool names_a_format(const char *path)
{
    const char *dot = strrchr(path, '.');
    imgpipe_context *context = NULL;
    const bool does = dot && strcasecmp(dot, ".auto") != 0 && !imgpipe_context_new(&context) &&
                      !imgpipe_set(context, "format", dot + 1);
    imgpipe_context_free(context);
    return does;
}

/* The command. It ignores the user's locale, so that it reads and prints alike everywhere. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/cli/commands.h"
#include "src/cli/messages.h"

static int describe(const imgpipe_context *context, const char *topic)
{
    char *text;
    if (imgpipe_describe(context, topic, &text)) {
        message("%s", imgpipe_error());
        return EXIT_USAGE;
    }
    printf("%s", text);
    imgpipe_free(text);
    return EXIT_SUCCESS;
}

static int command_ops(imgpipe_context *context, const Arguments *arguments)
{
    if (arguments->word_count <= 1)
        return describe(context, arguments->word_count ? arguments->words[0] : "ops");
    message("ops takes one op's name, or none");
    return EXIT_USAGE;
}

static int command_devices(imgpipe_context *context, const Arguments *arguments)
{
    if (!arguments->word_count)
        return describe(context, "devices");
    message("devices takes no arguments");
    return EXIT_USAGE;
}

static Command *const commands[VERB_COUNT] = {
    [RUN] = command_run,        [DIFF] = command_diff,   [HIST] = command_hist,
    [INFO] = command_info,      [BENCH] = command_bench, [OPS] = command_ops,
    [DEVICES] = command_devices};

static int dispatch(imgpipe_context *context, int argc, char **argv)
{
    Arguments arguments;
    if (!arguments_parse(argc, argv, context, &arguments))
        return EXIT_USAGE;
    if (arguments.help || argc < 2) {
        arguments_print_help(arguments.verb);
        return arguments.help ? EXIT_SUCCESS : EXIT_USAGE;
    }
    if (arguments.version) {
        printf("imgpipe %s\n", imgpipe_version());
        return EXIT_SUCCESS;
    }
    return commands[arguments.verb](context, &arguments);
}

int main(int argc, char **argv)
{
    messages_silence_libraries();
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    imgpipe_context *context;
    if (imgpipe_context_new(&context)) {
        message("%s", imgpipe_error());
        return EXIT_USAGE;
    }
    const int status = dispatch(context, argc, argv);
    imgpipe_context_free(context);
    if (!fflush(stdout) && !ferror(stdout))
        return status;
    message("can't write to stdout");
    return status ? status : EXIT_FAILURE;
}

/* ffdl-learner: the training core. It runs alone, and knows nothing of the platform. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "train/train.h"

static const struct verb {
    const char *name, *arguments, *help;
    struct err *(*run)(int argc, char *const *argv);
} verbs[] = {
    { "train", "MODEL [FLAG...]", "Train the model that a YAML file describes", train_command },
};

static void print_help(FILE *to)
{
    fputs("Usage: ffdl-learner VERB ...\n\n", to);
    for (size_t i = 0; i < COUNT(verbs); i++)
        fprintf(to, "  %s %-20s %s\n", verbs[i].name, verbs[i].arguments, verbs[i].help);
    fputs("\n`ffdl-learner VERB -h` lists a verb's flags, and `ffdl-learner --version` gives the version.\n", to);
}

static struct err *dispatch(const char *word, int argc, char *const *argv)
{
    for (size_t i = 0; i < COUNT(verbs); i++)
        if (text_equal(word, verbs[i].name))
            return verbs[i].run(argc, argv);
    if (text_equal(word, "-h") || text_equal(word, "--help") || text_equal(word, "help"))
        print_help(stdout);
    else if (text_equal(word, "--version"))
        puts("ffdl-learner " FFDL_VERSION);
    else
        return err_new(ERR_INVALID, "unknown verb '%s'; -h lists the verbs", word);
    return NULL;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0); /* users follow the log through a pipe */
    if (argc < 2) {
        print_help(stderr);
        return EXIT_FAILURE;
    }
    AUTO(err) err = dispatch(argv[1], argc - 2, argv + 2);
    if (err)
        fprintf(stderr, "ffdl-learner: %s\n", err->message);
    return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

#include "verbs/verbs.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const struct flag no_flags[] = { { 0 } };

static void print_verbs(struct arena *arena, const struct program *program, FILE *to)
{
    fprintf(to, "%s\n\nUsage: %s VERB [ARGUMENTS] [FLAGS]\n\n", program->summary, program->name);
    for (const struct verb *verb = program->verbs; verb->name; verb++)
        fprintf(to, "  %-26s %s\n", arena_printf(arena, "%s %s", verb->name, verb->arguments), verb->summary);
    fprintf(to, "\n`%s VERB -h` lists a verb's flags. %s\n", program->name, program->epilogue);
}

static void print_verb(const struct program *program, const struct verb *verb)
{
    printf("%s\n\nUsage: %s %s%s%s%s\n", verb->summary, program->name, verb->name, *verb->arguments ? " " : "",
           verb->arguments, verb->flags ? " [FLAGS]\n" : "");
    flags_print(verb->flags ? verb->flags : no_flags, stdout);
}

static int fail(const struct program *program, struct err *err, int status)
{
    fflush(stdout);
    fprintf(stderr, "%s%s\n", program->failure, err->message);
    err_free(err);
    return status;
}

static size_t count_words(const char *text)
{
    size_t count = *text != '\0';
    while ((text = strchr(text, ' ')))
        count++, text++;
    return count;
}

static struct err *check_count(const struct program *program, const struct verb *verb, size_t count)
{
    bool open_ended = text_ends_with(verb->arguments, "...]");
    size_t needed = count_words(verb->arguments) - open_ended;
    if (count == needed || (open_ended && count > needed))
        return NULL;
    return err_new(ERR_INVALID, "too %s arguments; the usage is `%s %s%s%s`", count < needed ? "few" : "many",
                   program->name, verb->name, *verb->arguments ? " " : "", verb->arguments);
}

static int run_verb(struct arena *arena, const struct program *program, const struct verb *verb, int argc,
                    char *const *argv)
{
    struct words words;
    struct err *err = flags_parse(arena, verb->flags ? verb->flags : no_flags, argc, argv, &words);
    if (!err && words.help) {
        print_verb(program, verb);
        return EXIT_SUCCESS;
    }
    err = err ? err : check_count(program, verb, words.count);
    if (err)
        return fail(program, err, EXIT_USAGE);
    *ARENA_PUSH(arena, words.items, words.count) = NULL;
    err = verb->run(arena, words.items);
    if (!err && fflush(stdout) != 0)
        err = err_errno("cannot write the output");
    return err ? fail(program, err, EXIT_FAILURE) : EXIT_SUCCESS;
}

static struct err *refuse_verb(struct arena *arena, const struct program *program, const char *word)
{
    const char **names = NULL;
    size_t count = 0;
    const struct verb *verb = program->verbs;
    do
        *ARENA_PUSH(arena, names, count) = verb->name;
    while (verb++->name);
    const char *nearest = text_nearest(word, names);
    return nearest ? err_new(ERR_INVALID, "unknown verb '%s'; did you mean '%s'?", word, nearest)
                   : err_new(ERR_INVALID, "unknown verb '%s'; the verbs are %s", word, text_join(arena, names));
}

int verbs_main(const struct program *program, int argc, char *const *argv)
{
    AUTO(arena) arena = arena_new();
    if (argc < 2) {
        print_verbs(arena, program, stderr);
        return EXIT_USAGE;
    }
    if (text_equal(argv[1], "--version")) {
        printf("%s %s\n", program->name, FFDL_VERSION);
        return EXIT_SUCCESS;
    }
    bool help = text_equal(argv[1], "help") || text_equal(argv[1], "-h") || text_equal(argv[1], "--help");
    if (help && argc == 2) {
        print_verbs(arena, program, stdout);
        return EXIT_SUCCESS;
    }
    const char *word = argv[1 + help];
    const struct verb *verb = program->verbs;
    while (verb->name && !text_equal(verb->name, word))
        verb++;
    if (!verb->name)
        return fail(program, refuse_verb(arena, program, word), EXIT_UNKNOWN_VERB);
    return help ? run_verb(arena, program, verb, 1, (char *const[]){ "-h" })
                : run_verb(arena, program, verb, argc - 2, argv + 2);
}

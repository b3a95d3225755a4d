/* ffdl: the command-line client of the REST API. */
#include "cli/commands.h"
#include "cli/output.h"

int main(int argc, char **argv)
{
    AUTO(arena) arena = arena_new();
    cli_program.failure = arena_printf(arena, "%s\n", output_paint(arena, stderr, RED, "FAILED"));
    int status = verbs_main(&cli_program, argc, argv);
    return cli_outcome ? cli_outcome : status;
}

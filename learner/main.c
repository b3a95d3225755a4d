/* ffdl-learner: the training core. It runs alone, and knows nothing of the platform. */
#include "commands/commands.h"
#include "commands/copies.h"
#include "verbs/verbs.h"

static const struct verb verbs[] = {
    { "train", "MODEL", "Train the model that a YAML file describes; a flag wins over the file", train_flags,
      train_command },
    { "cluster", "MODEL", "Train it with several workers, and perhaps parameter servers, all on this machine",
      cluster_flags, cluster_command },
    { "check", "MODEL", "Show a model's shapes, parameters, FLOPs and memory, without training", check_flags,
      check_command },
    { "evaluate", "RESULTS", "Test a trained model: a results folder, or a file of weights in one", evaluate_flags,
      evaluate_command },
    { "predict", "RESULTS [PATH...]", "Apply a trained model to files of new samples, or have it write text",
      predict_flags, predict_command },
    { "serve", "[RESULTS]", "Answer requests for a trained model's predictions, over REST and gRPC", serve_flags,
      serve_command },
    { 0 },
};

static const struct program program = {
    .name = "ffdl-learner",
    .summary = "Trains neural networks, and uses those that it has trained.",
    .epilogue = "SIGTERM or Ctrl-C ends training early, and keeps the model.",
    .verbs = verbs,
    .failure = "ffdl-learner: ",
};

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0); /* users follow the log through a pipe */
    copies_remember(argv);
    return verbs_main(&program, argc, argv);
}

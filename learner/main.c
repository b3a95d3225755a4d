/* ffdl-learner: the training core. It runs alone, and knows nothing of the platform. */
#include "train/train.h"
#include "verbs/verbs.h"

static const struct verb verbs[] = {
    { "train", "MODEL", "Train the model that a YAML file describes; a flag wins over the file", train_flags,
      train_command },
    { 0 },
};

static const struct program program = {
    .name = "ffdl-learner",
    .summary = "Trains neural networks, and writes model.safetensors and summary.json.",
    .epilogue = "SIGTERM or Ctrl-C ends training early, and keeps the model.",
    .verbs = verbs,
    .failure = "ffdl-learner: ",
};

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0); /* users follow the log through a pipe */
    return verbs_main(&program, argc, argv);
}

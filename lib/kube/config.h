/* Where a Kubernetes API server is, and who we are to it. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

/* One of the two, or neither. */
struct kube_pem {
    const char *file, *text;
};

/* A program that prints a token. */
struct kube_plugin {
    const char **argv, **env; /* up to a NULL; `argv` is NULL if there is none */
    const char *api_version;
};

/* What is not given is NULL. */
struct kube_config {
    const char *server; /* with no slash at its end */
    const char *namespace;
    struct kube_pem authority, certificate, key;
    const char *token, *token_file;
    struct kube_plugin plugin;
};

/* Reads a kubeconfig, and opens no file. Its relative paths are taken from the folder of `file`. A NULL `context` is
 * its current one. What we cannot honour is ERR_INVALID, and never ignored. No message quotes a secret. */
MUST_USE struct err *kube_config_parse(struct arena *arena, const char *file, const char *text, size_t length,
                                       const char *context, struct kube_config *config);
/* The first there is of: `file`, $KUBECONFIG, this pod's service account, and ~/.kube/config. */
MUST_USE struct err *kube_config_find(struct arena *arena, const char *file, const char *context,
                                      struct kube_config *config);

#include "given.h"

struct manifest given_manifest(struct findings *findings, const char *members, const char *more)
{
    const char *text = arena_printf(findings->arena,
                                    "name: s\nframework: {name: native, version: 1, command: bash run.sh}\n"
                                    "hyperparams: {kept: 7, x: 0}\nsweep: {metric: m, goal: maximize, %s}\n%s",
                                    members, more);
    const struct yml *root;
    struct manifest spec;
    CHECK_OK(yml_parse(findings->arena, "m.yml", text, strlen(text), &root));
    manifest_read(findings->arena, root, (struct variables){ 0 }, &spec, findings);
    return spec;
}

struct manifest given_sweep(struct arena *arena, const char *members)
{
    struct findings findings = { .arena = arena };
    const struct manifest spec = given_manifest(&findings, members, "");
    cr_assert_eq(findings.count_of[FINDING_ERROR], 0, "%s", findings_text(&findings, FINDING_ERROR));
    return spec;
}

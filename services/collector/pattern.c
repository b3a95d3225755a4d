#include "collector/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "collector/metric.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define CLOCK "[0-9]{2}:[0-9]{2}:[0-9]{2}"
#define ZONE "[-+][0-9]{2}:[0-9]{2}"

enum { HEAP_KIB_MAX = 16 << 10 };

struct pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    const char *text; /* of the last match */
};

static const struct {
    const char *name, *regex;
} shorthands[] = {
    { "INT", "[-+]?[0-9]+" },
    { "FLOAT", "[-+]?(?:(?:[0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(?:[eE][-+]?[0-9]+)?|\\b(?i:nan|inf|infinity)\\b)" },
    { "INT_ANY", "[-+]?(?:0[xX][0-9a-fA-F]+|[0-9]+)" },
    { "HEX", "[-+]?(?:0[xX])?[0-9a-fA-F]+" },
    { "TIMESTAMP", "[0-9]{4}-[0-9]{2}-[0-9]{2}T" CLOCK "(?:\\.[0-9]+)?(?:Z|" ZONE ")|" ZONE },
    { "GLOG_STAMP", "[EFIW][0-9]{4}\\s+" CLOCK "\\.[0-9]+" },
};

/* Each of the next three takes what it has dealt with from `*at`. */
static struct err *expand_shorthand(const char **at, struct buf *out)
{
    const char *name = *at + strlen("%{"), *end = strchr(name, '}');
    int length = (int)strcspn(name, ":}");
    for (size_t i = 0; end && i < COUNT(shorthands); i++) {
        if (strncmp(shorthands[i].name, name, length) != 0 || shorthands[i].name[length])
            continue;
        if (name + length == end)
            buf_printf(out, "(?:%s)", shorthands[i].regex);
        else
            buf_printf(out, "(?P<%.*s>%s)", (int)(end - name - length - 1), name + length + 1, shorthands[i].regex);
        *at = end + 1;
        return NULL;
    }
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_INVALID,
                   "%%{%s is not known; write %%{NAME} or %%{NAME:capture} with INT, FLOAT, INT_ANY, HEX, TIMESTAMP or "
                   "GLOG_STAMP",
                   text_printable(scratch, arena_printf(scratch, "%.*s", MIN(length + 1, 40), name)));
}

static void translate_escape(const char **at, struct buf *out)
{
    char letter = (*at)[1];
    size_t digits = letter == 'u' ? 4 : letter == 'U' ? 8 : 0, taken = letter ? 2 : 1;
    if (digits > 0 && strspn(*at + 2, HEX_DIGITS) >= digits) {
        buf_printf(out, "\\x{%.*s}", (int)digits, *at + 2);
        taken += digits;
    } else if (letter == 'Z' || letter == 'v') {
        buf_puts(out, letter == 'Z' ? "\\z" : "\\x0b");
    } else {
        buf_append(out, *at, taken);
    }
    *at += taken;
}

/* PCRE2 has no inline flags for Unicode, but an option. */
static void translate_flags(const char **at, struct buf *out, uint32_t *options)
{
    buf_puts(out, "(?");
    for (*at += 2; **at && strchr("aimsux", **at); ++*at)
        if (**at == 'a')
            *options &= ~PCRE2_UCP;
        else if (**at != 'u')
            buf_append(out, *at, 1);
}

/* Rewrites the few things that PCRE2 lacks, or would take in another sense than Python. */
static struct err *translate(const char *at, struct buf *out, uint32_t *options)
{
    const char *set = NULL; /* the first member of the [set] that we are in */
    while (*at) {
        if (*at == '\\') {
            translate_escape(&at, out);
        } else if (!set && text_starts_with(at, "%{") && isalpha((unsigned char)at[2])) {
            TRY(expand_shorthand(&at, out));
        } else if (!set && text_starts_with(at, "(?")) {
            translate_flags(&at, out, options);
        } else if (!set && text_starts_with(at, "{,") && at[2 + strspn(at + 2, DIGITS)] == '}') {
            buf_puts(out, "{0");
            at++;
        } else {
            if (!set && *at == '[')
                set = at + 1 + (at[1] == '^');
            else if (set && *at == ']' && at != set)
                set = NULL;
            buf_append(out, at++, 1);
        }
    }
    return NULL;
}

static const char *capture_named(const char *value)
{
    return value[0] == '$' && (isalpha((unsigned char)value[1]) || value[1] == '_') ? value + 1 : NULL;
}

static struct err *check_fields(const pcre2_code *code, const struct metric_field *fields, size_t count)
{
    AUTO(arena) scratch = arena_new();
    for (const struct metric_field *field = fields; count-- > 0; field++) {
        const char *capture = capture_named(field->value);
        TRY(metric_check_name("a key", field->key));
        if (!capture || pcre2_substring_number_from_name(code, (PCRE2_SPTR)capture) > 0)
            continue;
        capture = text_printable(scratch, arena_printf(scratch, "%.40s", capture));
        return err_new(ERR_INVALID, "`%s` is $%s, which the regex does not capture; add %%{FLOAT:%s} or (?P<%s>...)",
                       field->key, capture, capture, capture);
    }
    return NULL;
}

static struct err *compile(const char *regex, pcre2_code **code)
{
    AUTO_BUF translated = { 0 };
    uint32_t options = PCRE2_ANCHORED | PCRE2_MULTILINE | PCRE2_DOTALL | PCRE2_ALT_CIRCUMFLEX | PCRE2_UTF | PCRE2_UCP |
                       PCRE2_NEVER_BACKSLASH_C;
    if (text_empty(regex) || strlen(regex) > PATTERN_BYTES_MAX)
        return err_new(ERR_INVALID, "the regex must have from 1 to %d bytes", PATTERN_BYTES_MAX);
    TRY(translate(regex, &translated, &options));
    int problem;
    size_t offset;
    *code = pcre2_compile((PCRE2_SPTR)translated.data, translated.length, options, &problem, &offset, NULL);
    if (*code)
        return NULL;
    char message[256];
    pcre2_get_error_message(problem, (PCRE2_UCHAR *)message, sizeof message);
    AUTO(arena) scratch = arena_new();
    size_t shown = MIN(offset, 30);
    return err_new(ERR_INVALID, "the regex does not compile: %s, at or after '%s'; it takes Python's syntax", message,
                   text_printable(scratch, arena_copy(scratch, translated.data + offset - shown, shown)));
}

struct err *pattern_compile(const struct metric_group *group, struct pattern **out)
{
    AUTO(pattern) pattern = memory_new(sizeof *pattern);
    TRY(metric_check_name("a group's label", group->label));
    TRY(compile(group->regex, &pattern->code));
    TRY(check_fields(pattern->code, group->etimes, group->n_etimes));
    TRY(check_fields(pattern->code, group->scalars, group->n_scalars));
    pattern->match = memory_check(pcre2_match_data_create_from_pattern(pattern->code, NULL));
    pattern->limits = memory_check(pcre2_match_context_create(NULL));
    pcre2_set_match_limit(pattern->limits, PATTERN_STEPS_MAX);
    pcre2_set_heap_limit(pattern->limits, HEAP_KIB_MAX);
    *out = TAKE(pattern);
    return NULL;
}

struct err *pattern_check(const struct metric_group *group)
{
    AUTO(pattern) pattern = NULL;
    return pattern_compile(group, &pattern);
}

void pattern_free(struct pattern *pattern)
{
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}

enum pattern_outcome pattern_match(struct pattern *pattern, const char *text, size_t length)
{
    pattern->text = text;
    int result = pcre2_match(pattern->code, (PCRE2_SPTR)text, length, 0, PCRE2_PARTIAL_SOFT | PCRE2_NO_UTF_CHECK,
                             pattern->match, pattern->limits);
    return result >= 0                     ? PATTERN_MATCH
           : result == PCRE2_ERROR_NOMATCH ? PATTERN_MISS
           : result == PCRE2_ERROR_PARTIAL ? PATTERN_PARTIAL
                                           : PATTERN_TOO_COSTLY;
}

const char *pattern_value(const struct pattern *pattern, struct arena *arena, const char *value)
{
    const char *capture = capture_named(value);
    if (!capture)
        return value;
    int number = pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR)capture);
    size_t length;
    if (pcre2_substring_length_bynumber(pattern->match, number, &length) != 0)
        return NULL;
    return arena_copy(arena, pattern->text + pcre2_get_ovector_pointer(pattern->match)[2 * number], length);
}

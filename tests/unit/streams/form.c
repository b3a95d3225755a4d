#include "support/support.h"

#include "base/buf.h"
#include "http_server/form.h"

#define TYPE "multipart/form-data; boundary=edge"
#define HEAD "Content-Disposition: form-data; name=\"a\"\r\n\r\n"

static struct err *note_part(void *story, const char *name, const char *filename)
{
    buf_printf(story, "<%s|%s>", name ? name : "-", filename ? filename : "-");
    return NULL;
}

static struct err *note_bytes(void *story, const char *bytes, size_t count)
{
    buf_append(story, bytes, count);
    return NULL;
}

static struct err *read_form(const char *type, const char *body, size_t step, struct buf *story)
{
    AUTO(form) form = NULL;
    TRY(form_open(type, (struct form_sink){ note_part, note_bytes, story }, &form));
    for (size_t at = 0, length = strlen(body); at < length; at += step)
        TRY(form_feed(form, body + at, MIN(step, length - at)));
    return form_finish(form);
}

Test(form, what_clients_send_is_read_alike_in_pieces_of_any_size)
{
    static const struct {
        const char *type, *body, *story;
    } cases[] = {
        { TYPE, "--edge\r\n" HEAD "1\r\n--edg\r\n--edge\r\n" HEAD "\r\n--edge--\r\n", "<a|->1\r\n--edg<a|->" },
        { "multipart/form-data; boundary=\"a b;c\"", /* .NET */
          "--a b;c\r\nContent-Type: text/plain\r\n"
          "Content-Disposition: form-data; name=manifest; filename=m.yml; filename*=utf-8''m.yml\r\n\r\nx\r\n--a b;c--",
          "<manifest|m.yml>x" },
        { "Multipart/Form-Data;charset=UTF-8;BOUNDARY=edge ; x=y", /* Java */
          "preamble\r\n--edge \t\r\ncontent-disposition:form-data;filename=\"name=b\";name=\"a\"\r\n\r\nx\r\n"
          "--edge--\r\n\r\nmore\r\n--edge\r\n" HEAD "y",
          "<a|name=b>x" },
        { TYPE,
          "--edge\r\nContent-Disposition: form-data; name=a; filename=\"C:\\m \\\"1\\\";.yml\"\r\n\r\n\r\n--edge--",
          "<a|C:\\m \"1\";.yml>" },
        { TYPE, "--edge\r\n\r\nno headers\r\n--edge--", "<-|->no headers" },
        { TYPE, "--edge--\r\n", "" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        for (size_t step = 1; step <= strlen(cases[i].body); step++) {
            AUTO_BUF story = { 0 };
            CHECK_OK(read_form(cases[i].type, cases[i].body, step, &story));
            cr_assert_str_eq(buf_text(&story), cases[i].story, "case %zu, by %zu: %s", i, step, buf_text(&story));
        }
}

Test(form, one_that_is_cut_off_anywhere_is_refused)
{
    static const char whole[] = "--edge\r\n" HEAD "x\r\n--edge--";
    AUTO(arena) arena = arena_new();
    AUTO_BUF story = { 0 };
    for (size_t length = 0; length < strlen(whole); length++)
        CHECK_ERR(read_form(TYPE, arena_copy(arena, whole, length), 7, &story), ERR_INVALID, "cut off");
}

Test(form, one_with_no_boundary_or_with_endless_headers_is_refused)
{
    AUTO(arena) arena = arena_new();
    AUTO_BUF story = { 0 };
    CHECK_ERR(read_form(NULL, "", 1, &story), ERR_INVALID, "no usable boundary");
    CHECK_ERR(read_form("multipart/form-data; boundary", "", 1, &story), ERR_INVALID, "no usable boundary");
    CHECK_ERR(read_form("multipart/form-data; boundary=\"", "", 1, &story), ERR_INVALID, "no usable boundary");
    const char *body = arena_printf(arena, "--edge\r\nX: %20000d\r\n" HEAD "\r\n--edge--", 0);
    CHECK_ERR(read_form(TYPE, body, 1000, &story), ERR_INVALID, "malformed");
}

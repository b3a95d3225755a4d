#include "support/support.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "tree/tree.h"

/* root/ holds in/file and links of every kind; outside/secret lies beside it. */
static int given_root(struct arena *arena)
{
    const char *secret = test_file(arena, "outside/secret", "secret", 6);
    test_file(arena, "root/in/file", "file", 4);
    int root = open(arena_printf(arena, "%s/root", test_folder()), O_RDONLY | O_DIRECTORY);
    CHECK_OK(tree_create_link(root, "absolute", secret));
    CHECK_OK(tree_create_link(root, "in/climbing", "../../outside/secret"));
    CHECK_OK(tree_create_link(root, "folder", "../outside"));
    CHECK_OK(tree_create_link(root, "inward", "/in/file"));
    return root;
}

Test(tree, reading_follows_a_link_only_within_the_root)
{
    static const char *const outward[] = { "absolute", "in/climbing", "folder/secret", "../outside/secret" };
    AUTO(arena) arena = arena_new();
    AUTO_FD root = given_root(arena);
    AUTO_FD fd = -1;
    AUTO_BUF text = { 0 };
    for (size_t i = 0; i < COUNT(outward); i++)
        CHECK_ERR(tree_open_file(root, outward[i], &fd), ERR_INVALID, "leads to no file");
    CHECK_ERR(tree_open_file(root, "in", &fd), ERR_INVALID, "not a regular file");
    CHECK_OK(tree_open_file(root, "inward", &fd));
    CHECK_OK(file_read_fd(fd, 10, &text));
    cr_assert_str_eq(buf_text(&text), "file");
}

Test(tree, writing_follows_no_link_and_no_dots)
{
    AUTO(arena) arena = arena_new();
    AUTO_FD root = given_root(arena);
    AUTO_FD fd = -1;
    CHECK_ERR(tree_create_file(root, "absolute", 0644, &fd), ERR_INVALID, "a folder or a link");
    CHECK_ERR(tree_create_file(root, "folder/new", 0644, &fd), ERR_INVALID, "'folder' is a file or a link");
    CHECK_ERR(tree_create_file(root, "in/../../new", 0644, &fd), ERR_INVALID, "'..'");
    CHECK_OK(tree_create_file(root, "/a//./b", 0644, &fd));
    cr_assert_eq(faccessat(root, "a/b", F_OK, 0), 0);
}

static struct err *note_path(void *context, struct tree_entry *entry)
{
    buf_printf(context, "%s ", entry->path);
    return NULL;
}

Test(tree, a_walk_goes_by_name_and_enters_no_link)
{
    AUTO(arena) arena = arena_new();
    AUTO_FD root = given_root(arena);
    AUTO_BUF seen = { 0 };
    CHECK_OK(tree_walk(root, note_path, &seen));
    cr_assert_str_eq(buf_text(&seen), "absolute folder in in/climbing in/file inward ");
}

static struct err *remove_the_others(void *context, struct tree_entry *entry)
{
    static const char *const names[] = { "absolute", "folder", "in", "inward" };
    ++*(int *)context;
    for (size_t i = 0; i < COUNT(names); i++)
        TRY(tree_remove(entry->folder, names[i]));
    return NULL;
}

Test(tree, a_scan_sees_what_a_walk_does_and_passes_over_what_vanishes)
{
    AUTO(arena) arena = arena_new();
    AUTO_FD root = given_root(arena);
    AUTO_BUF seen = { 0 };
    CHECK_OK(tree_scan(root, note_path, &seen));
    cr_assert_eq(seen.length, strlen("absolute folder in in/climbing in/file inward "));
    cr_assert(strstr(seen.data, "in in/"));
    int visits = 0;
    CHECK_OK(tree_scan(root, remove_the_others, &visits));
    cr_assert_eq(visits, 1);
}

Test(tree, a_file_made_twice_is_two_files_so_their_writers_cannot_mix)
{
    AUTO(arena) arena = arena_new();
    AUTO_FD root = given_root(arena);
    AUTO_FD first = -1;
    AUTO_FD second = -1;
    CHECK_OK(tree_create_file(root, "a/b", 0644, &first));
    CHECK_OK(tree_create_file(root, "a//b", 0644, &second));
    CHECK_OK(file_write_all(first, "late", 4));
    cr_assert_eq(lseek(second, 0, SEEK_END), 0);
}

Test(tree, removal_copes_with_any_depth_and_mode_and_spares_what_links_lead_to)
{
    AUTO(arena) arena = arena_new();
    AUTO_FD folder = given_root(arena);
    for (int depth = 0; depth < 3000; depth++) {
        AUTO_FD parent = folder;
        cr_assert_eq(mkdirat(parent, "deep-0", 0700), 0);
        folder = openat(parent, "deep-0", O_RDONLY | O_DIRECTORY);
        fchmod(parent, 0);
    }
    AUTO_FD top = open(test_folder(), O_RDONLY | O_DIRECTORY);
    AUTO_BUF left = { 0 };
    CHECK_OK(tree_remove(top, "root"));
    CHECK_OK(tree_remove(top, "root"));
    CHECK_OK(tree_walk(top, note_path, &left));
    cr_assert_str_eq(buf_text(&left), "outside outside/secret ");
}

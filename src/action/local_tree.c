#include "action/local_tree.h"

#include "base/file.h"

#include <sys/stat.h>

/* The directories above the one being walked, so that a link back to one of them stays a link. */
struct ancestry {
    const struct ancestry *parent;
    dev_t device;
    ino_t inode;
};

static int walk(struct mb_local_tree *tree, const char *source, const char *name,
                const struct ancestry *above, struct mb_error *err);

static int add_entry(struct mb_local_tree *tree, enum mb_entry_kind kind, const char *source,
                     const char *name, struct mb_error *err)
{
    if (!mb_grow(&tree->entries, tree->count, sizeof *tree->entries))
        return mb_fail_memory(err);
    struct mb_tree_entry *entry = &tree->entries[tree->count++];
    *entry = (struct mb_tree_entry){kind, strdup(source), strdup(name)};
    return entry->source && entry->name ? 0 : mb_fail_memory(err);
}

static int walk_directory(struct mb_local_tree *tree, const char *source, const char *name,
                          const struct ancestry *self, struct mb_error *err)
{
    mb_auto_strv struct mb_strv children = {0};
    size_t first = tree->count;

    if (mb_list_dir(source, &children, err) < 0)
        return -1;
    for (size_t i = 0; i < children.count; i++) {
        mb_auto_free char *child = mb_path_join(source, children.items[i]);
        mb_auto_free char *child_name = mb_path_join(name, children.items[i]);
        if (!child || !child_name)
            return mb_fail_memory(err);
        if (walk(tree, child, child_name, self, err) < 0)
            return -1;
    }
    for (size_t i = first; i < tree->count; i++)
        if (tree->entries[i].kind == MB_ENTRY_FILE)
            return 0;
    return add_entry(tree, MB_ENTRY_DIRECTORY, source, name, err);
}

static bool is_ancestor(const struct ancestry *above, const struct stat *status)
{
    for (; above; above = above->parent)
        if (above->device == status->st_dev && above->inode == status->st_ino)
            return true;
    return false;
}

static int walk(struct mb_local_tree *tree, const char *source, const char *name,
                const struct ancestry *above, struct mb_error *err)
{
    struct stat status;

    if (lstat(source, &status) < 0)
        return mb_fail_errno(err, "cannot read %s", source);
    if (S_ISLNK(status.st_mode) && ((above && !tree->follow_links) || stat(source, &status) < 0 ||
                                    is_ancestor(above, &status)))
        return add_entry(tree, MB_ENTRY_LINK, source, name, err);
    if (S_ISDIR(status.st_mode))
        return walk_directory(tree, source, name,
                              &(struct ancestry){above, status.st_dev, status.st_ino}, err);
    if (!S_ISREG(status.st_mode))
        return mb_fail(err, MB_ERR_INPUT, "%s is not a file, a directory or a link", source);
    return add_entry(tree, MB_ENTRY_FILE, source, name, err);
}

int mb_local_tree_read(struct mb_local_tree *tree, const char *source, const char *name,
                       struct mb_error *err)
{
    return walk(tree, source, name, NULL, err);
}

void mb_local_tree_free(struct mb_local_tree *tree)
{
    for (size_t i = 0; i < tree->count; i++) {
        free(tree->entries[i].source);
        free(tree->entries[i].name);
    }
    free(tree->entries);
}

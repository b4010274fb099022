/* Tells what kind of source each -i is, and hands it to its reader. */
#include "inventory/sources/readers.h"

#include "base/capture.h"
#include "base/file.h"
#include "base/log.h"
#include "base/regex.h"
#include "base/text.h"
#include "config/config.h"
#include "data/loader.h"
#include "inventory/vars_root.h"

static int read_path(struct mb_inventory *inventory, const char *path, int depth,
                     struct mb_error *err);

/* `line` starts at its first word. */
static bool is_yaml_line(const char *line)
{
    size_t word = strcspn(line, " \t\n");
    const char *next = line + word + strspn(line + word, " \t");

    if (strchr("{%&!?", *line) || mb_after(line, "---") || mb_after(line, "- ") || *next == ':')
        return true;
    return line[word - 1] == ':' && (word < 2 || line[word - 2] != ':');
}

/* Ansible tries each format in turn. To choose one first gives errors that speak of the right one.
 * The first line decides, unless the name promises YAML: then any line of YAML does. */
static bool is_yaml(const char *text, const char *path)
{
    bool promised = mb_ends_with(path, ".yml") || mb_ends_with(path, ".yaml");

    if (mb_ends_with(path, ".json"))
        return true;
    for (; *(text += strspn(text, " \t\n")); text += strcspn(text, "\n")) {
        if (*text == '#' || *text == ';')
            continue;
        if (is_yaml_line(text))
            return true;
        if (!promised)
            break;
    }
    return false;
}

int mb_inventory_read_text(struct mb_inventory *inventory, char *text, const char *path,
                           struct mb_error *err)
{
    if (is_yaml(text, path))
        return mb_inventory_read_yaml(inventory, text, path, err);
    return mb_inventory_read_ini(inventory, text, path, err);
}

struct file {
    const char *path;
    char *absolute;
    struct mb_buf text;
    struct mb_error fault; /* why there is no text */
};

static int read_script(struct mb_inventory *inventory, void *file, struct mb_error *err)
{
    return mb_inventory_read_script(inventory, ((struct file *)file)->absolute, err);
}

static int read_text(struct mb_inventory *inventory, void *arg, struct mb_error *err)
{
    struct file *file = arg;
    bool is_script = mb_after(mb_buf_str(&file->text), "#!/");
    int status =
        file->text.len ? mb_inventory_read_text(inventory, file->text.data, file->path, err) : 0;

    if (status < 0 && is_script)
        return mb_fail_within(err, "%s looks like a script; run chmod +x on it", file->path);
    return status;
}

static int refuse_file(struct mb_inventory *inventory, void *file, struct mb_error *err)
{
    (void)inventory;
    *err = ((struct file *)file)->fault;
    return -1;
}

/* A file that is not text may still be something to a plugin. */
static struct mb_source_reader choose_reader(const struct mb_inventory *inventory,
                                             struct file *file)
{
    if (mb_is_executable(file->path))
        return (struct mb_source_reader){"script", read_script, file};
    if (mb_ends_with(file->path, ".toml"))
        return (struct mb_source_reader){"toml", NULL, NULL};
    if (mb_load_text(mb_config_loader(inventory->config), file->path, &file->text, &file->fault) <
        0)
        return (struct mb_source_reader){NULL, refuse_file, file};
    return (struct mb_source_reader){is_yaml(mb_buf_str(&file->text), file->path) ? "yaml" : "ini",
                                     read_text, file};
}

static int read_file(struct mb_inventory *inventory, const char *path, struct mb_error *err)
{
    struct file file = {.path = path, .absolute = mb_absolute_path(path, err)};

    if (!file.absolute)
        return -1;
    mb_log(inventory->log, MB_LOG_TRACE, NULL, "reading the inventory %s", file.absolute);

    struct mb_source_reader reader = choose_reader(inventory, &file);
    int status = mb_inventory_read_source(inventory, file.absolute, false, &reader, err);
    mb_buf_free(&file.text);
    free(file.absolute);
    return status;
}

/* Returns 1, 0 or -1. */
static int is_ignored(const struct mb_config *config, const char *name, struct mb_error *err)
{
    static const char *const reserved[] = {"group_vars", "host_vars", "vars_plugins", NULL};
    const struct mb_strv *endings = mb_config_list(config, MB_CFG_INVENTORY_IGNORE_EXTENSIONS);
    const struct mb_strv *patterns = mb_config_list(config, MB_CFG_INVENTORY_IGNORE_PATTERNS);
    int ignored = *name == '.' || mb_one_of(name, reserved);

    for (size_t i = 0; i < endings->count && !ignored; i++)
        ignored = mb_ends_with(name, endings->items[i]);
    for (size_t i = 0; i < patterns->count && !ignored; i++) {
        mb_auto_regex struct mb_regex *regex = mb_regex_compile(patterns->items[i], 0, err);
        ignored = regex ? mb_regex_matches(regex, name, err) : -1;
    }
    return ignored < 0 ? mb_fail_within(err, "inventory_ignore_patterns") : ignored;
}

static int read_folder(struct mb_inventory *inventory, const char *dir, int depth,
                       struct mb_error *err)
{
    mb_auto_strv struct mb_strv names = {0};

    if (mb_list_nested_dir(dir, depth, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        mb_auto_free char *path = mb_path_join(dir, names.items[i]);
        int ignored =
            path ? is_ignored(inventory->config, names.items[i], err) : mb_fail_memory(err);
        if (ignored < 0 || (!ignored && read_path(inventory, path, depth + 1, err) < 0))
            return -1;
    }
    return 0;
}

static int read_path(struct mb_inventory *inventory, const char *path, int depth,
                     struct mb_error *err)
{
    return mb_is_dir(path) ? read_folder(inventory, path, depth, err)
                           : read_file(inventory, path, err);
}

static int read_list(struct mb_inventory *inventory, void *list, struct mb_error *err)
{
    mb_auto_strv struct mb_strv entries = {0};

    mb_strv_split(&entries, list, ",");
    if (mb_strv_check(&entries, err) < 0)
        return -1;
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = mb_trim(entries.items[i]);
        if (*entry && mb_inventory_add_entry(inventory, inventory->ungrouped, entry, NULL, err) < 0)
            return -1;
    }
    return 0;
}

int mb_inventory_read_path(struct mb_inventory *inventory, const char *path, struct mb_error *err)
{
    return read_path(inventory, path, 0, err);
}

int mb_inventory_read_list(struct mb_inventory *inventory, const char *list, struct mb_error *err)
{
    const struct mb_source_reader reader = {"host_list", read_list, (char *)list};

    return mb_inventory_read_source(inventory, list, true, &reader, err);
}

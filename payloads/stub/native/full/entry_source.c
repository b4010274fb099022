#include "native/full/unpacking.h"

#include "base/text.h"
#include "native/child.h"
#include "native/full/scratch.h"
#include "native/path.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static struct {
    const char *path;
    struct mb_entry_reader reader;
    const char *stage; /* where the host's tool unpacked it, or NULL */
    bool is_zip;
    const char *prefix; /* "./" if the archive's names start so */
    json_t *listed;     /* the names that tar printed */
    json_t *inodes;     /* the first name of each file that has several */
    void (*visit)(const struct item *item);
} source;

static char *run_tool(const char *const *argv)
{
    struct child tool = {.argv = argv, .program = child_find_tool(argv[0])};

    if (!tool.program)
        module_fail("%s is on the host, so unpacking it needs %s, which the host lacks; an archive "
                    "on the controller needs no tool",
                    source.path, argv[0]);
    child_run(&tool);
    if (tool.start_error || tool.rc != 0)
        module_fail("%s failed to unpack %s: %s", argv[0], source.path,
                    tool.start_error ? strerror(tool.start_error) : mb_trim(tool.err.data));
    return tool.out.data;
}

/* Busybox's tar may be built without the means to tell the compression for itself. */
static void run_tar(const char *magic)
{
    const char *flags = mb_after(magic, "\x1f\x8b")   ? "-xvzf"
                        : mb_after(magic, "BZh")      ? "-xvjf"
                        : mb_after(magic, "\3757zXZ") ? "-xvJf"
                                                      : "-xvf";
    const char *argv[] = {"tar", flags, path_absolute(source.path), "-C", source.stage, NULL};
    char **names = pool_split(run_tool(argv), "\n");

    source.prefix = *names && mb_after(*names, "./") ? "./" : "";
    for (source.listed = json_object(); *names; names++)
        put_bool(source.listed, *names, true);
}

static void unpack_with_tool(void)
{
    char magic[8] = {0};

    if (pread(source.reader.fd, magic, sizeof magic - 1, 0) <= 0)
        module_fail("Invalid archive '%s', the file is 0 bytes", source.path);
    source.stage = scratch_path("unpacked");
    if (mkdir(source.stage, S_IRWXU) < 0)
        module_fail_errno("cannot make %s", source.stage);
    source.prefix = "";
    if ((source.is_zip = mb_after(magic, "PK\3\4") || mb_after(magic, "PK\5\6")))
        run_tool(
            (const char *[]){"unzip", "-qo", path_absolute(source.path), "-d", source.stage, NULL});
    else
        run_tar(magic);
}

void entry_source_open(const char *src)
{
    if (!path_exists(src))
        module_fail("Source '%s' does not exist", src);
    if (!mb_is_file(src))
        module_fail("Source '%s' is not a regular file", src);
    source.path = src;
    if ((source.reader.fd = open(src, O_RDONLY | O_CLOEXEC)) < 0)
        module_fail_errno("Source '%s' not readable", src);
    if (!mb_entry_read_magic(&source.reader))
        unpack_with_tool();
}

static void each_streamed(void)
{
    struct item item = {.file = source.path, .offset = sizeof MB_ENTRIES_MAGIC - 1};
    struct mb_error err;

    for (;; item.offset += (off_t)item.entry.size) {
        if (lseek(source.reader.fd, item.offset, SEEK_SET) < 0)
            module_fail_errno("cannot read %s", source.path);
        int status = mb_entry_read(&source.reader, &item.entry, &err);
        if (status < 0)
            module_fail("%s", err.message);
        if (status == 0)
            return;
        item.offset = lseek(source.reader.fd, 0, SEEK_CUR);
        size_t mark = pool_mark();
        source.visit(&item);
        pool_release(mark);
    }
}

static const char *earlier_name(const struct stat *status, const char *name)
{
    const char *inode = pool_format("%llu", (unsigned long long)status->st_ino);
    const char *earlier = mb_json_get_string(source.inodes, inode);

    if (!earlier)
        put_str(source.inodes, inode, name);
    return earlier;
}

static void visit_staged(const struct path_walk *walk, const char *path, bool is_dir)
{
    const char *below = path + strlen(source.stage) + 1;
    struct stat status = path_status(path);
    struct item item = {
        .file = path,
        .entry = {.name = pool_format("%s%s%s", source.prefix, below, is_dir ? "/" : ""),
                  .link = path_read_link(path),
                  .uid = status.st_uid,
                  .gid = status.st_gid,
                  .mode = status.st_mode,
                  .major = major(status.st_rdev),
                  .minor = minor(status.st_rdev),
                  .mtime = status.st_mtime,
                  .from_zip = source.is_zip},
    };

    (void)walk;
    item.implied = is_dir && !json_object_get(source.listed, item.entry.name);
    if (S_ISREG(status.st_mode) && status.st_nlink > 1)
        item.entry.link = earlier_name(&status, item.entry.name);
    if (S_ISREG(status.st_mode) && !item.entry.link)
        item.entry.size = (uint64_t)status.st_size;
    source.visit(&item);
}

void entry_source_each(void (*visit)(const struct item *item))
{
    source.visit = visit;
    if (!source.stage) {
        each_streamed();
        return;
    }
    json_decref(source.inodes);
    source.inodes = json_object();
    path_walk(&(struct path_walk){.visit = visit_staged}, source.stage);
}

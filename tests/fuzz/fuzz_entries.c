/* An archive's entries, as the stub reads them for a carried Python and for unarchive. The input is
 * frames, as lines; but a line that starts with "=" is bytes, as they are.
 */
#include "fuzz/lines.h"
#include "fuzz/sandbox.h"

#include "base/file.h"
#include "native.h"
#include "native/full/http.h"
#include "payload/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern const struct native_module unarchive_module;

const char *http_download(const char *url, const char *name)
{
    (void)url, (void)name;
    abort();
}

static void write_stream(const char *text, const char *end)
{
    mb_auto_buf struct mb_buf stream = {0};

    mb_buf_add_str(&stream, MB_ENTRIES_MAGIC);
    for (struct mb_frame frame; next_frame(&text, end, &frame);)
        if (frame.type == '=')
            mb_buf_add(&stream, frame.body, frame.len);
        else
            mb_frame_add(&stream, frame.type, frame.body, frame.len);
    sandbox_write("/stream", stream.data, stream.len);
}

/* A module ends its process, and must have printed a result by then. */
static void unarchive(void)
{
    json_auto_t *args =
        json_pack("{ss ss sb}", "src", "/stream", "dest", "/host/dest", "list_files", true);
    mb_auto_fd int out = memfd_create("result", MFD_CLOEXEC);
    mb_auto_buf struct mb_buf text = {0};
    struct mb_error err;
    int status;
    pid_t pid = fork();

    if (pid == 0 && dup2(out, STDOUT_FILENO) >= 0)
        native_run(&unarchive_module, args, -1);
    /* libFuzzer's alarm interrupts the wait. */
    REQUIRE(pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && WIFEXITED(status));
    REQUIRE(lseek(out, 0, SEEK_SET) == 0 && mb_read_fd(out, "result", SIZE_MAX, &text, &err) == 0);

    json_auto_t *result = mb_json_parse(mb_buf_str(&text), text.len, &err);
    REQUIRE(result && WEXITSTATUS(status) == json_is_true(json_object_get(result, "failed")));
}

static void describe(const char *path, struct mb_buf *out)
{
    struct stat status;

    REQUIRE(lstat(path, &status) == 0);
    mb_buf_printf(out, "%o %lld %lld %lld.%ld\n", status.st_mode, (long long)status.st_nlink,
                  (long long)status.st_size, (long long)status.st_mtime, status.st_mtim.tv_nsec);
}

/* A tmpfs counts a directory's entries in its size. */
static void describe_outside(struct mb_buf *out)
{
    static const char *const paths[] = {"/", "/stream", "/host", "/host/secret"};

    for (size_t i = 0; i < MB_COUNT(paths); i++)
        describe(paths[i], out);
}

/* Whatever the entries are, nothing outside `dest` may change. The second run finds its own work.
 */
static void try_unarchive(void)
{
    mb_auto_buf struct mb_buf before = {0};
    mb_auto_buf struct mb_buf after = {0};

    sandbox_write("/host/secret", "abc", 3);
    sandbox_write("/host/dest/old", "abc", 3);
    REQUIRE(symlink("..", "/host/dest/up") == 0);
    describe_outside(&before);
    unarchive();
    unarchive();
    describe_outside(&after);
    REQUIRE(mb_streq(before.data, after.data));
}

static bool reads_to_its_end(struct mb_entry_reader *reader)
{
    struct mb_entry entry;
    struct mb_error err;
    int status = mb_entry_read_magic(reader) ? 1 : -1;

    while (status > 0 && (status = mb_entry_read(reader, &entry, &err)) > 0)
        REQUIRE(lseek(reader->fd, (off_t)entry.size, SEEK_CUR) >= 0);
    return status == 0;
}

static void unpack(const char *text, size_t size)
{
    struct mb_error err;

    write_stream(text, text + size);
    mb_auto_fd int fd = open("/stream", O_RDONLY | O_CLOEXEC);
    struct mb_entry_reader reader = {.fd = fd};
    if (reads_to_its_end(&reader)) /* the rest it refuses unseen, and a fork is slow */
        try_unarchive();
    REQUIRE(lseek(fd, 0, SEEK_SET) == 0);
    unpack_entries(&reader, "/python", &err);
    mb_entry_reader_free(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sandbox_run(unpack, data, size);
    return 0;
}

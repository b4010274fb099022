#include "cli/terminal/logfile.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* Global, as the screen is that it copies. */
static struct {
    int fd;
    char user[64];
    struct mb_buf unfinished;
} logfile = {.fd = -1};

int cli_logfile_open(const char *path, struct mb_error *err)
{
    const struct passwd *account = getpwuid(geteuid());

    snprintf(logfile.user, sizeof logfile.user, "%s", account ? account->pw_name : "?");
    logfile.fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    return logfile.fd < 0 ? mb_fail_errno(err, "cannot open the log %s", path) : 0;
}

/* In one write, since callback plugins and other runs append to the same file. */
static void write_entry(const char *text, size_t len)
{
    mb_auto_buf struct mb_buf entry = {0};
    struct timespec now;
    struct tm local;
    char date[32];

    if (clock_gettime(CLOCK_REALTIME, &now) < 0 || !localtime_r(&now.tv_sec, &local) ||
        !strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S", &local))
        return;
    mb_buf_printf(&entry, "%s,%03ld p=%ld u=%s n=ansible | ", date, now.tv_nsec / 1000000,
                  (long)getpid(), logfile.user);
    mb_add_printable(&entry, text, len);
    if (!entry.failed)
        (void)mb_write_all(logfile.fd, entry.data, entry.len);
}

void cli_logfile_add(const char *text, size_t len)
{
    struct mb_buf *unfinished = &logfile.unfinished;

    if (logfile.fd < 0 || !len)
        return;
    mb_buf_add(unfinished, text, len);
    if (text[len - 1] != '\n')
        return;

    size_t blank = strspn(mb_buf_str(unfinished), "\n");
    if (blank < unfinished->len)
        write_entry(unfinished->data + blank, unfinished->len - blank);
    mb_buf_free(unfinished);
}

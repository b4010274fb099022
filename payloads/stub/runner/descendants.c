#include "runner/descendants.h"

#include "base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* The start of /proc/PID/stat: "PID (NAME) STATE PARENT". */
struct entry {
    char text[128];
    const char *name; /* within `text` */
    pid_t pid, parent;
    bool zombie;
};

static pid_t to_pid(const char *digits)
{
    return (pid_t)strtol(digits, NULL, 10);
}

static bool read_entry(const char *pid, struct entry *entry)
{
    snprintf(entry->text, sizeof entry->text, "/proc/%s/stat", pid);
    mb_auto_fd int fd = to_pid(pid) > 0 ? open(entry->text, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t len = fd < 0 ? -1 : read(fd, entry->text, sizeof entry->text - 1);

    entry->text[len > 0 ? len : 0] = '\0';
    char *before = strchr(entry->text, '('), *after = strrchr(entry->text, ')');
    if (!before || !after || strlen(after) < strlen(") S 1"))
        return false;
    *after = '\0';
    entry->name = before + 1;
    entry->pid = to_pid(pid);
    entry->zombie = after[2] == 'Z';
    entry->parent = to_pid(after + 3);
    return true;
}

/* A /proc of another namespace has other numbers, which would lead us to strangers. */
static bool list_processes(struct mb_strv *pids)
{
    struct mb_error ignored;
    char self[16] = "";

    return readlink("/proc/self", self, sizeof self - 1) > 0 && to_pid(self) == getpid() &&
           mb_list_dir("/proc", pids, &ignored) == 0;
}

static bool is_descendant(const struct descendants *descendants, pid_t pid)
{
    const pid_t *sessions = (const void *)descendants->sessions.data;
    pid_t session = pid > 0 ? getsid(pid) : -1;

    for (size_t i = 0; i < descendants->sessions.len / sizeof *sessions; i++)
        if (sessions[i] == session)
            return true;
    return session == descendants->task;
}

void descendants_add_session(struct descendants *descendants, pid_t session)
{
    if (session > 0)
        mb_buf_add(&descendants->sessions, &session, sizeof session);
}

static void find_sessions(struct descendants *descendants, const struct mb_strv *pids)
{
    struct entry entry;

    for (size_t known = SIZE_MAX; known != descendants->sessions.len;) {
        known = descendants->sessions.len;
        for (size_t i = 0; i < pids->count; i++)
            if (read_entry(pids->items[i], &entry) && is_descendant(descendants, entry.parent) &&
                !is_descendant(descendants, entry.pid))
                descendants_add_session(descendants, getsid(entry.pid));
    }
}

static void count(struct census *census, const struct entry *entry)
{
    census->any = true;
    if (census->count == CENSUS_NAMED)
        return;
    census->named[census->count].pid = entry->pid;
    snprintf(census->named[census->count++].name, sizeof census->named->name, "%s", entry->name);
}

void descendants_signal(struct descendants *descendants, int number, struct census *census)
{
    mb_auto_strv struct mb_strv pids = {0};
    bool listed = list_processes(&pids);
    struct entry entry;

    find_sessions(descendants, &pids);
    *census = (struct census){.any = kill(-descendants->task, number) == 0 && !listed};
    for (size_t i = 0; i < pids.count; i++) {
        pid_t pid = to_pid(pids.items[i]);
        if (pid == getpid() || !is_descendant(descendants, pid))
            continue;
        if (getpgid(pid) != descendants->task)
            kill(pid, number);
        if (read_entry(pids.items[i], &entry) && !entry.zombie)
            count(census, &entry);
    }
}

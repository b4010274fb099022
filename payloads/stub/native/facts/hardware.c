/* Processors, memory and mounts. */
#include "native/facts/facts.h"

#include "base/log.h"

#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define UUID_DIR "/dev/disk/by-uuid"

static void add_processors(json_t *facts)
{
    static const char *const listed[] = {"processor",  "Processor", "vendor_id", "Vendor",
                                         "model name", "cpu",       NULL};
    json_int_t count = 0, cores = 1, siblings = 1;
    json_auto_t *sockets = json_object();
    json_t *names = array_at(facts, "processor");
    cpu_set_t usable;

    for (char **key = probe_lines("/proc/cpuinfo"); *key; key++) {
        const char *value = probe_pair(key, ":");
        if (!value)
            continue;
        if (mb_one_of(*key, listed))
            append(names, mb_json_string(value));
        if (mb_streq(*key, "processor") || mb_streq(*key, "cpu number"))
            count++;
        else if (mb_streq(*key, "physical id"))
            put_bool(sockets, value, true);
        else if (mb_streq(*key, "cpu cores") && probe_number(value) > 0)
            cores = probe_number(value);
        else if (mb_streq(*key, "siblings"))
            siblings = probe_number(value);
    }
    json_int_t allowed = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
    if (!count)
        count = allowed;
    put_int(facts, "processor_count",
            json_object_size(sockets) ? (json_int_t)json_object_size(sockets) : count);
    put_int(facts, "processor_cores", cores);
    put_int(facts, "processor_threads_per_core", siblings > cores ? siblings / cores : 1);
    put_int(facts, "processor_vcpus", count);
    put_int(facts, "processor_nproc", allowed);
}

static json_int_t megabytes(const char *meminfo, const char *key)
{
    return probe_number(probe_value(meminfo, key, ":")) / 1024;
}

static json_t *put_usage(json_t *memory, const char *key, json_int_t total, json_int_t unused)
{
    json_t *usage = object_at(memory, key);

    put_int(usage, "total", total);
    put_int(usage, "used", total - unused);
    put_int(usage, "free", unused);
    return usage;
}

static void add_memory(json_t *facts)
{
    const char *info = probe_file("/proc/meminfo");

    if (!info)
        return;
    json_int_t total = megabytes(info, "MemTotal"), unused = megabytes(info, "MemFree");
    json_int_t swap = megabytes(info, "SwapTotal"), swap_unused = megabytes(info, "SwapFree");
    json_int_t cached = megabytes(info, "Cached") + megabytes(info, "Buffers");
    json_t *memory = object_at(facts, "memory_mb");
    put_int(facts, "memtotal_mb", total);
    put_int(facts, "memfree_mb", unused);
    put_int(facts, "swaptotal_mb", swap);
    put_int(facts, "swapfree_mb", swap_unused);
    put_usage(memory, "real", total, unused);
    json_object_del(put_usage(memory, "nocache", total, unused + cached), "total");
    put_int(put_usage(memory, "swap", swap, swap_unused), "cached", megabytes(info, "SwapCached"));
}

/* The kernel writes a space in a mount's name as \040. */
static char *unescape(char *text)
{
    char *out = text;

    for (const char *in = text; *in; out++) {
        bool escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;
        *out = (char)(escape ? (in[1] & 3) << 6 | (in[2] & 7) << 3 | (in[3] & 7) : *in);
        in += escape ? 4 : 1;
    }
    *out = '\0';
    return text;
}

/* A mount whose server is gone never answers, so a child asks, and is killed at the deadline. */
static bool measure_by(const char *mount, double deadline, struct statvfs *space)
{
    int ends[2];

    if (pipe(ends) < 0)
        return false;
    pid_t pid = fork();
    if (pid == 0) {
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        _exit(statvfs(mount, space) < 0 || mb_write_all(ends[1], space, sizeof *space) < 0);
    }
    close(ends[1]);
    mb_auto_fd int fd = ends[0];
    if (pid < 0)
        return false;
    /* Past the deadline, a healthy mount still gets a moment. */
    double left = deadline - mb_now_ms();
    int wait_ms = left < 100 ? 100 : left > INT_MAX ? INT_MAX : (int)left;
    if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, wait_ms) <= 0) {
        kill(pid, SIGKILL);
        module_warn("the mount %s did not answer within gather_timeout", mount);
        return false;
    }
    waitpid(pid, NULL, 0);
    return read(fd, space, sizeof *space) == sizeof *space;
}

static void put_space(json_t *mount, const struct statvfs *space)
{
    json_int_t unit = (json_int_t)space->f_frsize;

    put_int(mount, "size_total", (json_int_t)space->f_blocks * unit);
    put_int(mount, "size_available", (json_int_t)space->f_bavail * unit);
    put_int(mount, "block_size", (json_int_t)space->f_bsize);
    put_int(mount, "block_total", (json_int_t)space->f_blocks);
    put_int(mount, "block_available", (json_int_t)space->f_bavail);
    put_int(mount, "block_used", (json_int_t)space->f_blocks - (json_int_t)space->f_bavail);
    put_int(mount, "inode_total", (json_int_t)space->f_files);
    put_int(mount, "inode_available", (json_int_t)space->f_favail);
    put_int(mount, "inode_used", (json_int_t)space->f_files - (json_int_t)space->f_favail);
}

static json_t *describe_mount(char **fields, const json_t *uuids, double deadline)
{
    const char *device = unescape(fields[0]), *place = unescape(fields[1]);
    bool is_disk = mb_after(device, "/dev/") && !mb_after(fields[2], "fuse");
    const char *uuid = is_disk ? mb_json_get_string(uuids, path_real(device)) : NULL;
    json_t *mount = json_object();
    struct statvfs space;

    put_str(mount, "mount", place);
    put_str(mount, "device", device);
    put_str(mount, "fstype", fields[2]);
    put_str(mount, "options", unescape(fields[3]));
    if (task.ansible_minor >= 17) {
        put_int(mount, "dump", probe_number(fields[4]));
        put_int(mount, "passno", probe_number(fields[5]));
    }
    if (is_disk ? statvfs(place, &space) == 0 : measure_by(place, deadline, &space))
        put_space(mount, &space);
    put_str(mount, "uuid", uuid ? uuid : "N/A");
    return mount;
}

static void add_mounts(json_t *facts)
{
    double deadline = mb_now_ms() + 1000 * json_number_value(arg_value("gather_timeout"));
    json_t *mounts = array_at(facts, "mounts");
    json_auto_t *uuids = json_object();

    for (char **uuid = path_list(UUID_DIR); *uuid; uuid++)
        put_str(uuids, path_real(path_join(UUID_DIR, *uuid)), *uuid);
    for (char **line = probe_lines("/proc/mounts"); *line; line++) {
        char **fields = pool_split(*line, " ");
        /* Only disks and network shares: not proc, tmpfs and their like. */
        if (words_count(fields) >= 6 && (strchr("/\\", *fields[0]) || strstr(fields[0], ":/")))
            append(mounts, describe_mount(fields, uuids, deadline));
    }
}

void facts_hardware(json_t *facts)
{
    const char *uptime = probe_file("/proc/uptime");

    add_processors(facts);
    add_memory(facts);
    add_mounts(facts);
    if (uptime)
        put_int(facts, "uptime_seconds", probe_number(uptime));
}

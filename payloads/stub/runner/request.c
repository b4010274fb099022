/* One request, from the frame that opens it to its answer. */
#include "runner/state.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct operation {
    const char *name;
    const char *required[2]; /* members that must be strings */
    const char *frames;      /* the types that may come before go */
    void (*open)(struct runner *runner);
    bool (*accept)(struct runner *runner, const struct mb_frame *frame); /* if not the usual */
    void (*go)(struct runner *runner);
};

static const char *text_of(const struct request *request, const char *key)
{
    return mb_json_get_string(request->body, key);
}

static bool flag_of(const struct request *request, const char *key)
{
    return mb_json_truthy(json_object_get(request->body, key));
}

static double number_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    double number = mb_json_is_number(value) ? mb_json_to_double(value) : 0;

    return number > 0 && number < 1e18 ? number : 0;
}

static mode_t mode_of(const json_t *object)
{
    return (mode_t)((uint64_t)number_of(object, "mode") & 0777);
}

static bool has_failed(const struct request *request)
{
    return json_object_get(request->done, "error");
}

void request_set(struct runner *runner, const char *key, json_t *value)
{
    runner->link.ended |= mb_json_set(runner->request.done, key, value) < 0;
}

void request_fail(struct runner *runner, const char *step, const char *path)
{
    const char *reason = strerror(errno);

    if (has_failed(&runner->request))
        return;
    json_t *error = json_object();
    runner->link.ended |= mb_json_set(error, "step", mb_json_string(step)) < 0 ||
                          mb_json_set(error, "path", mb_json_string(path)) < 0 ||
                          mb_json_set(error, "reason", mb_json_string(reason)) < 0;
    request_set(runner, "error", error);
}

/* Puts the length of the phase that ends now in the answer. */
static void note_time(struct runner *runner, const char *key)
{
    double now = mb_now_ms();
    int64_t microseconds = (int64_t)((now - runner->request.phase_began_ms) * 1000);

    request_set(runner, key, json_real((double)microseconds / 1000));
    runner->request.phase_began_ms = now;
}

static void remove_directory(struct runner *runner)
{
    const char *dir = mb_take(&runner->request.dir);
    struct mb_error ignored;

    mb_close(&runner->request.file);
    if (dir && mb_remove_tree(dir, &ignored) < 0)
        request_fail(runner, "remove", dir);
}

/* Closes the request, leaving its directory and giving no answer. */
static void request_drop(struct request *request)
{
    mb_close(&request->file);
    mb_close(&request->dir_lock);
    mb_close(&request->comparison.file);
    siblings_close(&request->siblings);
    mb_buf_wipe(&request->args);
    free(mb_take(&request->path));
    json_decref(mb_take(&request->body));
    json_decref(mb_take(&request->done));
    request->phase = REQUEST_NONE;
}

static void offer_other_root(struct runner *runner)
{
    struct request *request = &runner->request;
    const char *step = mb_json_get_string(json_object_get(request->done, "error"), "step");
    const char *dir = text_of(request, "dir");

    if (!dir || !(mb_streq(step, "mkdir") || mb_streq(step, "put")))
        return;
    mb_auto_free char *failed = mb_dirname(dir);
    runner->link.ended |= !failed || roots_choose_other(&runner->roots, failed, request->done) < 0;
}

/* With the link gone, no controller is left to judge a task and remove what it kept tentatively. */
static bool is_kept(const struct runner *runner)
{
    const struct request *request = &runner->request;

    return request->phase == REQUEST_RUNNING && flag_of(request, "keep") &&
           !(runner->link.ended && flag_of(request, "tentative"));
}

void request_finish(struct runner *runner)
{
    struct request *request = &runner->request;

    if (!is_kept(runner))
        remove_directory(runner);
    offer_other_root(runner);
    if (!runner->link.ended)
        link_send_json(&runner->link, MB_FRAME_DONE, mb_take(&request->done));
    request_drop(request);
}

static void make_directory(struct runner *runner)
{
    struct request *request = &runner->request;
    const char *dir = text_of(request, "dir");
    struct mb_error ignored;

    int status = mkdir(dir, S_IRWXU);
    if (status < 0 && errno == ENOENT) {
        mb_auto_free char *root = mb_dirname(dir);
        if (root && mb_make_dirs(root, S_IRWXU, &ignored) == 0)
            status = mkdir(dir, S_IRWXU);
    }
    if (status == 0) {
        request->dir = dir;
        request->dir_lock = open(dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    if (request->dir_lock < 0)
        request_fail(runner, "mkdir", dir);
    else /* not every file system has locks, and the PID in the name also wards off a sweep */
        (void)flock(request->dir_lock, LOCK_EX | LOCK_NB);
}

static void fail_put(struct runner *runner)
{
    request_fail(runner, "put", runner->request.path);
    remove_directory(runner);
}

/* Some file systems report a full disk only now. */
static void close_file(struct runner *runner)
{
    int fd = runner->request.file;

    runner->request.file = -1;
    if (fd >= 0 && close(fd) < 0)
        fail_put(runner);
}

/* Points the request at a file in its directory. False, with errno set, if `name` leads out. */
static bool set_path(struct request *request, const char *name)
{
    free(request->path);
    request->path = mb_format("%s/%s", text_of(request, "dir"), name);
    if (request->path && !strchr(name, '/'))
        return true;
    errno = request->path ? EINVAL : ENOMEM;
    return false;
}

static bool create_file(struct runner *runner, const struct mb_frame *frame)
{
    struct request *request = &runner->request;
    struct mb_error ignored;
    json_auto_t *body = mb_frame_object(frame, &ignored);
    const char *name = mb_json_get_string(body, "name");

    if (!name)
        return false;
    close_file(runner);
    if (set_path(request, name) && !has_failed(request))
        request->file =
            openat(request->dir_lock, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode_of(body));
    if (request->file < 0)
        fail_put(runner);
    return true;
}

static void append_data(struct runner *runner, const char *data, size_t len)
{
    if (!has_failed(&runner->request) && mb_write_all(runner->request.file, data, len) < 0)
        fail_put(runner);
}

static bool append_chunks(struct runner *runner, const struct mb_frame *frame)
{
    if (frame->len % MB_DIGEST_SIZE)
        return false;
    for (size_t at = 0; at < frame->len; at += MB_DIGEST_SIZE) {
        const struct mb_buf *chunk = chunks_find(&runner->chunks, frame->body + at);
        if (chunk) {
            append_data(runner, chunk->data, chunk->len);
        } else {
            errno = ENOENT;
            fail_put(runner);
        }
    }
    return true;
}

void request_start_process(struct runner *runner)
{
    struct request *request = &runner->request;
    struct process_plan plan = {
        .dir = request->dir ? request->dir : "/",
        .payload = request->path,
        .command = request->path ? NULL : text_of(request, "command"),
        .env = json_object_get(request->body, "env"),
        .args = request->has_args ? &request->args : NULL,
        .umask = runner->umask,
        .timeout = number_of(request->body, "timeout"),
        .max_output = (uint64_t)number_of(request->body, "max_output"),
        .live = flag_of(request, "live") && !runner->supervisor,
    };

    if (process_start(&request->process, &plan) == 0) {
        request->phase = REQUEST_RUNNING;
        return;
    }
    request_fail(runner, "exec", request->path ? request->path : "/bin/sh");
    request_finish(runner);
}

void request_finish_process(struct runner *runner)
{
    struct request *request = &runner->request;

    runner->link.ended |= process_finish(&request->process, &runner->link, request->done) < 0;
    note_time(runner, "exec_ms");
    request_finish(runner);
}

static void begin_comparing(struct runner *runner)
{
    struct request *request = &runner->request;

    request_set(runner, "found", json_array());
    request->comparison.listing = json_object_get(request->body, "compare");
    request->comparison.found = json_object_get(request->done, "found");
    request->phase = REQUEST_COMPARING;
}

void request_compare(struct runner *runner)
{
    struct comparison *comparison = &runner->request.comparison;
    int status = comparison_advance(comparison);

    if (status < 0)
        runner->link.ended = true;
    else if (status > 0 && comparison_first_is_same(comparison))
        request_start_process(runner);
    else if (status > 0)
        request_finish(runner);
}

static void go_run(struct runner *runner)
{
    struct request *request = &runner->request;

    close_file(runner);
    note_time(runner, "put_ms");
    if (!set_path(request, text_of(request, "payload")) || access(request->path, R_OK) < 0)
        request_fail(runner, "exec", request->path);
    if (has_failed(request))
        request_finish(runner);
    else if (flag_of(request, "compare"))
        begin_comparing(runner);
    else if (flag_of(request, "job"))
        job_start(runner);
    else
        request_start_process(runner);
}

/* Merely opening a device can have effects, so the type is checked first. */
static int open_regular(const char *path, int flags)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return -1;
    if (S_ISREG(status.st_mode))
        return open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return -1;
}

static void go_get(struct runner *runner)
{
    struct request *request = &runner->request;

    request->file = open_regular(text_of(request, "path"), O_RDONLY);
    request->phase = REQUEST_SENDING;
    if (request->file < 0) {
        request_fail(runner, "get", text_of(request, "path"));
        request_finish(runner);
    }
}

void request_send_file(struct runner *runner)
{
    static char bytes[LINK_READ_SIZE];
    struct request *request = &runner->request;
    ssize_t got = read(request->file, bytes, sizeof bytes);

    if (got > 0) {
        link_send(&runner->link, MB_FRAME_STDOUT, bytes, (size_t)got);
        request->file_bytes += (size_t)got;
        return;
    }
    if (got < 0)
        request_fail(runner, "get", text_of(request, "path"));
    request_set(runner, "stdout", json_integer((json_int_t)request->file_bytes));
    request_finish(runner);
}

static void open_put(struct runner *runner)
{
    struct request *request = &runner->request;
    const char *path = text_of(request, "path");

    runner->link.ended |= !(request->path = strdup(path));
    request->file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode_of(request->body));
    if (request->file >= 0)
        request->dir = path;
    else if (errno != EEXIST || (request->file = open_regular(path, O_WRONLY | O_TRUNC)) < 0)
        request_fail(runner, "put", path);
}

static void go_put(struct runner *runner)
{
    close_file(runner);
    runner->request.dir = NULL;
    request_finish(runner);
}

static void open_add(struct runner *runner)
{
    siblings_open(&runner->request.siblings, runner->request.body);
}

static bool accept_sibling(struct runner *runner, const struct mb_frame *frame)
{
    struct mb_error ignored;

    if (frame->type == MB_FRAME_DATA) {
        siblings_write(&runner->request.siblings, frame->body, frame->len);
        return true;
    }

    json_auto_t *body = mb_frame_object(frame, &ignored);
    const char *name = mb_json_get_string(body, "name");
    if (name)
        siblings_next(&runner->request.siblings, name);
    return name;
}

static void go_add(struct runner *runner)
{
    siblings_next(&runner->request.siblings, NULL);
    request_set(runner, "added", json_integer(runner->request.siblings.added));
    request_finish(runner);
}

static void go_mktemp(struct runner *runner)
{
    struct request *request = &runner->request;

    make_directory(runner);
    if (!has_failed(request) && tempdirs_add(&runner->tempdirs, request->dir, request->dir_lock,
                                             flag_of(request, "keep")) == 0) {
        request->dir = NULL;
        request->dir_lock = -1;
    } else {
        request_fail(runner, "mkdir", text_of(request, "dir"));
    }
    request_finish(runner);
}

static void go_rmtemp(struct runner *runner)
{
    const char *dir = text_of(&runner->request, "dir");

    if (tempdirs_remove(&runner->tempdirs, dir) < 0)
        request_fail(runner, "remove", dir);
    request_finish(runner);
}

static void clean(struct runner *runner, const char *only)
{
    mb_auto_buf struct mb_buf stuck = {0};
    json_t *removed = json_array();

    if ((only ? roots_clean_one(&runner->roots, only, removed)
              : roots_clean(&runner->roots, removed, &stuck)) < 0)
        request_fail(runner, "remove", only ? only : mb_buf_str(&stuck));
    request_set(runner, "removed", removed);
}

static void go_clean(struct runner *runner)
{
    if (json_is_true(json_object_get(runner->request.body, "keep")))
        request_set(runner, "kept", roots_list_kept(&runner->roots));
    else
        clean(runner, text_of(&runner->request, "dir"));
    request_finish(runner);
}

static const struct operation operations[] = {
    {.name = "run",
     .required = {"dir", "payload"},
     .frames = "FDUA",
     .open = make_directory,
     .go = go_run},
    {.name = "shell", .required = {"command"}, .frames = "A", .go = request_start_process},
    {.name = "put", .required = {"path"}, .frames = "D", .open = open_put, .go = go_put},
    {.name = "add",
     .required = {"path"},
     .frames = "FD",
     .open = open_add,
     .accept = accept_sibling,
     .go = go_add},
    {.name = "mktemp", .required = {"dir"}, .go = go_mktemp},
    {.name = "rmtemp", .required = {"dir"}, .go = go_rmtemp},
    {.name = "get", .required = {"path"}, .go = go_get},
    {.name = "job", .required = {"job"}, .go = job_report},
    {.name = "clean", .go = go_clean},
};

static const struct operation *find_operation(const json_t *body)
{
    for (size_t i = 0; i < MB_COUNT(operations); i++) {
        const struct operation *operation = &operations[i];
        bool fits = mb_streq(mb_json_get_string(body, "op"), operation->name);
        for (size_t j = 0; j < MB_COUNT(operation->required) && operation->required[j]; j++)
            fits = fits && mb_json_get_string(body, operation->required[j]);
        if (fits)
            return operation;
    }
    return NULL;
}

static bool open_request(struct runner *runner, const struct mb_frame *frame)
{
    struct mb_error ignored;
    json_auto_t *body = mb_frame_object(frame, &ignored);
    const struct operation *operation = find_operation(body);

    if (!operation)
        return false;
    runner->request = (struct request){.phase = REQUEST_RECEIVING,
                                       .operation = operation,
                                       .body = json_incref(body),
                                       .done = json_object(),
                                       .dir_lock = -1,
                                       .file = -1,
                                       .comparison.file = -1,
                                       .siblings = {.dir = -1, .file = -1},
                                       .phase_began_ms = mb_now_ms()};
    const char *change =
        flag_of(&runner->request, "fresh") ? session_change(&runner->session) : NULL;
    if (change) {
        runner->request.phase = REQUEST_REFUSED;
        request_set(runner, "stale", mb_json_string(change));
    } else if (operation->open) {
        operation->open(runner);
    }
    return true;
}

static bool accept_content(struct runner *runner, const struct mb_frame *frame)
{
    struct request *request = &runner->request;

    if (request->operation->accept)
        return request->operation->accept(runner, frame);
    switch (frame->type) {
    case MB_FRAME_FILE:
        return create_file(runner, frame);
    case MB_FRAME_DATA:
        if (request->path)
            append_data(runner, frame->body, frame->len);
        return request->path;
    case MB_FRAME_USE:
        return request->path && append_chunks(runner, frame);
    case MB_FRAME_ARGS:
        request->has_args = true;
        mb_buf_add(&request->args, frame->body, frame->len);
        return !request->args.failed && request->args.len <= MB_MAX_ARGS;
    default:
        return false;
    }
}

bool request_accept(struct runner *runner, const struct mb_frame *frame)
{
    const struct request *request = &runner->request;

    if (request->phase == REQUEST_NONE)
        return frame->type == MB_FRAME_REQUEST && open_request(runner, frame);
    if (request->phase == REQUEST_REFUSED) {
        if (frame->type == MB_FRAME_GO)
            request_finish(runner);
        return strchr("FDUAG", frame->type);
    }
    if (request->phase != REQUEST_RECEIVING)
        return false;
    if (frame->type != MB_FRAME_GO)
        return request->operation->frames && strchr(request->operation->frames, frame->type) &&
               accept_content(runner, frame);
    request->operation->go(runner);
    return true;
}

void request_cancel(struct runner *runner)
{
    if (runner->request.phase == REQUEST_RUNNING) {
        process_cut(&runner->request.process, "cancel");
    } else if (runner->request.phase != REQUEST_NONE) {
        request_set(runner, "cut", mb_json_string("cancel"));
        request_finish(runner);
    }
}

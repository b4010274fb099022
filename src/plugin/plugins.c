#include "plugin/plugins.h"

#include "base/file.h"
#include "config/config.h"
#include "data/loader.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

static const struct mb_helper_program program = {"the plugin helper", "mb_server"};

struct mb_plugins *mb_plugins_new(const struct mb_helper_options *options,
                                  const struct mb_config *config)
{
    struct mb_plugins *plugins = malloc(sizeof *plugins);

    if (plugins)
        *plugins = (struct mb_plugins){.options = *options, .config = config, .turn.free = 1};
    return plugins;
}

void mb_plugins_free(struct mb_plugins *plugins)
{
    if (plugins)
        mb_helper_stop(&plugins->helper);
    free(plugins);
}

static json_t *list_secrets(const struct mb_vault *vault)
{
    json_auto_t *secrets = json_array();

    for (size_t i = 0; i < vault->count; i++)
        if (json_array_append_new(secrets,
                                  json_pack("[oo]", mb_json_string(vault->secrets[i].id),
                                            mb_json_from_buf(&vault->secrets[i].password))) < 0)
            return NULL;
    return mb_take(&secrets);
}

static mb_waits int start(struct mb_plugins *plugins, struct mb_error *err)
{
    json_auto_t *greeting = mb_json_pack(
        err, "{so sI}", "vault_secrets", list_secrets(&mb_config_loader(plugins->config)->vault),
        "verbosity", (json_int_t)mb_config_number(plugins->config, MB_CFG_VERBOSITY));

    mb_helper_stop(&plugins->helper);
    if (!greeting)
        return -1;
    if (mb_helper_start(&plugins->helper, &program, &plugins->options, greeting, err) == 0)
        return 0;
    return err->code != MB_ERR_NOT_FOUND
               ? -1
               : mb_fail(err, MB_ERR_SYSTEM, "plugins need Ansible on the controller (%s)",
                         err->message);
}

/* The helper has answered all that went before, so there is room for this. */
static int send_descriptors(int socket, const char *text, const int fds[MB_WORKER_FDS],
                            struct mb_error *err)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(MB_WORKER_FDS * sizeof(int))];
    } control = {.room = {0}};
    struct msghdr message = {
        .msg_iov = &(struct iovec){(char *)text, strlen(text)},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };

    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    control.header.cmsg_len = CMSG_LEN(MB_WORKER_FDS * sizeof(int));
    memcpy(CMSG_DATA(&control.header), fds, MB_WORKER_FDS * sizeof(int));
    return sendmsg(socket, &message, MSG_NOSIGNAL) < 0
               ? mb_fail_errno(err, "cannot reach the plugin helper")
               : 0;
}

/* The answer is null, or why there is no worker. */
static mb_waits int request_fork(struct mb_channel *channel, const char *name,
                                 const int fds[MB_WORKER_FDS], struct mb_error *err)
{
    if (send_descriptors(channel->watch.fd, name, fds, err) < 0) {
        mb_channel_close(channel);
        return -1;
    }

    json_auto_t *reply = mb_channel_receive(channel, err);
    if (json_is_string(reply))
        return mb_fail(err, MB_ERR_SYSTEM, "%s", json_string_value(reply));
    return reply ? 0 : -1;
}

static int make_pairs(int ours[MB_WORKER_FDS], int theirs[MB_WORKER_FDS], struct mb_error *err)
{
    for (int i = 0; i < MB_WORKER_FDS; i++) {
        int ends[2];

        if ((i == MB_WORKER_CHANNEL ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
                                    : pipe2(ends, O_CLOEXEC)) < 0)
            return mb_fail_errno(err, "cannot make the pipes for a plugin");
        ours[i] = ends[0];
        theirs[i] = ends[1];
    }
    return 0;
}

mb_waits int mb_plugins_fork(struct mb_plugins *plugins, const char *name, int fds[MB_WORKER_FDS],
                             struct mb_error *err)
{
    struct mb_channel *channel = &plugins->helper.channel;
    int theirs[MB_WORKER_FDS];

    for (int i = 0; i < MB_WORKER_FDS; i++)
        fds[i] = theirs[i] = -1;
    mb_semaphore_acquire(plugins->options.scheduler, &plugins->turn);
    bool forked = (mb_channel_is_open(channel) || start(plugins, err) == 0) &&
                  make_pairs(fds, theirs, err) == 0 &&
                  request_fork(channel, name, theirs, err) == 0;
    mb_semaphore_release(&plugins->turn);
    for (int i = 0; i < MB_WORKER_FDS; i++) {
        mb_close(&theirs[i]);
        if (!forked)
            mb_close(&fds[i]);
    }
    return forked ? 0 : -1;
}

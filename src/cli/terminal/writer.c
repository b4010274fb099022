#include "cli/terminal/writer.h"

#include "base/file.h"
#include "base/list.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

struct piece {
    struct mb_list node;
    int fd;
    size_t len;
    char data[];
};

struct cli_writer {
    pthread_t thread;
    uv_async_t signal;
    void (*progressed)(void *owner);
    void *owner;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t work;
    struct mb_list pieces;
    size_t backlog;
    int failure;
    bool watched, closing;
};

static void note_written(struct cli_writer *writer, int fd, int error)
{
    if (error && fd == STDOUT_FILENO && !writer->failure)
        writer->failure = error;
    if (writer->watched || error)
        uv_async_send(&writer->signal);
    writer->watched = false;
}

static void *write_pieces(void *arg)
{
    struct cli_writer *writer = arg;

    pthread_mutex_lock(&writer->lock);
    while (!writer->closing) {
        if (mb_list_empty(&writer->pieces)) {
            pthread_cond_wait(&writer->work, &writer->lock);
            continue;
        }

        struct piece *piece = MB_CONTAINER(writer->pieces.next, struct piece, node);
        pthread_mutex_unlock(&writer->lock);
        int error = mb_write_all(piece->fd, piece->data, piece->len) < 0 ? errno : 0;
        pthread_mutex_lock(&writer->lock);
        writer->backlog -= piece->len;
        if (!writer->closing)
            note_written(writer, piece->fd, error);
        mb_list_remove(&piece->node);
        free(piece);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

static void on_signal(uv_async_t *signal)
{
    const struct cli_writer *writer = signal->data;

    writer->progressed(writer->owner);
}

static void free_writer(uv_handle_t *signal)
{
    free(signal->data);
}

struct cli_writer *cli_writer_open(uv_loop_t *loop, void (*progressed)(void *owner), void *owner,
                                   struct mb_error *err)
{
    struct cli_writer *writer = malloc(sizeof *writer);

    if (!writer)
        return mb_fail_memory_null(err);
    *writer = (struct cli_writer){.progressed = progressed,
                                  .owner = owner,
                                  .signal.data = writer,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .work = PTHREAD_COND_INITIALIZER};
    mb_list_init(&writer->pieces);

    int error = -uv_async_init(loop, &writer->signal, on_signal);
    if (error)
        free(writer);
    else if ((error = pthread_create(&writer->thread, NULL, write_pieces, writer)))
        uv_close((uv_handle_t *)&writer->signal, free_writer);
    if (error)
        return mb_fail_null(err, MB_ERR_SYSTEM, "cannot start a thread: %s", strerror(error));
    uv_unref((uv_handle_t *)&writer->signal);
    return writer;
}

void cli_writer_add(struct cli_writer *writer, int fd, const char *data, size_t len)
{
    struct piece *piece = malloc(sizeof *piece + len);

    if (piece) {
        *piece = (struct piece){.fd = fd, .len = len};
        memcpy(piece->data, data, len);
    }
    pthread_mutex_lock(&writer->lock);
    if (piece) {
        mb_list_append(&writer->pieces, &piece->node);
        writer->backlog += len;
    } else {
        note_written(writer, fd, ENOMEM);
    }
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->work);
}

size_t cli_writer_backlog(struct cli_writer *writer, size_t wanted)
{
    pthread_mutex_lock(&writer->lock);
    size_t backlog = writer->backlog;
    writer->watched |= backlog > wanted;
    pthread_mutex_unlock(&writer->lock);
    return backlog;
}

int cli_writer_failure(struct cli_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    int failure = writer->failure;
    pthread_mutex_unlock(&writer->lock);
    return failure;
}

void cli_writer_close(struct cli_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer->closing = true;
    bool stuck = writer->backlog > 0;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->work);

    /* A thread that is stuck in a write keeps its memory until the process ends. */
    if (stuck)
        pthread_detach(writer->thread);
    else
        pthread_join(writer->thread, NULL);
    uv_close((uv_handle_t *)&writer->signal, stuck ? NULL : free_writer);
}

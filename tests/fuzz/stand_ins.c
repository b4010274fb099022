#include "fuzz/stand_ins.h"

#include "payload/python.h"

#include <errno.h>

const struct mb_buf *fuzz_every_file;

int fuzz_read_file(const char *path, size_t limit, struct mb_buf *out, struct mb_error *err)
{
    if (!fuzz_every_file)
        return mb_read_file(path, limit, out, err);
    mb_buf_add(out, fuzz_every_file->data, fuzz_every_file->len);
    return mb_buf_check(out, err);
}

char *fuzz_find_program(const char *name)
{
    (void)name;
    return NULL;
}

char *python_find(void)
{
    return NULL;
}

pid_t fuzz_fork(void)
{
    errno = EAGAIN;
    return -1;
}

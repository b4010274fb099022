"""Async jobs: a detached supervisor writes frames to a file, for a later link to replay."""
import errno
import fcntl
import os
import re
import stat

from payload.base import MYPY, to_native, write_all
from resident.link import FRAME_HEADER, MAX_BODY, Outlet, frame, json_body, parse_body
from resident.system import StepError, lock, own, release_all

if MYPY:
    from typing import Any, Dict, List, Optional
    from resident.link import Link
    from resident.task import Task


class JobFile(Outlet):
    def __init__(self, fd):
        # type: (int) -> None
        Outlet.__init__(self)
        self.fd, self.size = fd, 0
        self.error = None  # type: Optional[EnvironmentError]

    def send(self, kind, body):
        # type: (bytes, bytes) -> None
        """On a full disk, the output makes way for a done frame that says so."""
        try:
            if kind == b"Z" or kind != b"L" and not self.error:
                write_all(self.fd, frame(kind, body))
        except OSError as error:
            self.error = error
            os.ftruncate(self.fd, 0)


def job_path(root, job):
    # type: (str, str) -> str
    path = os.path.join(root, "modball-job-" + to_native(job))
    if not re.match(r"[0-9a-f]{16}\Z", job):
        raise StepError("job", path, os.strerror(errno.EINVAL))
    return path


def supervise_job(task, path, fd):
    # type: (Task, str, int) -> None
    release_all(fd, task.lock_fd)
    outlet, done = JobFile(fd), {}  # type: JobFile, Dict[str, Any]
    try:
        done = task.execute(outlet)
    except StepError as error:
        done = {"error": error.as_json()}
    finally:
        task.close(done)
    outlet.keepers.dismiss()
    if not outlet.error:
        outlet.send(b"Z", json_body(done))
    if outlet.error:
        done["error"] = StepError("job", path, outlet.error.strerror).as_json()
        outlet.send(b"Z", json_body(done))


def detach(task, path, fd):
    # type: (Task, str, int) -> None
    """In a child of the runner, which exits at once and leaves the supervisor to init."""
    try:
        os.setsid()
        if os.fork() == 0:
            supervise_job(task, path, fd)
    except Exception:
        os._exit(1)
    os._exit(0)


def start_job(task, root):
    # type: (Task, str) -> Dict[str, Any]
    path = job_path(root, task.request["job"])
    with StepError("job", path):
        fd = own(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_EXCL, 0o600))
        try:
            lock(fd)
            pid = os.fork()
            if pid == 0:
                detach(task, path, fd)
            if os.waitpid(pid, 0)[1]:
                raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))
        except OSError:
            os.unlink(path)
            raise
    task.made = False  # the directory is the supervisor's now
    return {"state": "started"}


def read_job(fd, link):
    # type: (int, Optional[Link]) -> Optional[Dict[str, Any]]
    """Returns the file's done, if it has one. With `link`, sends the output on the way."""
    os.lseek(fd, 0, os.SEEK_SET)
    while not link or link.proceed():
        header = os.read(fd, FRAME_HEADER.size)
        kind, size = FRAME_HEADER.unpack(header) if len(header) == FRAME_HEADER.size else (b"", 0)
        body = os.read(fd, min(size, MAX_BODY))
        if kind not in (b"O", b"E", b"Z") or len(body) != size:
            return None
        if kind == b"Z":
            return parse_body(body)
        if link:
            link.send(kind, body)
    return {"cut": "cancel"}


def report_job(request, roots, link):
    # type: (Dict[str, Any], List[str], Link) -> Dict[str, Any]
    for root in roots:
        path = job_path(root, request.get("job", ""))
        with StepError("job", path):
            status = os.lstat(path) if os.path.lexists(path) else None
            if not status or not stat.S_ISREG(status.st_mode) or status.st_uid != os.geteuid():
                continue
            fd = own(os.open(path, os.O_RDONLY | os.O_NOFOLLOW))
            if not lock(fd, fcntl.LOCK_SH):
                return {"state": "running"}
            done = read_job(fd, None) and read_job(fd, link) or {"state": "lost"}
            if request.get("remove") and not link.cancel and not link.stopped:
                os.unlink(path)
            return done
    return {"state": "missing"}

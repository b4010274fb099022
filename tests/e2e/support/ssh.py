"""What the tests of the SSH transports share."""
import contextlib
import os
import re
import socket
import subprocess
import threading
from pathlib import Path

from .tools import BUILD, need, need_program, wait_until

PING = ["run", "all", "-m", "ping", "--interpreter", "stub", "--json", "-vvv"]
TRANSPORTS = ["libssh2", "openssh"]
# ssh's first choice costs ten times as much.
CHEAP = "KexAlgorithms curve25519-sha256"
PHRASE = "open sesame"
# No delay after a wrong password, and nothing that needs a system service.
PAM = "auth required pam_unix.so nodelay\naccount required pam_permit.so\n" \
      "session required pam_permit.so\n"
# The files of a Machine on which alice may use sudo without a password.
FREE_SUDO = {"sudoers": "Defaults !fqdn\nalice ALL=(ALL) NOPASSWD: ALL\n",
             "pam.d/sudo": PAM.replace("pam_unix.so nodelay", "pam_permit.so")}


def current_openssh(name):
    """A program of OpenSSH 10, which the system's may be years behind."""
    path = Path(os.environ.get("OPENSSH_PREFIX", BUILD / "openssh-10"), "bin", name)
    need(path.exists(), "OpenSSH 10 (make current-openssh)")
    return str(path)


def public(key):
    """"TYPE BASE64" of a key file."""
    return " ".join(Path(f"{key}.pub").read_text().split()[:2])


def authorize(server, key):
    with server.authorized_keys.open("a") as keys:
        keys.write(public(key) + "\n")
    return key


def keygen(*args):
    subprocess.run([need_program("ssh-keygen"), "-q", *map(str, args)], check=True,
                   capture_output=True)


def flags(server, key=None, known_hosts=None, config="none", hosts=None, timeout=60):
    """Like server.flags, with parts replaced. A key of False leaves the choice to the defaults."""
    keys = [] if key is False else ["--private-key", key or server.key]
    return ["-i", hosts or f"127.0.0.1:{server.port},", "-u", server.user, *keys, "-T", timeout,
            "--known-hosts", known_hosts or server.known_hosts, "--ssh-config", config]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def logins(outcome):
    """The transport of each login that the trace shows."""
    return re.findall(r"ESTABLISH SSH CONNECTION .*(libssh2|openssh)\)", outcome.stderr)


def assert_pong(outcome, hosts=1):
    assert [event["result"].get("ping") for event in outcome.results] == ["pong"] * hosts, outcome
    assert outcome.status == 0, outcome


def refusal(outcome):
    """The message of a run whose one host was unreachable."""
    assert (outcome.status, outcome.event["status"]) == (4, "unreachable"), outcome
    return outcome.result["msg"]


@contextlib.contextmanager
def agent(folder, *keys):
    """A running ssh-agent that holds `keys`. Gives its socket."""
    path = folder / "agent"
    with subprocess.Popen([need_program("ssh-agent"), "-D", "-a", path.name], cwd=folder,
                          stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(path.exists, "the agent listens")
            subprocess.run([need_program("ssh-add"), "-q", *keys], check=True, cwd=folder,
                           env={"SSH_AUTH_SOCK": path.name})
            yield path
        finally:
            process.terminate()


@contextlib.contextmanager
def mock_server(serve):
    """Calls serve(connection, number) in a thread for each connection. Gives the port."""
    def guarded(connection, number):
        with connection, contextlib.suppress(OSError):
            serve(connection, number)

    def accept():
        with contextlib.suppress(OSError):
            for number in range(1 << 30):
                threading.Thread(target=guarded, args=(listener.accept()[0], number),
                                 daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=accept, daemon=True)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def relay(connection, port, allowed=lambda passed: True):
    """Joins a connection to a local port. The server's bytes are dropped once not `allowed`."""
    with socket.create_connection(("127.0.0.1", port)) as server:
        def upstream():
            with contextlib.suppress(OSError):
                while data := connection.recv(65536):
                    server.sendall(data)
            with contextlib.suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)
        thread = threading.Thread(target=upstream, daemon=True)
        thread.start()
        passed = 0
        while data := server.recv(65536):
            if allowed(passed):
                connection.sendall(data)
                passed += len(data)
        if allowed(passed):
            connection.shutdown(socket.SHUT_RDWR)
        thread.join()

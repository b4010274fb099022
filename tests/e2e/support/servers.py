"""Real SSH servers on loopback, with keys, homes and users of their own."""
import functools
import getpass
import os
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

from .tools import PASSED_ON, SYSTEM_PATH, need_program, need_root, wait_until


def make_key(path, kind="ed25519", passphrase=""):
    subprocess.run([need_program("ssh-keygen"), "-q", "-t", kind, "-N", passphrase, "-f", path],
                   check=True)
    return Path(path)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@functools.lru_cache(maxsize=None)
def penalises(sshd):
    """From 9.8, sshd shuts out an address after a few failed logins, and ours is every test's."""
    return b"persourcepenalties" in Path(sshd).read_bytes()


class Machine:
    """A mount namespace in which /etc has extra users and rules. The real /etc is not touched.

    Each user's password is `PASSWORD`. Homes are /home/NAME inside, and `home(NAME)` outside.
    `etc` maps further names under /etc to their text, and `mounts` are shell lines run inside.
    """

    PASSWORD = "s3cret 'pass\" $word"
    FIRST_UID = 61000

    def __init__(self, folder, users=("alice", "bob"), etc=None, mounts=()):
        need_root()
        self.folder, self.mounts = Path(folder), list(mounts)
        (self.folder / "etc").mkdir(parents=True)
        hashed = subprocess.run([need_program("openssl"), "passwd", "-5", "-stdin"], check=True,
                                input=self.PASSWORD, text=True, capture_output=True).stdout.strip()
        # Whoever runs the tests may be called alice too.
        files = {name: "".join(line for line in Path("/etc", name).read_text().splitlines(True)
                               if line.partition(":")[0] not in users)
                 for name in ("passwd", "group")}
        files["shadow"] = f"root:{hashed}:19000::::::\n"
        self.uids = {name: self.FIRST_UID + index for index, name in enumerate(users)}
        for name, uid in self.uids.items():
            files["passwd"] += f"{name}:x:{uid}:{uid}::/home/{name}:/bin/sh\n"
            files["group"] += f"{name}:x:{uid}:\n"
            files["shadow"] += f"{name}:{hashed}:19000::::::\n"
            self.home(name).mkdir(parents=True, mode=0o700)
            os.chown(self.home(name), uid, uid)
        self.home("root").mkdir(parents=True, mode=0o700)
        files["passwd"] = files["passwd"].replace(":/root:", ":/home/root:")
        files["hosts"] = f"127.0.0.1 localhost {socket.gethostname()}\n"
        for name, text in {**files, **(etc or {})}.items():
            path = self.folder / "etc" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(0o440 if name in ("shadow", "sudoers", "doas.conf") else 0o644)

    def home(self, user):
        return self.folder / "home" / user

    def wrap(self, command):
        """The argv that runs `command` inside."""
        folder = shlex.quote(str(self.folder))
        script = [f"mount -t overlay overlay -o lowerdir={folder}/etc:/etc /etc",
                  f"mount --bind {folder}/home /home",
                  "for dir in /run /var/log /var/lib/sudo; do",
                  '[ ! -d $dir ] || mount -t tmpfs -o mode=755 tmpfs $dir; done',
                  "mkdir /run/sshd", *self.mounts, 'exec "$@"']
        return [need_program("unshare"), "-m", "sh", "-ec", "\n".join(script), "sh", *command]


class Server:
    """What sshd and dropbear share. Use one as a context manager."""

    def __init__(self, folder, machine=None):
        self.folder, self.machine = Path(folder), machine
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.user = "alice" if machine else getpass.getuser()
        self.home = machine.home(self.user) if machine else self.folder / "home"
        self.home.mkdir(exist_ok=True)
        self.key = make_key(self.folder / "user_key")
        self.known_hosts = self.folder / "known_hosts"
        self.log = self.folder / "log"
        self.process = None

    def trust(self, *public_keys):
        self.known_hosts.write_text("".join(
            f"[127.0.0.1]:{self.port} {' '.join(key.split()[:2])}\n" for key in public_keys))

    def start(self, command):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log, env={"PATH": SYSTEM_PATH})
        wait_until(self._is_listening, "the server listens")

    def _is_listening(self):
        assert self.process.poll() is None, self.log.read_text()
        return f"0100007F:{self.port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()

    @property
    def temp_root(self):
        return self.home / ".ansible/tmp"

    @property
    def login(self):
        """The flags that let modball log in, reading nothing of the user's own."""
        return ["-u", self.user, "--private-key", self.key, "--known-hosts", self.known_hosts,
                "--ssh-config", "none", "-T", "60"]

    @property
    def flags(self):
        """`login`, and an inventory of this one host."""
        return ["-i", f"127.0.0.1:{self.port},", *self.login]

    def inventory(self, path, names):
        """Writes an inventory in which each name is this server."""
        Path(path).write_text("".join(
            f"{name} ansible_host=127.0.0.1 ansible_port={self.port}\n" for name in names))
        return path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()


class Sshd(Server):
    """OpenSSH, with no SFTP. `config` lines come first, so they win; `env` is set for commands."""

    def __init__(self, folder, machine=None, config=(), host_keys=("ed25519",), env=None,
                 program=None):
        super().__init__(folder, machine)
        program = program or need_program("sshd")
        self.host_keys = [make_key(self.folder / f"host_{kind}", kind) for kind in host_keys]
        self.trust(*(key.with_suffix(".pub").read_text() for key in self.host_keys))
        self.authorized_keys = (machine.folder / "home" if machine else self.folder) / \
            f"authorized_{self.port}"
        shutil.copy(self.key.with_suffix(".pub"), self.authorized_keys)
        env = {**PASSED_ON, **({} if machine else {"HOME": self.home}), **(env or {})}
        seen_inside = f"/home/{self.authorized_keys.name}" if machine else self.authorized_keys
        lines = [*config, f"ListenAddress 127.0.0.1:{self.port}", "PidFile none", "UsePAM no",
                 f"AuthorizedKeysFile {seen_inside}", "StrictModes no", "PermitUserRC no",
                 "PermitRootLogin yes", f"PasswordAuthentication {'yes' if machine else 'no'}",
                 "KbdInteractiveAuthentication no", "PrintLastLog no", "PrintMotd no",
                 *(f"HostKey {key}" for key in self.host_keys)]
        if penalises(program):
            lines.append("PerSourcePenalties no")
        if env:
            lines.append("SetEnv " + " ".join(f'"{key}={value}"' for key, value in env.items()))
        (self.folder / "sshd_config").write_text("\n".join(lines) + "\n")
        command = [program, "-D", "-e", "-f", str(self.folder / "sshd_config")]
        if os.geteuid() == 0 and not machine:
            os.makedirs("/run/sshd", exist_ok=True)
        command = machine.wrap(command) if machine else command
        self.start(command if program == need_program("sshd") else self._with_var_empty(command))

    def _with_var_empty(self, command):
        """As root, an sshd that is not Debian's needs that folder. It gets one of its own."""
        if os.geteuid() != 0:
            return command
        (self.folder / "var/empty").mkdir(parents=True, mode=0o755)
        return [need_program("unshare"), "-m", "sh", "-ec",
                'mount -t overlay overlay -o "lowerdir=$0:/var" /var; exec "$@"',
                str(self.folder / "var"), *command]


class Dropbear(Server):
    """Dropbear reads only the login user's own authorized_keys, so it needs a Machine."""

    def __init__(self, folder, machine):
        super().__init__(folder, machine)
        host_key = self.folder / "host_key"
        made = subprocess.run([need_program("dropbearkey"), "-t", "ed25519", "-f", host_key],
                              check=True, capture_output=True, text=True)
        self.trust(*(line for line in made.stdout.splitlines() if line.startswith("ssh-")))
        (self.home / ".ssh").mkdir(mode=0o755, exist_ok=True)
        shutil.copy(self.key.with_suffix(".pub"), self.home / ".ssh/authorized_keys")
        self.start(machine.wrap([need_program("dropbear"), "-F", "-E", "-r", str(host_key),
                                 "-P", "/run/dropbear.pid", "-p", f"127.0.0.1:{self.port}"]))

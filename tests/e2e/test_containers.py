"""The connections that enter a container: chroot and podman for real, the others by their lines."""
import json
import shlex

import pytest

from support.devices import make_box
from support.ssh import assert_pong, refusal, write
from support.tools import SYSTEM_PATH, leftovers, need_program, need_root

PING = ["run", "all", "-m", "ping", "--interpreter", "stub", "--json", "-vvv"]
TASKS = [{"copy": {"src": "data", "dest": "/tmp/data"}},
         {"fetch": {"src": "/tmp/data", "dest": "back", "flat": True}},
         {"raw": "echo out; echo err >&2; exit 3", "ignore_errors": True},
         {"command": "id -u"}]
DATA = bytes(range(256)) * 2000


def manage(modball, box, *flags, **settings):
    """Runs TASKS on a host with only busybox, and gives the user's number there."""
    (modball.cwd / "data").write_bytes(DATA)
    write(modball.cwd / "play.yml", json.dumps([{"hosts": "all", "tasks": TASKS}]))
    done = modball("play", "play.yml", "--json", *flags, **settings)
    assert done.status == 0, done
    raw, user = (event["result"] for event in done.results[-2:])
    assert (raw["stdout"], raw["stderr"], raw["rc"]) == ("out\n", "err\n", 3)
    assert (box / "tmp/data").read_bytes() == (modball.cwd / "back").read_bytes() == DATA
    assert [name for name in leftovers(box) if "modball" in name] == []
    return user["stdout"]


def test_chroot(modball, tmp_path):
    need_root()
    box = tmp_path / "a box"
    make_box(box)
    null = [need_program("unshare"), "-m", "sh", "-ec",
            'mount --bind /dev/null "$0/dev/null"; exec "$@"', str(box)]
    assert manage(modball, box, "-i", f"{box},", "-c", "community.general.chroot",
                  prefix=null) == "0"
    message = refusal(modball(*PING, "-i", f"{tmp_path}/absent,", "-c", "chroot"))
    assert "chroot could not start a shell" in message and "No such file" in message


def test_podman(modball, tmp_path):
    need_root()
    box = tmp_path / "box"
    make_box(box)
    # podman and its container get a /run, a /var/lib and a process table that end with the test.
    options = "--runtime runc --cgroup-manager cgroupfs --events-backend none " \
              "--storage-driver vfs --network-config-dir /run/networks"
    script = f"""for dir in /run /var/lib /var/cache /dev/shm; do mount -t tmpfs tmpfs $dir; done
        podman="{need_program("podman")} {options}"
        trap '$podman rm -f -t 0 web >/dev/null' EXIT
        $podman run -d --name web --network none \\
            --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 --rootfs "$0" sleep 600 >/dev/null
        "$@"
    """
    inside = [need_program("unshare"), "-mpf", "--mount-proc", "sh", "-ec", script, str(box)]
    assert manage(modball, box, "-i", "web,", "-c", "podman", "-u", "1234", prefix=inside,
                  env={"ANSIBLE_PODMAN_EXTRA_ARGS": options}) == "1234"


# Each host's variables, and what its tool's manual says that the command line must be.
LINES = {
    "d1": ("connection=docker", "docker exec -i d1 /bin/sh"),
    "d2": ("connection=community.docker.docker host=x docker_host='a;b' user=x docker_user=app "
           "docker_extra_args='-H \"unix:///a b\"' docker_working_dir=/srv docker_privileged=yes",
           "docker -H 'unix:///a b' exec -u app --workdir /srv --privileged -i 'a;b' /bin/sh"),
    "p1": ("connection=containers.podman.podman podman_executable=remote podman_host=c user=app",
           "remote exec --user app -i c /bin/sh"),
    "k1": ("connection=kubectl kubectl_verify_ssl=true", "kubectl -n env exec -i k1 -- /bin/sh"),
    "k2": ("connection=kubernetes.core.kubectl kubectl_pod=pod kubectl_container=side "
           "kubectl_namespace=ns kubectl_config=/kc kubectl_context=ctx kubectl_host=srv "
           "kubectl_user=me kubectl_password=secret1 kubectl_api_key=secret2 kubectl_cert_file=/c "
           "kubectl_key_file=/k kubectl_ssl_ca_cert=/ca kubectl_verify_ssl=false "
           "kubectl_extra_args=-v=1",
           "kubectl -n ns --kubeconfig /kc --context ctx --server srv --username me "
           "--password secret1 --token secret2 --client-certificate /c --client-key /k "
           "--certificate-authority /ca --insecure-skip-tls-verify=true -v=1 "
           "exec -i pod -c side -- /bin/sh"),
    "l1.example": ("connection=lxd user=root", "lxc exec local:l1 -- /bin/sh"),
    "l2": ("connection=community.general.lxd lxd_remote=r lxd_project=p lxd_host=h",
           "lxc --project p exec r:h -- /bin/sh"),
    "i1": ("connection=incus user=app", "incus --project default exec local:i1 -- /bin/su app"),
    "i2": ("connection=community.general.incus incus_remote=r incus_project=p incus_host=h",
           "incus --project p exec r:h -- /bin/sh"),
    "c1": ("connection=chroot chroot_exe=remote host=/mnt", "remote /mnt /bin/sh"),
}
# Notes its arguments up to the last "-c COMMAND", and runs that command here.
TOOL = r"""#!/bin/sh
echo "a warning"; echo "another" >&2
line=${0##*/}
while [ $# -gt 2 ]; do line="$line|$1"; shift; done
echo "$line" >>lines
exec /bin/sh "$@"
"""


def fake_tools(folder, script):
    for name in "docker", "remote", "kubectl", "lxc", "incus":
        write(folder / "bin" / name, script).chmod(0o755)
    return {"PATH": f"{folder}/bin:{SYSTEM_PATH}"}


def test_each_tool_gets_its_command_line(modball, tmp_path):
    write(tmp_path / "hosts", "".join(
        shlex.join([host, *(f"ansible_{pair}" for pair in shlex.split(pairs))]) + "\n"
        for host, (pairs, _) in LINES.items()))
    outcome = modball(*PING, "-i", "hosts",
                      env={**fake_tools(tmp_path, TOOL), "K8S_AUTH_NAMESPACE": "env"})
    assert_pong(outcome, len(LINES))
    assert sorted((tmp_path / "lines").read_text().splitlines()) == \
        sorted("|".join(shlex.split(line)) for _, line in LINES.values())
    assert "secret" not in outcome.stderr


@pytest.mark.parametrize("script, cause", [
    ("echo No such container: web >&2; exit 1", "could not start a shell: No such container: web"),
    ("echo OCI runtime exec failed; exit 126", "could not start a shell: OCI runtime exec failed"),
    ("exec sleep 600", "docker timed out"),
])
def test_a_tool_that_does_not_get_in_makes_the_host_unreachable(modball, tmp_path, script, cause):
    env = fake_tools(tmp_path, f"#!/bin/sh\n{script}\n")
    assert cause in refusal(modball(*PING, "-i", "web,", "-c", "docker", "-T", 1, env=env))


def test_a_missing_tool_is_named(modball):
    outcome = modball(*PING, "-i", "web,", "-c", "lxd", env={"PATH": "/nonexistent"})
    assert "there is no program 'lxc'" in refusal(outcome)


@pytest.mark.parametrize("variable, cause", [
    ("ansible_host=--help", "'--help' would pass for an option"),
    ("ansible_docker_privileged=perhaps", "ansible_docker_privileged: 'perhaps' is not a boolean"),
    ('{"ansible_docker_extra_env": {"A": "b"}}', "ansible_docker_extra_env"),
])
def test_a_bad_variable_never_reaches_the_tool(modball, tmp_path, variable, cause):
    done = modball(*PING, "-i", "web,", "-c", "docker", "-e", variable,
                   env=fake_tools(tmp_path, TOOL))
    assert done.status and cause in done.result["msg"] and not (tmp_path / "lines").exists()


def test_facts_cannot_change_the_command_line(modball, tmp_path):
    facts = {"ansible_docker_host": "other", "ansible_docker_extra_args": "--debug",
             "ansible_docker_privileged": True, "ansible_docker0": "kept"}
    write(tmp_path / "library/tell", "#!/bin/sh\n# WANT_JSON\n"
          f"echo '{json.dumps({'ansible_facts': facts})}'\n")
    write(tmp_path / "play.yml", json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [
        {"tell": {}}, {"meta": "reset_connection"}, {"command": "echo {{ ansible_docker0 }}"}]}]))
    done = modball("play", "play.yml", "-i", "web,", "-c", "docker", "--interpreter", "stub",
                   "--json", env=fake_tools(tmp_path, TOOL))
    assert done.results[-1]["result"]["stdout"] == "kept"
    assert (tmp_path / "lines").read_text() == "docker|exec|-i|web|/bin/sh\n" * 2

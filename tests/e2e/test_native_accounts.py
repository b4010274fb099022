"""user, group and authorized_key against the real modules, on throwaway hosts."""

import pytest

from support import tools
from support.native.hosts import Twins

pytestmark = pytest.mark.modules

HASH, OTHER_HASH = "$6$salt$" + "a" * 86, "$6$salt$" + "b" * 86
KEY, OTHER_KEY = "ssh-ed25519 AAAAone", "ssh-rsa AAAAtwo"
KEYS = "ansible.posix.authorized_key"
FEW_ACCOUNTS = """
    sed -i '/^root:/!d' /etc/passwd /etc/shadow /etc/group /etc/gshadow
    sed -i 's/^root:[^:]*/root:*/' /etc/shadow
    echo users:x:100: >>/etc/group; echo 'users:*::' >>/etc/gshadow
"""


@pytest.fixture
def twins(tmp_path, stub):
    with Twins(tmp_path, stub) as both:
        both.sh(FEW_ACCOUNTS)
        both.watched = ("cat /etc/passwd /etc/shadow /etc/group /etc/gshadow;"
                        "find /home -printf '%p %m %U %G\n' | sort")
        yield both


@pytest.fixture(params=["shadow", "files"])
def either_way(request, twins):
    """Without shadow's tools, the native modules must leave the files as those tools would."""
    if request.param == "files":
        twins.ours.sh("cd /usr/sbin; rm user[adm]* group[adm]* chpasswd")
    twins.ignored = {"stdout", "stderr"}
    return twins


def test_groups(either_way):
    twins = either_way
    twins.converge("group", name="ops")
    twins.converge("group", name="daemons", system=True)
    twins.once("user", name="ann", group="ops", create_home=False)
    twins.converge("group", name="ops", gid=2000)
    twins.once("group", name="twin", gid=2000, says="2000")
    twins.once("group", name="twin", gid=2000, non_unique=True)
    twins.once("group", name="twin", non_unique=True)
    twins.once("group", name="ops", state="absent", says="primary group")
    twins.once("group", name="a b", says="a b")
    twins.converge("group", name="daemons", state="absent")


def test_users(either_way):
    twins = either_way
    twins.sh("cat >>/etc/group <<E\nops:x:500:\ndev:x:501:root\nE\n"
             "printf 'ops:!::\ndev:!::root\n' >>/etc/gshadow")
    twins.converge("user", name="ann")
    twins.converge("user", name="bob", uid=1500, group="ops", groups="dev,users", comment="B b",
                   shell="/bin/bash", home="/home/deep/bob", password=HASH, expires=2e9)
    twins.once("user", name="app", system=True, create_home=False)
    twins.converge("user", name="app")
    for change in [{"groups": ["dev"]}, {"groups": "ops", "append": True}, {"groups": ""},
                   {"shell": "/bin/bash", "comment": "Ann"}, {"uid": 1600, "group": "dev"},
                   {"home": "/home/moved", "move_home": True}, {"password": HASH},
                   {"password_lock": True}, {"password_lock": False},
                   {"password": OTHER_HASH, "password_lock": True}, {"expires": 1e9},
                   {"expires": -1}]:
        twins.converge("user", name="ann", **change)
    twins.once("user", name="bob", password=OTHER_HASH, update_password="on_create")
    twins.once("user", name="bob", password="not hashed")
    twins.once("user", name="bob", password_expire_min=2, password_expire_max=30)
    twins.once("user", name="bob", group="nowhere")
    twins.once("user", name="cy", groups="nowhere")
    twins.once("user", name="cy", uid=1500, says="1500")
    twins.once("user", name="cy", comment="a:b", says="colon")
    twins.converge("user", name="bob", state="absent", remove=True)
    twins.converge("user", name="app", state="absent")


def test_a_generated_key(twins):
    tools.need_program("ssh-keygen")
    args = {"name": "ann", "generate_ssh_key": True, "ssh_key_type": "ed25519",
            "ignore": ["ssh_public_key", "ssh_fingerprint"]}
    first, again = twins.once("user", **args), twins.once("user", **args)
    assert first["ssh_public_key"] == twins.ours.sh("cat /home/ann/.ssh/id_ed25519.pub").strip()
    assert again["ssh_fingerprint"] == first["ssh_fingerprint"] and not again["changed"]


def test_a_key_is_not_lost_to_a_failed_replacement(twins):
    args = {"name": "ann", "generate_ssh_key": True, "ssh_key_file": ".ssh/key", "force": True}
    key = twins.run_native("user", **args, ssh_key_type="ed25519")["ssh_public_key"]
    assert twins.run_native("user", **args, ssh_key_type="none-such")["failed"]
    assert twins.ours.sh("ssh-keygen -yf /home/ann/.ssh/key").strip() == key


def test_an_empty_password_can_be_disabled(twins):
    twins.ours.sh("useradd -m -p '' ann")
    assert twins.run_native("user", name="ann", password="!")["changed"]
    assert twins.ours.sh("grep ^ann /etc/shadow").startswith("ann:!:")


def test_a_password_is_in_no_result(twins):
    assert "salt" not in str(twins.run_native("user", name="ann", password=HASH, comment=HASH))


def test_a_shared_home_outlasts_its_user_on_a_host_without_shadow(twins):
    twins.ours.sh("rm /usr/sbin/useradd /etc/shadow /etc/gshadow; mkdir /home/shared")
    assert twins.run_native("user", name="app", home="/home/shared", password=HASH)["changed"]
    assert f"app:{HASH}:1000:1000::/home/shared:" in twins.ours.sh("cat /etc/passwd")
    assert twins.run_native("user", name="app", state="absent", remove=True)["changed"]
    twins.ours.sh("test -d /home/shared && test ! -e /etc/shadow && ! grep app /etc/passwd")


def test_authorized_keys(twins):
    twins.sh("useradd -m -k /mnt ann")
    twins.watched += "; cat /home/ann/.ssh/authorized_keys /home/keys/ann"
    twins.converge(KEYS, user="ann", key=KEY + " ann@here")
    twins.sh("echo '# a remark' >>/home/ann/.ssh/authorized_keys")
    for change in [{"key": f"# mine\n{OTHER_KEY}\n\n"}, {"key": KEY, "comment": "new one"},
                   {"key": KEY, "key_options": 'no-pty,command="a, b"'},
                   {"key": f'from="192.0.2.1" {OTHER_KEY} two words'},
                   {"key": OTHER_KEY, "state": "absent"}, {"key": OTHER_KEY, "exclusive": True},
                   {"key": KEY, "path": "/home/keys/ann", "manage_dir": False}]:
        twins.converge(KEYS, user="ann", **change)
    twins.once(KEYS, user="ann", key="no key")
    twins.once(KEYS, user="nobody-at-all", key=KEY, says="nobody-at-all")


@pytest.mark.parametrize("link, target", [
    (".ssh", "/etc"), (".ssh/authorized_keys", "/etc/shadow")])
def test_a_users_link_gains_it_nothing_of_roots(twins, link, target):
    twins.ours.sh(f"useradd -m ann; cd /home/ann; mkdir -p $(dirname {link});"
                  f"ln -s {target} {link}; chown -h ann {link}")
    result = twins.run_native(KEYS, user="ann", key=KEY)
    assert result["failed"] and "does not own" in result["msg"]
    assert twins.ours.sh(f"readlink /home/ann/{link}; stat -c %u {target}") == f"{target}\n0\n"

"""Services, packages, cron, sysctl and mount against the real modules, on throwaway hosts. Where
this machine cannot run a tool, both hosts get the same one of support/native/stand_ins/."""

import pytest

from support import tools
from support.native.hosts import Twins

pytestmark = pytest.mark.modules

APK, OPKG = "community.general.apk", "community.general.opkg"
BRIEF = {"name", "state", "enabled", "msg"}  # in check mode the real service leaves early
MOUNT, SYSCTL = "ansible.posix.mount", "ansible.posix.sysctl"


@pytest.fixture
def twins(tmp_path, stub):
    with Twins(tmp_path, stub) as both:
        both.sh("touch /run/calls; mkdir /run/installed; rm -f /bin/systemctl")
        both.watched = "cat /run/calls; : >/run/calls"
        yield both


def cycle(twins, module, **args):
    twins.converge(module, name="app", state="started", **args)
    twins.converge(module, name="app", enabled=True, **args)
    for state in ["restarted", "reloaded"]:
        twins.once(module, name="app", state=state, **args)
    twins.converge(module, name="app", state="stopped", **args)
    twins.converge(module, name="app", enabled=False, **args)
    twins.once(module, name="missing", state="started", says="missing", **args)


def test_systemd(twins):
    twins.sh("cp $STAND_INS/systemctl /bin; mkdir -p /run/units/app /run/systemd/system;"
             "cd /run/units/app; echo failed >active; echo disabled >enabled")
    cycle(twins, "systemd")
    twins.once("systemd", name="app", state="reloaded", no_block=True, scope="user")
    twins.converge("systemd", unit="app", masked=True, force=True)
    twins.converge("systemd", name="app", masked=False, enabled=True)
    for check in (True, False):
        twins.once("systemd", daemon_reload=True, daemon_reexec=True, _ansible_check_mode=check)
    for enablement in ["static", "indirect", "alias", "generated"]:
        twins.sh(f"echo {enablement} >/run/units/app/enabled")
        twins.once("systemd", name="app", enabled=True)
    for activity in ["activating", "deactivating"]:
        for state in ["started", "stopped"]:
            twins.sh(f"echo {activity} >/run/units/app/active")
            twins.once("systemd", name="app", state=state)
    for faulty in [{"name": "app"}, {"state": "started"}, {"name": "a*", "state": "started"}]:
        twins.once("systemd", **faulty)
    twins.ignored_in_check_mode = BRIEF
    twins.converge("service", name="app", state="started", enabled=False)
    twins.sh("touch /run/units/app/broken")
    twins.once("systemd", name="app", state="stopped", says="Job failed")


@pytest.mark.parametrize("module", ["service", "sysvinit"])
def test_sysv_scripts(twins, module):
    twins.sh("cp $STAND_INS/init-script /etc/init.d/app")
    twins.watched += "; ls /etc/rc?.d/*app"
    twins.ignored_in_check_mode = BRIEF
    cycle(twins, module, sleep=0)
    twins.once(module, name="app", state="started", arguments="-a 'b c'")
    twins.once(module, name="app", state="started", pattern="no such process", ignore=["warnings"])
    twins.once(module, name="app", state="started", pattern="private_root.sh")
    twins.sh("touch /run/app-broken")
    twins.once(module, name="app", state="stopped", says="no such luck")


def test_openrc(twins):
    twins.sh("cp $STAND_INS/init-script /etc/init.d/app; cp $STAND_INS/rc-* /sbin;"
             "rm /usr/sbin/service /usr/sbin/update-rc.d")
    twins.ignored_in_check_mode = BRIEF
    cycle(twins, "service")
    twins.converge("service", name="app", enabled=True, runlevel="boot")


def test_procd(twins):
    twins.sh("cp $STAND_INS/init-script /etc/rc.common;"
             "sed -i '1a shift' /etc/rc.common; echo '#!/bin/sh /etc/rc.common' >/etc/init.d/app;"
             "chmod +x /etc/init.d/app")
    cycle(twins, "community.general.openwrt_init")
    assert twins.run_native("service", name="app", enabled=True, state="started")["changed"]
    assert twins.ours.sh("cat /run/calls") == "enable\nstart\n"


def test_apt(twins):
    twins.sh("$STAND_INS/apt-archive")
    twins.watched = "dpkg-query -W -f '${Package} ${Version} ${Status}\n'; apt-mark showauto"
    twins.ignored = {"stdout", "stderr", "cache_update_time"}
    assert twins.once("apt", update_cache=True)["cache_updated"]
    assert not twins.once("apt", cache_valid_time=3600)["cache_updated"]
    twins.converge("apt", name="app=1.*", install_recommends=False)
    twins.once("apt", name=["app", "library"])
    twins.once("apt", name="mailer", only_upgrade=True)
    twins.converge("apt", name="app", state="latest")
    twins.once("apt", name="app=1.0", says="downgrade")
    twins.once("apt", name="app=1.0", allow_downgrade=True)
    twins.once("apt", upgrade="dist", ignore=["msg"])
    twins.once("apt", upgrade=True, force_apt_get=True, ignore=["msg"])
    for _ in range(2):
        twins.once("apt", name="mail-agent,app>=1.5")
    twins.once("apt", name="ap.", says="No package matching 'ap.'")
    twins.converge("apt", name="app,unknown", state="absent")
    twins.once("apt", name="app", state="absent", purge=True)
    twins.once("apt", name="ext*")
    twins.sh("apt-mark auto extra")
    twins.once("apt", autoremove=True, autoclean=True)
    twins.once("apt", autoremove=True, clean=True, purge=True)
    twins.once("apt", autoremove=True, purge=True)
    twins.once("apt", clean=True)
    for changes in (True, False):
        result = twins.once("apt", deb="/srv/archive/extra_1.0.deb", ignore=["diff"])
        assert result["changed"] == changes


def test_apk(twins):
    twins.sh("cp $STAND_INS/apk /sbin; mkdir -p /etc/apk; echo old >/etc/apk/world;"
             "cd /run/installed; echo 1 | tee old older needed")
    twins.watched = "cat /etc/apk/world; grep -r . /run/installed | sort"
    twins.converge(APK, name="one,two", update_cache=True)
    twins.converge(APK, name="needed", no_cache=True, repository="/srv/mine")
    twins.converge(APK, name=["old", "one"], state="latest")
    twins.converge(APK, upgrade=True, available=True)
    for changes in (True, False):
        assert twins.once(APK, name="one,unknown", state="absent")["changed"] == changes
    twins.once(APK, update_cache=True)
    twins.once(APK, name="unknown", says="failed to install unknown")


def test_opkg(twins):
    twins.sh("cp $STAND_INS/opkg /bin")
    for args in [{"name": "one,two", "update_cache": True}, {"name": "one"}, {"name": "five=1"},
                 {"name": "two", "force": "reinstall"}, {"name": "one,three", "state": "absent"},
                 {"name": "one", "state": "removed"}]:
        twins.once(OPKG, **args)
    twins.once(OPKG, name="unknown", says="failed to install unknown")
    assert twins.run_native(OPKG, name="four", _ansible_check_mode=True)["changed"]
    assert twins.ours.sh("ls /run/installed") == "five\ntwo\n"


def test_cron(twins):
    busybox = tools.need_program("busybox")
    twins.sh(f"ln -sf {busybox} /usr/bin/crontab; mkdir -p /var/spool/cron/crontabs /etc/cron.d;"
             "cd /var/spool/cron/crontabs; rm -f root; printf '# mine\n1 * * * * old' >daemon")
    twins.watched = "tail /var/spool/cron/crontabs/* /etc/cron.d/app; stat -c %a /etc/cron.d/app"
    for args in [{"job": "a > /dev/null", "minute": 5, "dow": "1-5"},
                 {"job": "b\n", "special_time": "reboot", "disabled": True},
                 {"env": True, "name": "PATH", "job": "/bin"},
                 {"env": True, "name": "A", "value": "1", "insertafter": "PATH"},
                 {"env": True, "name": "PATH", "job": "/sbin"},
                 {"env": True, "name": "A", "state": "absent"}, {"state": "absent"},
                 {"user": "daemon", "job": "old", "minute": "1"},
                 {"cron_file": "app", "user": "daemon", "job": "c"},
                 {"cron_file": "app", "state": "absent", "ignore": ["jobs", "envs", "state"]}]:
        twins.converge("cron", **{"name": "a job", **args})
    before = twins.sh("crontab -l")
    backup = twins.once("cron", name="new", job="d", backup=True, ignore=["backup_file"])
    assert twins.ours.sh(f"cat {backup['backup_file']}") == before
    for faulty in [{}, {"job": "a", "cron_file": "app"}, {"job": "a", "insertafter": "A"},
                   {"job": "a", "cron_file": "/etc/crontab", "user": "root"},
                   {"job": "a", "env": True, "insertbefore": "NONE"}]:
        twins.once("cron", name="x", **faulty)
    twins.once("cron", name="x", job="a", special_time="daily", hour=1, says="special time")


def test_sysctl(twins):
    tools.need_program("sysctl")
    twins.sh("printf '# mine\n\nnet.ipv4.ip_default_ttl = 70\n' >/etc/sysctl.conf;"
             "echo 0 >/proc/sys/net/ipv4/ip_forward")
    twins.watched = ("cat /etc/sysctl.conf /etc/other.conf; cd /proc/sys/net/ipv4;"
                     "cat ip_forward ip_default_ttl ip_local_port_range")
    twins.ignored = {"diff"}
    ttl = {"name": "net.ipv4.ip_default_ttl"}
    for args in [{"name": "net.ipv4.ip_forward", "value": True},
                 {**ttl, "value": 71, "reload": False}, {**ttl, "value": 71},
                 {**ttl, "value": 72, "reload": False, "sysctl_set": True},
                 {"name": "net.ipv4.ip_local_port_range", "value": "2000 3000",
                  "sysctl_file": "/etc/other.conf", "sysctl_set": True},
                 {**ttl, "state": "absent"}]:
        twins.converge(SYSCTL, **args)
    twins.once(SYSCTL, **ttl)
    twins.once(SYSCTL, **ttl, value="")
    twins.once(SYSCTL, **ttl, value="many", sysctl_set=True, says="Invalid argument")
    twins.once(SYSCTL, name="net.none", value=1, ignoreerrors=True)
    twins.once(SYSCTL, name="net.none", value=2, says="net/none")


def test_mount(twins):
    twins.sh("printf '# mine\n/dev/a  none swap sw 0 0\nnone\t/mnt/old tmpfs defaults 0 0\n' "
             ">/etc/fstab")
    twins.watched = "cat /etc/fstab /etc/other; grep ' /mnt/' /proc/mounts; find /mnt | sort"
    twins.ignored = {"diff"}
    tmpfs = {"path": "/mnt/a b/c", "src": "none", "fstype": "tmpfs"}
    for args in [{**tmpfs, "state": "present", "boot": False, "opts": "ro"},
                 {**tmpfs, "state": "mounted"},
                 {**tmpfs, "state": "mounted", "opts": "size=1m,noexec", "passno": 2},
                 {"path": tmpfs["path"], "state": "unmounted"},
                 {**tmpfs, "state": "mounted", "opts": "size=1m,noexec", "passno": 2},
                 {"path": tmpfs["path"], "state": "absent"},
                 {"path": "/mnt/bound", "src": "/home", "fstype": "none", "opts": "bind",
                  "state": "mounted"}, {"path": "/mnt/bound", "state": "absent_from_fstab"},
                 {"path": "none", "src": "/dev/b", "fstype": "swap", "state": "present"},
                 {"path": "none", "src": "/dev/a", "state": "absent"}]:
        twins.converge(MOUNT, **args)
    twins.once(MOUNT, **{**tmpfs, "path": "/mnt/old"}, state="present")
    twins.once(MOUNT, **tmpfs, state="present", fstab="/etc/other")
    twins.once(MOUNT, **tmpfs, state="ephemeral", ignore=["fstab"])
    twins.once(MOUNT, **{**tmpfs, "src": "other"}, state="ephemeral", says="different source")
    twins.once(MOUNT, path=tmpfs["path"], state="remounted", opts="ro")
    twins.once(MOUNT, path="/mnt/new/x", src="a", fstype="none-such", state="mounted",
               says="mounting")
    twins.once(MOUNT, path="/mnt/x", state="mounted")


def test_a_mount_entry_with_a_remark_is_not_doubled(twins):
    twins.ours.sh("echo '/dev/a /mnt ext4 defaults # why' >/etc/fstab")
    entry = {"path": "/mnt", "src": "/dev/a", "fstype": "ext4"}
    assert not twins.run_native(MOUNT, **entry, state="present")["changed"]


PLAY = """
- hosts: localhost
  tasks:
    - package: {name: app, update_cache: true, cache_valid_time: 600}
    - service: {name: app, state: started, enabled: true}
    - user: {name: ann}
    - ansible.posix.authorized_key: {user: ann, key: ssh-ed25519 AAAA}
"""


def test_a_play_converges_on_a_host_without_python(twins):
    twins.ours.sh("$STAND_INS/apt-archive; cp $STAND_INS/init-script /etc/init.d/app;"
                  f"rm /usr/bin/python3*; cat >/tmp/play.yml <<E\n{PLAY}E")
    for changes in (4, 0):
        assert f"changed={changes} " in twins.ours.sh(
            f"HOME=/tmp {tools.MODBALL} play /tmp/play.yml")
    assert twins.ours.sh("cat /etc/app.conf /run/calls") == "2.0\nstart\n"

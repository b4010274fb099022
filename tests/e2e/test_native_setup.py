"""The native setup module's facts, held to the real module's where both have them."""

import calendar
import os
import time

import pytest

from support import tools
from support.native import tree
from support.native.distributions import DISTRIBUTIONS
from support.native.modules import Native, Real, confined

pytestmark = pytest.mark.modules

# Facts of the subsets used here that the native module does not give.
LEFT_OUT = {
    "cmdline", "proc_cmdline", "selinux_python_present",
    "system_capabilities", "system_capabilities_enforced", "distribution_file_path",
    "distribution_file_variety", "distribution_file_parsed", "distribution_file_search_string",
    "locally_reachable_ips", "loadavg", "is_chroot", "iscsi_iqn", "hostnqn", "fibre_channel_wwn",
    "systemd",
}
# Those that describe an emulated CPU, when the stub runs under qemu.
OF_THE_CPU = {"machine", "architecture", "userspace_architecture", "processor", "processor_count",
              "processor_cores", "processor_threads_per_core"}

# Interfaces that lead nowhere, in a network namespace of their own.
NETWORK = """
    mount -t sysfs none /sys && ip link set lo up &&
    ip link add v-0 address 02:00:00:00:00:01 mtu 1400 type veth \
        peer v1 address 02:00:00:00:00:02 &&
    ip link set v-0 addrgenmode none up && ip link set v1 addrgenmode none up &&
    ip addr add 192.0.2.5/25 brd + dev v-0 && ip addr add 192.0.2.6/25 dev v-0 &&
    ip addr add 198.51.100.7/24 dev v1 && ip addr add 203.0.113.9/24 dev v1 label v1:0 &&
    ip route add default via 198.51.100.1 metric 20 &&
    ip route add default via 192.0.2.1 metric 9 &&
    if [ -d /proc/sys/net/ipv6 ]; then
        ip addr add 2001:db8::5/64 dev v-0 nodad && ip addr add fe80::5/64 dev v-0 nodad &&
        ip -6 route add default via 2001:db8::1
    fi &&
    until [ "$(cat /sys/class/net/v-0/operstate /sys/class/net/v1/operstate | uniq)" = up ]
    do sleep 0.1; done
"""


@pytest.fixture(scope="module")
def real():
    with Real("/") as oracle:
        yield oracle


@pytest.fixture
def both(stub):
    """Gives the real module's facts and the native one's, by their short names."""
    def gather(oracle, env=None, prefix=(), **args):
        args["_ansible_version"] = oracle.version
        results = (oracle.run("setup", args, env),
                   Native(stub, "/").run("setup", args, env, prefix=prefix))
        ignored = LEFT_OUT | (OF_THE_CPU if len(stub) > 1 else set())
        named = [{name.removeprefix("ansible_"): value
                  for name, value in result["ansible_facts"].items()} for result in results]
        return [{name: facts[name] for name in facts.keys() - ignored} for facts in named]
    return gather


def test_minimal_facts(both, real, tmp_path):
    tree.plant(tmp_path / "tree")
    expected, facts = both(real, gather_subset="min", fact_path=f"{tmp_path}/tree/facts.d")
    assert facts.pop("date_time").keys() == expected.pop("date_time").keys()
    assert facts.pop("env").items() >= expected.pop("env").items()
    if "." in expected["fqdn"] and expected["fqdn"] not in open("/etc/hosts").read():
        for name in ("fqdn", "domain"):
            del facts[name], expected[name]
    assert facts == expected
    assert facts["local"]["ini"]["one"] == {"key": "a b", "other": "2\nmore"}


@pytest.mark.parametrize("args", [
    {"gather_subset": subset} for subset in [
        "!all,!min", "!all,!min,kernel", "!all,!min,pkg_mgr", "!all,!min,service_mgr",
        "!min,user_id", "!all,!min,env,!env", "!all,!env,!kernel", "!all,!min,!unheard_of",
        "!all,!min,virtual", "!hardware,!network,!facter,!ohai",
        "all,!min,!hardware,!network,!facter,!ohai", "all,!all,!min",
        "!min,all,!user,!hardware,!network,!facter,!ohai"]
] + [
    {"gather_subset": ["min"], "gather_timeout": "3", "filter": pattern}
    for pattern in ["kernel", "ansible_user_?id,os_*", "", [], "gather_subset", "nothing"]
] + [
    {"gather_subset": [], "filter": "memtotal_mb"}
], ids=str)
def test_subsets_and_filters_choose_the_same_facts(both, real, args):
    expected, facts = both(real, **args)
    assert facts.keys() == expected.keys()


def test_hardware(both, real):
    expected, facts = both(real, gather_subset="!all,!min,hardware")
    for name in facts:
        if name.startswith("processor") or name.endswith("total_mb"):
            assert facts[name] == expected[name], name
    assert abs(facts["uptime_seconds"] - expected["uptime_seconds"]) < 600
    assert ({kind: usage.keys() for kind, usage in facts["memory_mb"].items()}
            == {kind: usage.keys() for kind, usage in expected["memory_mb"].items()})
    assert 0 < facts["memfree_mb"] <= facts["memory_mb"]["nocache"]["free"] < facts["memtotal_mb"]
    theirs = {mount["mount"]: mount for mount in expected["mounts"]}
    assert {mount["mount"] for mount in facts["mounts"]} == theirs.keys()
    for mount in {mount["mount"]: mount for mount in facts["mounts"]}.values():
        assert mount.keys() == theirs[mount["mount"]].keys()
        for key in ("device", "fstype", "size_total", "block_size"):
            assert mount.get(key) == theirs[mount["mount"]].get(key)


def test_a_network_share_is_measured_and_its_name_unescaped(stub, tmp_path):
    (tmp_path / "a b").mkdir()
    prefix = confined(f"mount -t tmpfs -o size=1m server:/export '{tmp_path}/a b'")
    result = Native(stub, "/").run("setup", {"gather_subset": "!min,mounts"}, prefix=prefix)
    mount = result["ansible_facts"]["ansible_mounts"][-1]
    assert (mount["mount"], mount["size_total"]) == (f"{tmp_path}/a b", 1 << 20)


def test_network(both):
    tools.need_program("ip")
    prefix = confined(NETWORK, "-rmn")
    with Real("/", prefix) as oracle:
        expected, facts = both(oracle, prefix=prefix, gather_subset="!all,!min,network")
    for name in ("interfaces", "all_ipv4_addresses", "all_ipv6_addresses"):
        assert sorted(facts[name]) == sorted(expected[name])
    for name in ("default_ipv4", "default_ipv6"):
        assert facts[name] == expected[name]
    for name in ("lo", "v_0", "v1", "v1_0"):
        from_ethtool = {"features", "timestamping", "hw_timestamp_filters"}
        assert facts[name] == {key: expected[name][key]
                               for key in expected[name].keys() - from_ethtool}
    assert facts["default_ipv4"]["gateway"] == "192.0.2.1"


def test_network_names_replace_no_other_fact(stub):
    tools.need_program("ip")
    prefix = confined("mount -t sysfs none /sys && ip link add kernel type veth peer interfaces",
                      "-rmn")
    result = Native(stub, "/").run("setup", {"gather_subset": "!min,network"}, prefix=prefix)
    assert {"interfaces", "kernel", "lo"} <= set(result["ansible_facts"]["ansible_interfaces"])
    assert result["ansible_facts"]["ansible_kernel"] == os.uname().release


@pytest.fixture(scope="module")
def other_etc(tmp_path_factory):
    etc = tmp_path_factory.mktemp("etc")
    prefix = confined(f"mount --bind {etc} /etc")
    with Real("/", prefix) as oracle:
        yield etc, prefix, oracle


@pytest.fixture
def with_etc(both, other_etc):
    etc, prefix, oracle = other_etc

    def gather(files, subset):
        for old in etc.iterdir():
            old.unlink()
        for name, text in files.items():
            (etc / name).write_text(text)
        # Without lsb_release, which would only read the same file.
        return both(oracle, {"PATH": str(etc)}, prefix, gather_subset=f"!all,!min,{subset}")
    return gather


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_distributions(with_etc, name):
    expected, facts = with_etc(DISTRIBUTIONS[name], "distribution")
    assert facts == expected


@pytest.mark.parametrize("commands, manager", [
    ("touch dnf dnf5", "dnf"), ("touch dnf5 && ln -s dnf5 dnf", "dnf5"),
    ("touch dnf /run/ostree-booted", "atomic_container")])
def test_the_package_manager_of_fedora(stub, tmp_path, commands, manager):
    (tmp_path / "os-release").write_text(DISTRIBUTIONS["fedora"]["os-release"])
    prefix = confined(f"mount --bind {tmp_path} /etc && mount -t tmpfs none /run && "
                      f"mount -t tmpfs none /usr/sbin && cd /usr/sbin && {commands}")
    result = Native(stub, "/").run("setup", {"gather_subset": "!min,pkg_mgr"}, prefix=prefix)
    assert result["ansible_facts"]["ansible_pkg_mgr"] == manager


def test_resolver_settings(with_etc):
    text = ("# note\nnameserver 127.0.0.1\nnameserver ::1\nsearch a.test\nsearch b.test c.test\n"
            "domain d.test\n; note\noptions ndots:2 rotate\n")
    expected, facts = with_etc({"resolv.conf": text}, "dns")
    assert facts == expected


def test_the_qualified_name_comes_from_the_hosts_file(stub, tmp_path):
    (tmp_path / "hosts").write_text("# web\n127.0.0.1 localhost\n127.0.1.1\tweb web.a.test # x\n")
    prefix = confined(f"mount --bind {tmp_path} /etc && hostname web", "-rmu")
    facts = Native(stub, "/").run("setup", {"gather_subset": "min"}, prefix=prefix)["ansible_facts"]
    assert (facts["ansible_fqdn"], facts["ansible_domain"]) == ("web.a.test", "a.test")
    assert facts["ansible_user_uid"] == 0


def test_date_and_time_follow_the_zone(stub):
    result = Native(stub, "/").run("setup", {"gather_subset": "!min,date_time"}, {"TZ": "IST-5:30"})
    now = result["ansible_facts"]["ansible_date_time"]
    epoch = int(now["epoch"])
    assert abs(epoch - time.time()) < 600
    assert calendar.timegm(time.strptime(now["iso8601"], "%Y-%m-%dT%H:%M:%SZ")) == epoch
    local = time.strftime("%A %Y-%m-%d %H:%M:%S %W", time.gmtime(epoch + 19800))
    assert "{weekday} {date} {time} {weeknumber}".format(**now) == local
    assert (now["tz"], now["tz_dst"], now["tz_offset"]) == ("IST", "IST", "+0530")


def test_a_bad_local_fact_costs_only_a_warning(stub, tmp_path):
    (tmp_path / "bad.fact").write_text("neither")
    (tmp_path / "saved.fact").write_bytes(b"\xef\xbb\xbf[DEFAULT]\r\na=1 \r\n[s]\r\nb=2")
    (tmp_path / "fails.fact").write_text("#!/bin/sh\necho why >&2; exit 3\n")
    (tmp_path / "fails.fact").chmod(0o755)
    os.mkfifo(tmp_path / "pipe.fact")
    result = Native(stub, tmp_path).run("setup", {"gather_subset": "!min,local", "fact_path": "."})
    local = result["ansible_facts"]["ansible_local"]
    assert local.pop("saved") == {"s": {"a": "1", "b": "2"}}
    assert sorted(local.values()) == sorted(result["warnings"]) and len(local) == 3
    assert "rc: 3, err: why" in local["fails"]


def test_a_subset_that_is_not_implemented_is_refused_by_name(stub):
    result = Native(stub, "/").run("setup", {"gather_subset": "min,facter"})
    assert result["failed"] and "'facter'" in result["msg"] and "ansible_facts" not in result

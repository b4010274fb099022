"""docs/protocol.md, for both runners: what has changed since the link was made."""
import os

from support.link import frame
from support.runners import every_runner, with_mounts
from support.tools import leftovers


def change_seen(link):
    link.send("P")
    kind, path = link.receive()
    assert kind == "P"
    return os.fsdecode(path)


@every_runner
def test_a_stale_session_runs_nothing_that_asks_for_a_fresh_one(start, root, tmp_path):
    link = start().hello(watch=["~/profile-\xe9"])
    assert link.run("echo ran", fresh=True).stdout == b"ran\n" and not change_seen(link)
    (tmp_path / "profile-\xe9").touch()
    stale = {"stale": str(tmp_path / "profile-\xe9")}
    assert link.run(f"touch {tmp_path}/ran", fresh=True).done == stale
    link.write(frame("T", {"op": "put", "path": str(tmp_path / "ran"), "fresh": True})
               + frame("D", b"data") + frame("G"))
    assert link.reply().done == stale and change_seen(link) == stale["stale"]
    assert not (tmp_path / "ran").exists() and leftovers(root) == []
    assert link.run("echo ran").stdout == b"ran\n"


def test_what_counts_as_a_change(start, tmp_path):
    rules, programs = tmp_path / "rules.d", tmp_path / "bin"
    for folder in rules, programs:
        folder.mkdir()
    (rules / "first").write_text("one")
    for change, path in [(lambda: (rules / "first").write_text("other"), rules),
                         ((rules / "first").unlink, rules),
                         ((programs / "python9").touch, programs / "python9")]:
        link = start(env={"PATH": f"/usr/bin:{programs}"}).hello(watch=[str(rules), "python9"])
        (programs / "unrelated").touch()
        assert not change_seen(link)
        change()
        assert change_seen(link) == str(path)


def test_only_the_users_own_accounts_count(start, tmp_path):
    passwd, group = tmp_path / "passwd", tmp_path / "group"
    passwd.write_text("ann:x:1:1::/:/bin/sh\n")
    group.write_text("ann:x:1:\nstaff:x:2:ben\n")
    binds = f'mount --bind {passwd} /etc/passwd && mount --bind {group} /etc/group && exec "$@"'
    link = start(prefix=[*with_mounts(), "sh", "-c", binds, "sh"], env={"SUDO_USER": "ben"})
    link.hello(watch=["/etc/passwd", "/etc/group"], user="ann")
    passwd.write_text("ann:x:1:1::/:/bin/sh\nanna:x:3:3::/:/bin/sh\n")
    group.write_text("ann:x:1:\nstaff:x:2:ben,anna\nanna:x:3:\n")
    assert not change_seen(link)
    group.write_text("ann:x:1:\nstaff:x:2:anna\n")
    assert change_seen(link) == "/etc/group"
    passwd.write_text("ann:x:1:1::/:/bin/bash\n")
    assert change_seen(link) == "/etc/passwd"


def test_a_root_that_is_full_gives_way_to_the_next(start, root, tmp_path):
    (tmp_path / "file").touch()
    roots = [str(tmp_path / name) for name in ("first", "root", "file/x")]
    link = start(prefix=with_mounts(("size=4k", root))).hello(roots=roots)
    link.open()
    link.put(bytes(1 << 16))
    link.send("G")
    done = link.reply().done
    assert done["error"]["reason"] == "No space left on device"
    assert (done["root"], done["exec_root"]) == (roots[0], roots[0])
    assert done["refused"] == [f"{roots[2]}: Not a directory"]

"""unarchive on a host with no Python: the controller reads the archive, and the stub places it."""
import functools
import http.server
import io
import json
import os
import stat
import subprocess
import tarfile
import threading
import zipfile

import pytest

from support import tools
from support.native import tree
from support.projects import ansible

LONG_AGO = 1_000_000_000
FILE, DIR, SYMLINK, HARD = tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE
APP = [("app/", DIR, 0o750, ""), ("app/bin/", DIR, 0o555, ""),
       ("app/bin/run", FILE, 0o4755, "#!/bin/sh\n"), ("app/empty", FILE, 0o600, ""),
       ("app/doc/sp ace \u00e9.txt", FILE, 0o664, "text\n"),
       ("app/doc/big", FILE, 0o644, "0123456789" * 20000),
       ("app/link", SYMLINK, 0o777, "bin/run"), ("app/out", SYMLINK, 0o777, "/nowhere"),
       ("app/twin", HARD, 0o600, "app/empty"), ("top", FILE, 0o640, "top\n")]


def write_tar(path, entries, prefix=""):
    with tarfile.open(path, "w:" + {"tar": "", "tgz": "gz"}.get(path.suffix[1:], path.suffix[1:]),
                      format=tarfile.GNU_FORMAT) as archive:
        for name, kind, mode, text in entries:
            info = tarfile.TarInfo(prefix + name)
            info.type, info.mode, info.mtime = kind, mode, LONG_AGO
            info.uid, info.gid, info.uname = 4321, 4322, "daemon"
            data = text.encode() if kind == FILE else b""
            info.size = len(data)
            info.linkname = {SYMLINK: text, HARD: prefix + text}.get(kind, "")
            archive.addfile(info, io.BytesIO(data))


def write_zip(path, entries):
    types = {FILE: stat.S_IFREG, DIR: stat.S_IFDIR, SYMLINK: stat.S_IFLNK}
    with zipfile.ZipFile(path, "w") as archive:
        for name, kind, mode, text in entries:
            if kind != HARD:
                info = zipfile.ZipInfo(name, (2001, 9, 9, 1, 46, 40))
                info.external_attr = (types[kind] | mode) << 16
                archive.writestr(info, text, zipfile.ZIP_DEFLATED)


CASES = [
    {"src": "app.tgz", "list_files": True},
    {"src": "app.xz", "mode": "u=rwX,go=", "owner": str(os.getuid()), "exclude": ["link", "out"]},
    {"src": "app.bz2", "exclude": ["*.txt", "bin"]},
    {"src": "app.zst", "include": ["app/doc"]},
    {"src": "app.tar", "extra_opts": ["--strip-components=1"], "exclude": ["top"]},
    {"src": "dotted.tar", "extra_opts": ["--strip-components", "1", "--no-same-owner"]},
    {"src": "app.zip", "exclude": ["app/doc/big"]},
    {"src": "{{ playbook_dir }}/app.tgz", "remote_src": True},
    {"src": "{{ playbook_dir }}/dotted.tar", "remote_src": True, "extra_opts": ["--strip=1"]},
    {"src": "{{ playbook_dir }}/app.zip", "remote_src": True},
]


def write_play(folder):
    for suffix in "tar", "tgz", "xz", "bz2":
        write_tar(folder / f"app.{suffix}", APP)
    subprocess.run([tools.need_program("zstd"), "-q", "app.tar", "-o", "app.zst"], cwd=folder,
                   check=True)
    write_tar(folder / "dotted.tar", APP, "./")
    write_zip(folder / "app.zip", APP)
    tasks = [{"unarchive": {**case, "dest": f"{{{{ top }}}}/{index}"}, "register": f"r{index}"}
             for index, case in enumerate(CASES)]
    tasks.append({"assert": {"that": f"r0.files == {[name for name, *_ in APP]}"}})
    (folder / "play.yml").write_text(json.dumps(
        [{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    for side in "real", "ours":
        for index in range(len(CASES)):
            (folder / side / str(index)).mkdir(parents=True)


@pytest.mark.modules
def test_it_unpacks_as_ansible_does_and_only_once(modball, tmp_path):
    def changes(*flags):
        done = modball("play", "play.yml", "--interpreter", "stub", "--json", "-e",
                       f"top={tmp_path}/ours", *flags)
        assert done.status == 0, done
        return [event["result"]["changed"] for event in done.results[:-1]]

    tools.need_program("unzip")
    write_play(tmp_path)
    ansible(modball, "ansible-playbook", "play.yml", "-e", f"top={tmp_path}/real",
            env={"ANSIBLE_PIPELINING": "1"})
    assert all(changes("--check")) and len(tools.leftovers(tmp_path / "ours")) == len(CASES)
    assert all(changes())
    assert tree.survey(tmp_path / "ours") == tree.survey(tmp_path / "real")
    assert not any(changes())

    (tmp_path / "ours/0/top").write_text("TOP\n")
    os.utime(tmp_path / "ours/0/top", (LONG_AGO, LONG_AGO))
    (tmp_path / "ours/1/app").chmod(0o755)
    (tmp_path / "ours/2/app/twin").unlink()
    (tmp_path / "ours/7/app/empty").chmod(0o666)
    assert [index for index, changed in enumerate(changes()) if changed] == [0, 1, 2, 7]
    assert tree.survey(tmp_path / "ours") == tree.survey(tmp_path / "real")
    assert tools.leftovers(modball.home / ".ansible/tmp") == []


@pytest.fixture
def unarchive(modball, tmp_path):
    (tmp_path / "dest").mkdir()

    def run(src, *flags, env=None, **args):
        return modball("run", "localhost", "--interpreter", "stub", "--json", "-m", "unarchive",
                       "-a", json.dumps({"src": src, "dest": f"{tmp_path}/dest", **args}), *flags,
                       env=env).result
    return run


def test_what_is_refused_changes_nothing(unarchive, tmp_path):
    first = ("first", FILE, 0o644, "x")
    (tmp_path / "outside").mkdir()
    (tmp_path / "dest/planted").symlink_to(tmp_path / "outside")
    for name, entries in {
            "dots.tar": [("a/../../outside/x", FILE, 0o644, "x")],
            "link.tar": [("a", SYMLINK, 0o777, "../outside"), ("./a/x", FILE, 0o644, "x")],
            "hard.tar": [("a", HARD, 0o644, "../dots.tar")],
            "planted.tar": [("planted/x", FILE, 0o644, "x")],
            "dots.zip": [("../outside/x", FILE, 0o644, "x")]}.items():
        (write_zip if name.endswith("zip") else write_tar)(tmp_path / name, [first, *entries])
        assert "climb out" in unarchive(name)["msg"], name

    huge = tarfile.TarInfo("huge")
    huge.size = 17 << 30
    (tmp_path / "huge.tar").write_bytes(huge.tobuf() + bytes(4096))
    write_tar(tmp_path / "cut.tgz", APP)
    os.truncate(tmp_path / "cut.tgz", 400)
    with zipfile.ZipFile(tmp_path / "crc.zip", "w") as archive:
        archive.writestr("a", "sound")
    sound = (tmp_path / "crc.zip").read_bytes()
    (tmp_path / "crc.zip").write_bytes(sound.replace(b"sound", b"wrong"))
    (tmp_path / "text").write_text("no archive\n")
    write_tar(tmp_path / "app.tar", APP)
    for src, args, cause in [
            ("huge.tar", {}, "16 GiB"), ("cut.tgz", {}, "cannot read the archive"),
            ("crc.zip", {}, "CRC"), ("text", {}, "Unrecognized archive format"),
            ("outside", {}, "not a regular file"),
            ("app.tar", {"extra_opts": ["--transform=s/a/b/"]}, "--transform"),
            ("app.tar", {"include": ["top", "missing"]}, "missing: Not found"),
            (f"{tmp_path}/text", {"remote_src": True}, "tar failed")]:
        assert cause in unarchive(src, **args)["msg"], src
    assert tools.leftovers(tmp_path / "dest") == ["planted"]
    assert tools.leftovers(tmp_path / "outside") == []


def test_stripping_opens_no_way_out(unarchive, tmp_path):
    write_tar(tmp_path / "a.tar", [("x/a", SYMLINK, 0o777, ".."), ("y/a/out", FILE, 0o644, "x")])
    assert "climb out" in unarchive("a.tar", extra_opts=["--strip=1"])["msg"]
    assert not (tmp_path / "out").exists()


def test_odd_entries(unarchive, tmp_path):
    source = tmp_path / "source"
    (source / "kept").mkdir(parents=True)
    os.mkfifo(source / "fifo")
    (source / os.fsdecode(b"latin\xe9")).write_text("x")
    with (source / "sparse").open("wb") as sparse:
        sparse.write(b"start")
        sparse.truncate(3 << 20)
    (source / "kept/newer").write_text("archived")
    os.utime(source / "kept/newer", (LONG_AGO, LONG_AGO))
    subprocess.run(["tar", "--format=pax", "-cSf", "a.tar", "-C", source, "."], cwd=tmp_path,
                   check=True)
    (tmp_path / "dest/kept").mkdir()
    (tmp_path / "dest/kept/newer").write_text("edited")
    result = unarchive("a.tar", "--diff", keep_newer=True)
    assert f"{tmp_path}/dest/sparse\n" in result["diff"]["prepared"], result
    (source / "kept/newer").write_text("edited")
    assert tree.survey(tmp_path / "dest", times=False) == tree.survey(source, times=False)


def test_a_url(unarchive, tmp_path):
    tools.need_program("curl")
    write_tar(tmp_path / "app.tgz", APP)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/app.tgz"
        assert [unarchive(url, remote_src=True)["changed"] for _ in range(2)] == [True, False]
        assert "404" in json.dumps(unarchive(url + ".absent", remote_src=True))
        server.shutdown()
    assert (tmp_path / "dest/top").read_text() == "top\n"


def test_a_hosts_archive_leaves_the_directories_that_it_does_not_list(unarchive, tmp_path):
    write_tar(tmp_path / "a.tar", [("tmp/x", FILE, 0o644, "x")])
    (tmp_path / "dest/tmp").mkdir()
    (tmp_path / "dest/tmp").chmod(0o1777)
    assert unarchive(f"{tmp_path}/a.tar", remote_src=True)["changed"]
    assert stat.S_IMODE((tmp_path / "dest/tmp").stat().st_mode) == 0o1777

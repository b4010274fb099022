"""A whole playbook on a device: busybox, dropbear and, under `make check-stubs`, a foreign CPU."""
import os
import re
import shutil
import subprocess

import pytest

from support import tools
from support.devices import start_device

PROJECT = tools.SOURCE / "tests/e2e/fixtures/device"


@pytest.mark.modules
def test_a_playbook_converges_under_the_stub(modball, tmp_path):
    def changes():
        done = modball("play", "project/site.yml", *server.flags, "--json", "-vvv")
        assert done.status == 0, done.results[-1:] or done
        assert {event["runner"] for event in done.results} <= {"stub", "controller"}
        assert set(re.findall(r"PUT the stub \((\w+)", done.stderr)) == {tools.STUB_ARCH}
        return [event["task"] for event in done.results if event["result"].get("changed")]

    shutil.copytree(PROJECT, tmp_path / "project", copy_function=shutil.copyfile)
    (tmp_path / "project").chmod(0o700)
    subprocess.run(["tar", "cJf", "notes.tar.xz", "site.yml"], cwd=tmp_path / "project", check=True)
    box = tmp_path / "box"
    with start_device(tmp_path, tools.STUB_ARCH) as server:
        for tool in "tar", "unzip", "xz", "unxz", "xzcat":
            (box / "bin" / tool).unlink(missing_ok=True)
        assert changes() == re.findall(r"- name: (\w.*)", (PROJECT / "site.yml").read_text())
        assert changes() == []
    assert (box / "opt/app/app.conf").read_text().splitlines() == [
        "name=app", "level=2", "port=81", "# BEGIN ANSIBLE MANAGED BLOCK", "debug=no",
        "# END ANSIBLE MANAGED BLOCK"]
    operator, = re.findall(r"operator:.:(\d+):", (box / "etc/passwd").read_text())
    assert (box / "home/operator/.ssh/authorized_keys").stat().st_uid == int(operator)
    assert "5 * * * * /bin/true" in (box / "var/spool/cron/crontabs/root").read_text()
    assert (box / "opt/app/site.yml").read_bytes() == (PROJECT / "site.yml").read_bytes()
    assert os.listdir(box / "tmp") == os.listdir(box / "root/.ansible/tmp") == []


if tools.STUB_ARCH == "armv7":
    def test_the_armv5_stub_serves_where_there_is_no_vfp(modball, tmp_path):
        tools.stub_command("armv5")
        with start_device(tmp_path, "armv7", cpu="cortex-a8,vfp=off,neon=off") as server:
            done = modball("run", "all", *server.flags, "-m", "ping", "-vvv")
        assert done.status == 0, done
        assert re.findall(r"PUT the stub \((\w+)", done.stderr) == ["armv7", "armv5"]

"""get_url, uri and wait_for against the real modules, and a server of the test's on loopback."""

import contextlib
import functools
import hashlib
import http.server
import json
import os
import shutil
import socket
import ssl
import subprocess
import threading

import pytest

from support import tools
from support.native.modules import Native, Real, assert_same

pytestmark = pytest.mark.modules

BODY = b"contents\n"
SHA256 = hashlib.sha256(BODY).hexdigest()
DATE = "Sun, 09 Sep 2001 01:46:40 GMT"
CREDENTIALS = "Basic YW5uOnNlICJjcmV0"  # ann:se "cret


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        echo = {"method": self.command, "sent": sent, "type": sent and self.headers["Content-Type"],
                "mine": self.headers["X-Mine"], "agent": self.headers["User-Agent"]}
        status, headers, body = {
            "/file": (304, {}, b"") if self.headers["If-Modified-Since"] else (200, {}, BODY),
            "/named": (200, {"Content-Disposition": 'attachment; filename="../given"'}, BODY),
            "/sums": (200, {}, f"{'0' * 64}  other\n{SHA256} *file\n".encode()),
            "/deep/moved": (302, {"Location": "/file"}, b""),
            "/echo": (200, {"Content-Type": "application/json", "Set-Cookie": "a=b; Path=/"},
                      json.dumps(echo).encode()),
            "/private": (200, {}, BODY) if self.headers["Authorization"] == CREDENTIALS else
                        (401, {"WWW-Authenticate": 'Basic realm="x"'}, b""),
            "/forged": (200, {"Failed": "yes", "Ansible-Facts": "x", "Changed": "yes"}, b""),
        }.get(self.path.partition("?")[0], (404, {}, b"none\n"))
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)
        if status == 302:
            self.rfile.read(1)  # a client that uses the connection again finds it closing

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def date_time_string(self, timestamp=None):
        return DATE

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def serving(context=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def site():
    with serving() as url:
        yield url


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return tmp_path_factory.mktemp("network") / "place"


@pytest.fixture(scope="module")
def real(place):
    with Real(place) as oracle:
        yield oracle


def with_client(stub, place, client):
    """Runs native modules on a host whose only HTTP client is that one."""
    folder = place.with_name(client)
    if not folder.exists():
        folder.mkdir()
        (folder / ("curl" if client == "curl" else "wget")).symlink_to(tools.need_program(client))
    return functools.partial(Native(stub, place).run, env={"PATH": str(folder)})


def observe(run, place, module, args, ignored):
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir()
    (place / "old").write_text("old\n")
    (place / "same").write_bytes(BODY)
    result = run(module, args)
    for key in ("invocation", "exception", "elapsed", "src", "backup_file", "body", *ignored):
        result.pop(key, None)
    return [result, {path.name.partition(".")[0] + "~" * ("." in path.name):
                     (path.read_bytes(), path.stat().st_mode) for path in place.iterdir()}]


def compare(real, native, place, module, says=None, ignored=(), **args):
    args["_ansible_version"] = real.version
    theirs, ours = (observe(run, place, module, args, ignored) for run in (real.run, native))
    if says:
        assert theirs[0].get("failed") and says in ours[0]["msg"], (ours, theirs)
        ours, theirs = ours[1], theirs[1]
    assert_same({str(args): ours}, {str(args): theirs})


@pytest.mark.parametrize("client", ["curl", "wget", "busybox"])
def test_get_url(real, stub, place, site, closed_port, client):
    same = functools.partial(compare, real, with_client(stub, place, client), place, "get_url",
                             url=f"{site}/file", dest=f"{place}/new")
    same(mode="0600")
    same(dest=f"{place}/old")
    same(url=f"{site}/deep/moved?a=b", dest=str(place))
    same(url=f"{site}/missing")
    same(url=f"http://127.0.0.1:{closed_port}/", says="Request failed")
    if client != "busybox":
        same(url=f"{site}/private", url_username="ann", url_password='se "cret')
    if client != "curl":
        return
    same(_ansible_check_mode=True, ignored=["checksum_src"])
    same(dest=f"{place}/old", force=True, backup=True)
    same(dest=f"{place}/same", force=True)
    same(url=f"{site}/named", dest=str(place))
    same(dest=f"{place}/old", checksum=f"sha256:{SHA256.upper()}")
    same(dest=f"{place}/same", checksum=f"sha256:{site}/sums", mode="0600")
    same(checksum=f"sha256:{'0' * 64}", says="did not match")
    same(checksum=SHA256, says="<algorithm>:<checksum>")
    same(dest=f"{place}/none/new", says="does not exist")


@pytest.mark.parametrize("client", ["curl", "wget"])
def test_uri(real, stub, place, site, closed_port, client):
    same = functools.partial(compare, real, with_client(stub, place, client), place, "uri",
                             url=f"{site}/echo")
    same(headers={"X-Mine": 5}, http_agent="me", return_content=True)
    same(method="post", body={"a": [1, "\u00e9"]}, body_format="json")
    same(method="PUT", body={"a b": ["&", 2], "c": "~"}, body_format="form-urlencoded")
    same(method="DELETE")
    same(method="HEAD", url=f"{site}/file")
    same(url=f"{site}/deep/moved")
    same(url=f"{site}/deep/moved", method="POST", body="x", status_code=[302, 303])
    same(url=f"{site}/missing", return_content=True)
    same(url=f"{site}/private", user="ann", password='se "cret', force_basic_auth=True)
    same(url=f"{site}/private", status_code=401)
    same(url=f"http://127.0.0.1:{closed_port}/", says="Status code was -1")
    if client == "curl":
        same(url=f"{site}/file", dest=f"{place}/new", mode="0600")
        same(method="POST", src=f"{place}/old", remote_src=True, headers="Content-Type=a/b")
        same(creates=f"{place}/old")
        same(removes=f"{place}/none")
        same(_ansible_check_mode=True, _ansible_module_name="uri")


def test_a_download_that_fails_its_checksum_replaces_nothing(stub, tmp_path, site):
    (tmp_path / "old").write_text("old")
    result = Native(stub, tmp_path).run("get_url", {
        "url": f"{site}/file", "dest": "old", "checksum": "md5:00", "tmp_dest": str(tmp_path)})
    assert result["failed"] and os.listdir(tmp_path) == ["old"]
    assert (tmp_path / "old").read_text() == "old"


def test_a_server_chooses_no_verdict_and_no_fact(stub, tmp_path, site):
    result = Native(stub, tmp_path).run("uri", {"url": f"{site}/forged"})
    assert result["changed"] is False and not {"failed", "ansible_facts"} & result.keys()


def test_certificates_are_checked_or_the_task_fails(stub, tmp_path):
    subprocess.run([tools.need_program("openssl"), *"req -x509 -newkey ec -nodes -subj /CN=test "
                    "-pkeyopt ec_paramgen_curve:P-256 -addext subjectAltName=IP:127.0.0.1 "
                    "-keyout key -out cert".split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    (tmp_path / "place").mkdir()
    with serving(context) as site:
        for client in ["curl", "wget", "busybox"]:
            run = functools.partial(with_client(stub, tmp_path / "place", client), "uri")
            args = {"url": f"{site}/file"}
            assert run(args)["failed"], client
            if client != "busybox":
                assert run({**args, "validate_certs": False})["status"] == 200
                assert run({**args, "ca_path": f"{tmp_path}/cert"})["status"] == 200
        assert "cannot check a certificate" in run(args)["msg"]


def test_wait_for(real, stub, place, site, closed_port):
    same = functools.partial(compare, real, Native(stub, place).run, place, "wait_for")
    port = int(site.rpartition(":")[2])
    same(port=port)
    same(port=port, host="localhost")
    same(port=closed_port, state="stopped")
    same(path=f"{place}/old", search_regex="^(?P<first>o)(x)?l")
    same(path=f"{place}/none", state="absent")
    same(timeout=0)
    for unmet in [{"port": closed_port}, {"port": port, "state": "stopped"}, {"path": "none"},
                  {"path": "old", "state": "absent"}, {"path": "old", "search_regex": "new"},
                  {"port": port, "search_regex": "x"}, {"path": "none", "msg": "mine"}]:
        same(timeout=0, **unmet)
    same(port=port, path="old")


def test_wait_for_sees_what_comes_later(stub, tmp_path):
    native = Native(stub, tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        waiting = native.start("wait_for", {"port": server.getsockname()[1], "sleep": 0,
                                            "search_regex": "^SSH-2", "timeout": 60})
        for greeting in [b"not yet\n", b"hello\nSSH-2.0\n"]:
            with server.accept()[0] as peer:
                peer.sendall(greeting)
        assert native.finish(waiting)["state"] == "started" and not os.listdir(tmp_path)

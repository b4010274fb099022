"""The Python runner imports slow packages ahead of the fork, and no task can tell."""
import pytest

from support.tiny import evaluate

IMPORT = "from cryptography import x509"


def make_package(folder, value):
    (folder / "cryptography").mkdir(parents=True, exist_ok=True)
    (folder / "cryptography/__init__.py").write_text("")
    (folder / "cryptography/x509.py").write_text(f"import os; PID = os.getpid(); VALUE = {value}")


@pytest.fixture
def warm(launch, bare_python, tmp_path):
    """A runner that holds the package."""
    make_package(tmp_path / "site", 1)
    link = launch("python", [bare_python], env={"PYTHONPATH": str(tmp_path / "site"),
                                                "PYTHONDONTWRITEBYTECODE": "1"}).hello()
    assert [evaluate(link, "x509.PID == os.getpid()", IMPORT) for _ in range(2)] == [
        (True, True), (False, True)]
    return link


def test_only_a_task_that_imports_it_gets_it(warm, tmp_path):
    assert evaluate(warm, "[name for name in sys.modules if 'crypto' in name]") == ([], True)
    assert evaluate(warm, "[x509.PID, sys.modules['cryptography'].x509.VALUE]", IMPORT) == (
        [warm.process.pid, 1], True)
    make_package(tmp_path / "own", 2)
    assert evaluate(warm, "x509.VALUE", f"sys.path.insert(0, '{tmp_path}/own'); {IMPORT}") == (
        2, True)


def test_an_edit_to_it_is_seen(warm, tmp_path):
    make_package(tmp_path / "site", 22)
    assert evaluate(warm, "x509.VALUE", IMPORT) == (22, True)


def test_one_that_fails_to_load_fails_only_its_task(launch, bare_python, tmp_path):
    make_package(tmp_path, "__import__('sys').exit(3)")
    link = launch("python", [bare_python], env={"PYTHONPATH": str(tmp_path)}).hello()
    attempt = f"try: {IMPORT}\nexcept SystemExit as stop: code = stop.code"
    assert [evaluate(link, "code", attempt) for _ in range(3)] == [(3, True)] * 3

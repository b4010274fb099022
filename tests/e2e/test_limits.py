"""Input past a stated limit is refused, within 2 GB of memory."""
import pytest

from support.tools import BUILD

BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{level}: &a{level} [{f'*a{level - 1}, ' * 9}]\n" for level in range(1, 12))
PING = ["run", "localhost", "-m", "ping"]
LIST = ["run", "all", "--list-hosts", "-i", "big"]
PLAY = ["play", "big"]
RECURSIVE = "- {hosts: localhost, gather_facts: false, tasks: [%s: self.yml]}"


def capped():
    """AddressSanitizer reserves terabytes of address space, so it cannot run under the cap."""
    sanitized = "-fsanitize=address" in (BUILD / "Makefile").read_text()
    return [] if sanitized else ["sh", "-c", 'ulimit -v 2000000 && exec "$@"', "sh"]


@pytest.mark.parametrize("words, text, cause", [
    pytest.param(PLAY, BOMB, "with aliases expanded", id="aliases"),
    pytest.param(PLAY, "[" * 100000, "deeper than the limit of 200", id="yaml-depth"),
    pytest.param([*PING, "-a", "@big"], '{"a":' * 100000, "deeper than the limit of 200",
                 id="json-depth"),
    pytest.param(LIST, "h[0:999]x[0:999]y[0:999]", "at most 1000000 hosts", id="ranges"),
    pytest.param(PLAY, RECURSIVE % "import_tasks", "nested more than 64", id="imports"),
    pytest.param(PLAY, RECURSIVE % "include_tasks", "nested more than 64", id="includes"),
])
def test_past_a_limit(modball, words, text, cause):
    (modball.cwd / "big").write_text(text)
    (modball.cwd / "self.yml").write_text(
        f"- {'import' if 'import' in text else 'include'}_tasks: self.yml\n" * 2)
    done = modball(*words, prefix=capped())
    assert done.status == 1 and cause in done.stderr, done


def test_arguments_past_the_limit(modball):
    with open(modball.cwd / "big", "w") as file:
        file.truncate(2 ** 26 + 1)
    done = modball(*PING, "-a", "@big", prefix=capped())
    assert done.status == 1 and "larger than the limit" in done.stderr, done

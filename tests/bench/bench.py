"""Compares modball with its peers over one loopback sshd. docs/performance.md has the method."""
import argparse
import functools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import median

import chart
import simulation
import stack
from measure import Meter
from rig import FLOOR, OURS, PEERS, Relay, Rig, check, tools

NATIVE, PYTHON = "modball, native", "modball, Python"

LONG_RUN = 15  # seconds; a tool that takes longer is timed once

# The runner is the module's parent, and the module is this shell's.
RUNNER_PEAK = {"shell": "parent() { cut -d' ' -f4 /proc/$1/stat; }; "
                        "grep VmHWM /proc/$(parent $(parent $PPID))/status"}


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


class Bench:
    def __init__(self, rig, options):
        self.rig, self.options, self.meter, self.walls = rig, options, Meter(), {}
        self.peers = [name for name in PEERS if re.search(options.peers, name)]

    def size(self, full, smoke):
        return smoke if self.options.smoke else full

    def once(self, tool, hosts, tasks, last=(), **how):
        cost = self.meter.run(*self.rig.command(tool, hosts, tasks, last), self.rig.folder, **how)
        check(tool, hosts, tasks, cost.output)
        return cost

    def through_relay(self, tool, hosts, tasks, delay=0.0, **how):
        with Relay(self.rig.sshd.port, delay) as relay:
            self.rig.route(relay.port)
            cost = self.once(tool, hosts, tasks, **how)
            self.rig.route(self.rig.sshd.port)
        return cost, relay

    def compare(self, title, hosts, tasks):
        """One run through a counting relay, which warms the caches; then timed runs in turn."""
        names = [*self.peers, *OURS, *([FLOOR] if tasks == 1 else [])]
        counted = {}
        for tool in names:
            if tool in OURS:
                self.once(tool, 1, tasks)
            counted[tool] = self.through_relay(tool, hosts, tasks, sample_memory=True)
        timed = {tool: [] for tool in names}
        for _ in range(0 if self.options.smoke else self.options.runs):
            for tool in names:
                if not timed[tool] or timed[tool][0].wall < LONG_RUN:
                    timed[tool].append(self.once(tool, hosts, tasks))
        timed = {tool: costs or [counted[tool][0]] for tool, costs in timed.items()}
        wall = self.walls[title] = {tool: median(c.wall for c in timed[tool]) for tool in names}
        best = min((wall[tool] for tool in self.peers), default=float("nan"))
        table(title, ["Tool", "Wall, s", "Against the best peer", "Controller CPU, s", "Memory, MB",
                      "Sent, KB a host", "Round trips a host"],
              [[tool, f"{wall[tool]:.3f}", f"{best / wall[tool]:.1f}x",
                f"{median(c.cpu for c in timed[tool]):.3f}", f"{counted[tool][0].memory_mb:.0f}",
                f"{counted[tool][1].carried['up'] / hosts / 1000:.0f}",
                f"{counted[tool][1].round_trips / hosts:.0f}"] for tool in names])

    def roles(self):
        """The first run converges the host, and with the second warms the caches."""
        names = [*(peer for peer in self.peers if peer != "Ansible"), PYTHON, NATIVE]
        rig = stack.make_rig(self.rig.folder / "roles", self.options.mitogen)
        what = ["stack/site.yml", "-i", "h1,", *self.size([], ["--tags", "proxy"])]

        def run(tool):
            return self.meter.run(*rig.invoke(tool, what), rig.folder)

        timed = {tool: [] for tool in names}
        with rig.sshd:
            run(PYTHON)
            expected = stack.statuses(run(NATIVE).output)
            for _ in range(self.size(self.options.runs, 1)):
                for tool in names:
                    if not timed[tool] or timed[tool][0].wall < LONG_RUN or "Mitogen" in tool:
                        timed[tool].append(run(tool))
                        stack.check(tool, timed[tool][-1].output, expected)
        title = f"A converged web stack with sudo, {len(expected)} tasks"
        wall = self.walls[title] = {tool: median(c.wall for c in timed[tool]) for tool in names}
        best = min((wall[tool] for tool in names if tool in PEERS), default=float("nan"))
        table(title, ["Tool", "Wall, s", "Against the best peer", "Controller CPU, s"],
              [[tool, f"{wall[tool]:.3f}", f"{best / wall[tool]:.1f}x",
                f"{median(c.cpu for c in timed[tool]):.3f}"] for tool in names])

    def ping(self):
        self.compare("One host, one ping", 1, 1)

    def tasks(self):
        self.compare(f"One host, {self.size(100, 5)} tasks", 1, self.size(100, 5))

    def hosts(self):
        self.compare(f"{self.size(50, 2)} hosts, one ping", self.size(50, 2), 1)

    def overhead(self):
        """A long play less a short one leaves out the login and the start of Python."""
        few, more = self.size((20, 300), (1, 3))

        def pings(count):
            cost = self.meter.run(*self.rig.command(PYTHON, 1, 0, [{"ping": {}}] * count),
                                  self.rig.folder)
            assert cost.output.count('"ping": "pong"') == count
            return cost.wall

        def bare():
            command = [tools.SYSTEM_PYTHON, Path(__file__).with_name("bare_fork.py"), str(more)]
            return float(self.meter.run(command, self.rig.env, self.rig.folder).output)

        pings(1)
        runs = [(bare(), (pings(few + more) - pings(few)) / more)
                for _ in range(self.size(self.options.runs, 1))]
        floor, ours = (1000 * median(times) for times in zip(*runs))
        table("Each further Python ping", ["Tool", "Wall, ms", "Above the bare fork, ms"],
              [["A bare fork of a warm Python", f"{floor:.1f}", "0.0"],
               [PYTHON, f"{ours:.1f}", f"{ours - floor:.1f}"]])

    def pack(self):
        def run(*command):
            return self.meter.run(command, self.rig.env, self.rig.folder)
        runs = range(self.size(11, 1))
        theirs = median(float(run(tools.SYSTEM_PYTHON, Path(__file__).with_name("ansible_pack.py"))
                              .output) for _ in runs)
        ours = median(run(tools.MODBALL, "pack", "ping", "-o", "ping.pyz").wall for _ in runs)
        assert '"pong"' in run(tools.SYSTEM_PYTHON, "ping.pyz").output
        table("Packing ping", ["Tool", "Wall, ms", "Against the peer"],
              [["Ansible, already running", f"{theirs * 1000:.0f}", "1.0x"],
               ["modball, the whole process", f"{ours * 1000:.1f}", f"{theirs / ours:.1f}x"]])

    def latency(self):
        count, rows = self.size(100, 3), []
        for tool in [*(peer for peer in self.peers if peer != "Ansible"), PYTHON, NATIVE]:
            _, short = self.through_relay(tool, 1, 2, 0.025)
            cost, long = self.through_relay(tool, 1, count, 0.025)
            rows.append([tool, f"{cost.wall:.1f}", long.round_trips,
                         f"{(long.round_trips - short.round_trips) / (count - 2):.2f}"])
        table(f"{count} tasks with 50 ms added to each round trip",
              ["Tool", "Wall, s", "Round trips", "For each further task"], rows)

    def growth(self):
        rows = []
        for tool in (PYTHON, NATIVE):
            for count in self.size((100, 1000), (5,)):
                wall = self.once(tool, 1, count).wall
                sampled = self.once(tool, 1, count, [RUNNER_PEAK], sample_memory=True)
                rows.append([tool, count, f"{wall:.2f}", f"{sampled.memory_mb:.1f}",
                             f"{runner_peak(sampled.output):.1f}"])
        table("Ten times the tasks",
              ["Tool", "Tasks", "Wall, s", "Controller, MB", "Runner, MB"], rows)

    def fleet(self):
        """Links stay open between tasks, so the second task counts them all at once."""
        hosts = self.size(1000, 3)
        census = {"shell": f"grep -c ': 0100007F:{self.rig.sshd.port:04X} [^ ]* 01 ' /proc/net/tcp",
                  "run_once": True}
        cost = self.once(NATIVE, hosts, 1, [census], sample_memory=True)
        held = int(re.search(r'"stdout": "(\d+)"', cost.output)[1])
        assert held >= hosts, cost.output[-1000:]
        table("A native ping on many hosts at once",
              ["Hosts that answered", "Connections held", "Wall, s", "CPU, s", "Memory, MB"],
              [[hosts, held, f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{cost.memory_mb:.0f}"]])

    @functools.cached_property
    def simulated(self):
        return simulation.Fleet(self.rig, self.meter)

    def lists(self):
        def group_length(count):
            cost = self.simulated.run(count, [{"debug": {"msg": "{{ groups['web'] | length }}"}}])
            assert len(re.findall(f'"msg": "?{count}\\b', cost.output)) == count
            return cost.cpu

        def membership(count):
            task = {"debug": {"msg": "found"}, "when": "item in users", "loop": "{{ wanted }}"}
            names = [f"user{number}" for number in range(count * 2)]
            cost = self.simulated.run(1, [task],
                                      variables={"users": names[::2], "wanted": names[:count]})
            assert cost.output.count('"msg": "found"') == count // 2
            return cost.cpu

        few, many = self.size((1000, 10000), (2, 20))
        rows = []
        for title, cpu in (("`groups['web'] \\| length` on each host", group_length),
                           ("`when: item in users` for each item", membership)):
            less, more = (median(cpu(count) for _ in range(self.size(self.options.runs, 1)))
                          for count in (few, many))
            rows.append([title, f"{less:.3f}", f"{more:.3f}", f"{more / less:.1f}"])
        table("Ten times the hosts or items",
              ["Workload", f"CPU for {few}, s", f"CPU for {many}, s", "Growth"], rows)

    def hostvars(self):
        """The template's cost is what it adds to a play that only gathers the facts.
        The helpers are idle during the last task, so the last sample has all their time."""
        hosts = self.size(1000, 12)
        task = {"template": {"src": "peers.j2", "dest": simulation.OWN_FILE + ".peers"}}
        without, cost = (
            self.simulated.run(hosts, [*tasks, {"ping": {}}], facts=True, sampled=True)
            for tasks in ([], [task]))
        for number in range(hosts):
            assert (self.simulated.folder / f"out/h{number}.peers").read_text() == \
                f"# h{number}\n" + "".join(f"address-{n} h{n}\n" for n in range(hosts))
        table("A template that loops over hostvars, on each simulated host",
              ["Hosts", "Controller CPU, s"], [[hosts, f"{cost.cpu - without.cpu:.1f}"]])

    def facts(self):
        hosts = self.size(1000, 3)
        cost = self.simulated.run(hosts, [{"debug": {"var": "ansible_hostname"}}], facts=True,
                                  sampled=True, own_links=True)
        assert all(f'"ansible_hostname": "h{number}"' in cost.output for number in range(hosts))
        table("Facts kept for simulated hosts", ["Hosts", "JSON, KB a host", "Controller, MB"],
              [[hosts, f"{self.simulated.facts_kb:.0f}", f"{cost.memory_mb:.0f}"]])

    def play(self):
        hosts = self.size(10000, 3)
        cost = self.simulated.run(hosts, simulation.TEN_TASKS, facts=True, sampled=True)
        assert cost.memory_mb < 1000, f"{cost.memory_mb} MB"
        table("Facts and ten tasks on simulated hosts", ["Hosts", "Wall, s", "Controller, MB"],
              [[hosts, f"{cost.wall:.0f}", f"{cost.memory_mb:.0f}"]])

    def inventory(self):
        rows = []
        for count in self.size((10000, 100000), (10,)):
            (self.rig.folder / "many").write_text("".join(
                f"[g{n // 100}]\nh{n} ansible_host=127.0.0.1 rack={n % 40}\n"
                for n in range(count)))
            costs = [self.meter.run([tools.MODBALL, "run", "all", "-i", "many", "--list-hosts"],
                                    self.rig.env, self.rig.folder) for _ in range(self.size(5, 1))]
            assert len(costs[0].output.splitlines()) == count + 1
            rows.append([count, f"{median(cost.wall for cost in costs):.3f}"])
        table("Listing an inventory", ["Hosts", "Wall, s"], rows)

    def copy_against(self, title, peer, command, source, dest, prepare):
        """Times a copy by `command` and by ours, in turn. A first round warms the caches."""
        task = {"copy": {"src": source, "dest": dest}}
        commands = {peer: (command, self.rig.env),
                    **{tool: self.rig.command(tool, 1, 0, [task]) for tool in (PYTHON, NATIVE)}}
        costs = {tool: [] for tool in commands}
        for _ in range(self.size(1 + self.options.runs, 1)):
            for tool, how in commands.items():
                prepare()
                costs[tool].append(self.meter.run(*how, self.rig.folder))
                subprocess.run(["diff", "-rq", source, dest], check=True)
        costs = {tool: runs[1:] or runs for tool, runs in costs.items()}
        wall = {tool: median(cost.wall for cost in runs) for tool, runs in costs.items()}
        table(title, ["Tool", "Wall, s", f"Times {peer}'s", "Controller CPU, s"],
              [[tool, f"{wall[tool]:.3f}", f"{wall[tool] / wall[peer]:.2f}",
                f"{median(cost.cpu for cost in runs):.3f}"] for tool, runs in costs.items()])

    def tree(self):
        count, folder = self.size(500, 20), self.rig.folder
        source, dest = f"{folder}/tree/", f"{folder}/tree-there/"
        for number in range(count):
            path = Path(source, f"folder{number % 10}", f"file{number}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.urandom(100 + number * 8))
        rsync = ["rsync", "-rc", "-e", f"ssh -F {folder}/ssh_config", source, f"h1:{dest}"]
        for state, prepare in (("new", lambda: shutil.rmtree(dest, ignore_errors=True)),
                               ("unchanged", lambda: None)):
            self.copy_against(f"Copying {count} small files in ten folders, {state}", "rsync -rc",
                              rsync, source, dest, prepare)

    def large(self):
        megabytes, folder = self.size(300, 1), self.rig.folder
        source, dest = folder / "large", folder / "large-there"
        with source.open("wb") as large:
            large.writelines(os.urandom(1 << 20) for _ in range(megabytes))
        self.copy_against(f"Copying {megabytes} MB", "scp",
                          ["scp", "-F", f"{folder}/ssh_config", source, f"h1:{dest}"],
                          str(source), str(dest), lambda: dest.unlink(missing_ok=True))
        source.unlink()
        dest.unlink()

    def transfer(self):
        megabytes, folder, rows = self.size(1024, 1), self.rig.folder, []
        with (folder / "big").open("wb") as big:
            big.writelines([os.urandom(1 << 20)] * megabytes)
        steps = [{"copy": {"src": "big", "dest": f"{folder}/there"}},
                 {"fetch": {"src": f"{folder}/there", "dest": "back", "flat": True}}, RUNNER_PEAK]
        for tool in (PYTHON, NATIVE):
            cost = self.meter.run(*self.rig.command(tool, 1, 0, steps), folder, sample_memory=True)
            assert (folder / "back").stat().st_size == megabytes << 20
            rows.append([tool, f"{cost.wall:.1f}", f"{cost.memory_mb:.0f}",
                         f"{runner_peak(cost.output):.0f}"])
            for name in ("there", "back"):
                (folder / name).unlink()
        table(f"Copying {megabytes} MB and fetching it back",
              ["Tool", "Wall, s", "Controller, MB", "Runner, MB"], rows)


def runner_peak(output):
    return int(re.search(r"VmHWM:\D*(\d+) kB", output)[1]) / 1024


def mitogen_version(folder):
    path = folder / "mitogen/__init__.py"
    if not path.is_file():
        raise SystemExit(f"there is no Mitogen in {folder}; give --mitogen, or pick other --peers")
    return re.search(r"__version__ = \((.*)\)", path.read_text())[1].replace(", ", ".")


def main():
    workloads = ["roles", "ping", "tasks", "hosts", "overhead", "pack", "latency", "growth",
                 "fleet", "lists", "hostvars", "facts", "play", "inventory", "tree", "large",
                 "transfer"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", nargs="*", help=f"any of: {', '.join(workloads)}")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each tool")
    parser.add_argument("--peers", default="", help="a regular expression that picks peers")
    parser.add_argument("--mitogen", type=lambda path: Path(path).resolve(),
                        default="/usr/lib/python3/dist-packages",
                        help="the folder that holds mitogen/ and ansible_mitogen/")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, to show that it runs")
    parser.add_argument("--chart", type=Path, help="write the wall times here, as SVG")
    options = parser.parse_args()
    if set(options.workload) - set(workloads):
        parser.error(f"the workloads are: {', '.join(workloads)}")
    if re.search(options.peers, "Ansible, Mitogen"):
        print(f"Mitogen is {mitogen_version(options.mitogen)}.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        rig = Rig(folder, options.mitogen)
        with rig.sshd:
            bench = Bench(rig, options)
            for name in options.workload or workloads:
                getattr(bench, name)()
    if options.chart:
        options.chart.write_text(chart.draw(bench.walls))


if __name__ == "__main__":
    main()

"""Builds the workloads, and runs them under each contender in turns."""
import ctypes.util
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
WICK = Path(os.environ.get("WICK_BUILD", SOURCES.parent / "build")).resolve() / "bin" / "wick"
LIBRARIES = WICK.parents[1] / "lib"
LINK_WICK = (f"-I{SOURCES.parent / 'include'}", f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}",
             "-lwick")
HZ = 250
PEERS = ("gperftools", "async-profiler")

Values = dict[str, float]  # by contender


def output_of(command: list[str], folder: Path) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode != 0 or "cannot be preloaded" in result.stderr:
        sys.exit(f"bench: {' '.join(command)} ended with {result.returncode}:\n{result.stderr}")
    return result.stdout


def preloading(library: object, *settings: str) -> list[str]:
    return ["env", f"LD_PRELOAD={library}", *settings]


def peers_at(hz: int) -> dict[str, list[str]]:
    peers = {}
    if library := ctypes.util.find_library("profiler"):
        peers["gperftools"] = preloading(
            library, "CPUPROFILE=cpu.prof", f"CPUPROFILE_FREQUENCY={hz}")
    if library := os.environ.get("ASYNC_PROFILER"):
        if not Path(library).is_file():
            sys.exit(f"bench: ASYNC_PROFILER names {library}, which is not a file")
        peers["async-profiler"] = preloading(
            Path(library).resolve(), "ASPROF_COMMAND=start,event=ctimer,cstack=dwarf,"
            f"interval={10**9 // hz},file=%p.collapsed")
    return peers


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Each contender is the words that go before a command.
        self.contenders = {
            "bare": [],
            "floor": preloading(self.compile("floor", "-shared", "-fPIC", f"-DHZ={HZ}")),
            **peers_at(HZ),
            "wick": [str(WICK), "run", "--hz", str(HZ), "--quiet", "--"],
        }

    def compile(self, name: str, *flags: str, output: str = "") -> Path:
        program = self.folder / (output or name)
        if not program.exists():
            output_of(["cc", "-O2", "-D_GNU_SOURCE", "-pthread", str(SOURCES / f"{name}.c"),
                       *flags, "-o", program.name], self.folder)
        return program

    def scratch(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def in_turns(self, name: str | None, *arguments: str, rounds: int,
                 contenders: dict[str, list[str]] | None = None) -> dict[str, Values]:
        """Runs a workload that prints lines of NAME FIGURE UNIT. Gives each figure's medians.

        Contenders take turns, so that a slow spell of the machine falls on them all. With no name,
        each brings a program of its own.
        """
        command = [str(self.compile(name)), *arguments] if name else arguments
        seen: dict[str, dict[str, list[float]]] = {}
        for _ in range(rounds):
            for contender, wrapper in (contenders or self.contenders).items():
                for line in output_of([*wrapper, *command], self.scratch()).splitlines():
                    if line.count(" ") == 2 and line[0].islower():
                        figure, value, _unit = line.split()
                        seen.setdefault(figure, {}).setdefault(contender, []).append(float(value))
        return {figure: {contender: statistics.median(values) for contender, values in runs.items()}
                for figure, runs in seen.items()}


def scaled(values: Values, factor: float) -> Values:
    return {contender: value * factor for contender, value in values.items()}


def over_bare(values: Values) -> Values:
    return {contender: value - values["bare"] for contender, value in values.items()}

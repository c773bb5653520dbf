"""Runs shmbench, and keeps its readings so that the comparison can be made in pieces."""

import hashlib
import json
import subprocess
from pathlib import Path

from .plan import CASES

PLACEMENTS = ("near", "far")

# System, then metric. All of one reading comes from one interleaved run, in one placement.
Reading = dict[str, dict[str, float]]


def take_readings(shmbench: Path, name: str, size: int, options: list[str]) -> dict[str, Reading]:
    """Runs a case. A placement counts only if every system that ran was seen in it."""
    case = CASES[name]
    command = [str(shmbench), "--json", "--workload", case.workload, "--size", str(size)]
    command += ["--systems", ",".join(("shmstream", *case.peers)), *case.options.split(), *options]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    readings: dict[str, Reading] = {}
    for line in map(json.loads, output.splitlines()):
        metrics = readings.setdefault(line["placement"], {}).setdefault(line["system"], {})
        metrics[line["metric"]] = line["value"]
    systems = {system for reading in readings.values() for system in reading}
    return {place: reading for place, reading in readings.items() if set(reading) == systems}


def build_of(shmbench: Path) -> str:
    return hashlib.sha256(shmbench.read_bytes()).hexdigest()


class Logbook:
    """The latest reading of each case, size and placement, in a JSON file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        saved = json.loads(path.read_text()) if path.exists() else {}
        self._builds: dict[str, str] = saved.get("builds", {})
        self._readings: dict[str, dict[str, Reading]] = saved.get("readings", {})

    def get(self, case: str, size: int) -> dict[str, Reading]:
        return self._readings.get(f"{case}/{size}", {})

    def add(self, case: str, size: int, build: str, readings: dict[str, Reading]) -> None:
        """What another build read for this case and size is forgotten, in both placements."""
        key = f"{case}/{size}"
        earlier = self.get(case, size) if self._builds.get(key) == build else {}
        self._builds[key] = build
        self._readings[key] = earlier | readings
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps({"builds": self._builds, "readings": self._readings}, indent=1))
        draft.replace(self._path)

    def placements(self, case: str, size: int, build: str) -> int:
        """How many placements this build has been read in."""
        return len(self.get(case, size)) if self._builds.get(f"{case}/{size}") == build else 0

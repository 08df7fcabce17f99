"""The bench, for the script of a `script` step. It needs only the standard library.

    import twinbench

    with twinbench.connect() as bench:
        run = bench.drive("motor", volts=6, seconds=1)
        bench.measure("speed", run.speed)

Numbers are in SI unless a call takes a unit. Wait with `bench.wait`, never with `time.sleep`: a
twin's clock moves only inside calls. A call that cannot be done stops the rig and ends the script.
"""

from __future__ import annotations

import base64
import json
import os
import platform
import random
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

PROTOCOL = 1


@dataclass(frozen=True)
class Reading:
    """A value with its uncertainty. Hand it to `Bench.measure` whole, to keep its budget."""

    value: float
    unit: str
    uncertainty: float
    """The half-width at 95 %."""
    budget: Sequence[Mapping[str, Any]]

    def __float__(self) -> float:
        return self.value


def _reading(given: Mapping[str, Any]) -> Reading:
    value = float("nan") if given["value"] is None else given["value"]
    return Reading(value, given["unit"], given["uncertainty"] or 0.0, given.get("budget", ()))


class Drive:
    """The means over the second half of a drive. They are there once it has ended."""

    speed: Reading
    voltage: Reading
    current: Reading | None
    """None on an axis without a current sensor."""

    def _fill(self, given: Mapping[str, Any]) -> Drive:
        self.speed = _reading(given["speed"])
        self.voltage = _reading(given["voltage"])
        self.current = given["current"] and _reading(given["current"])
        return self


@dataclass(frozen=True)
class Weighing:
    """A gauge's mean."""

    output: Reading
    """In V/V."""
    load: Reading | None
    """In N, or None if the gauge has no calibration."""


class Bench:
    """The rig, as far as the step declares it. Get it from `connect`."""

    def __init__(self, requests: IO[str], replies: IO[str]) -> None:
        self._requests = requests
        self._replies = replies
        interpreter = f"{platform.python_implementation()} {platform.python_version()}"
        greeting = self._call("hello", protocol=PROTOCOL, interpreter=interpreter)
        self.step: str = greeting["step"]
        self.dut: str | None = greeting["dut"]
        """The unit's serial number."""
        self.parameters: dict[str, Any] = greeting["parameters"]
        self.seed: int = greeting["seed"]
        """The twin's. The `random` module is seeded with it."""
        random.seed(self.seed)

    def _call(self, call: str, **fields: object) -> dict[str, Any]:
        given = {key: value for key, value in fields.items() if value is not None}
        # `default` lets readings and NumPy's numbers through.
        self._requests.write(json.dumps({"call": call, **given}, allow_nan=False, default=float) + "\n")
        self._requests.flush()
        line = self._replies.readline()
        if not line:
            raise SystemExit("the bench has ended this step")
        reply: dict[str, Any] = json.loads(line)
        return reply

    def time(self) -> float:
        """The rig's seconds since the script began, without the operator's."""
        return float(self._call("time")["seconds"])

    def wait(self, seconds: float) -> None:
        """Lets the rig's time pass."""
        self._call("wait", seconds=seconds)

    def drive(self, axis: str, volts: float, seconds: float) -> Drive:
        """Puts a voltage on a motor that turns freely, from rest."""
        return Drive()._fill(self._call("drive", axis=axis, volts=volts, seconds=seconds))

    @contextmanager
    def driving(self, axis: str, volts: float, seconds: float) -> Iterator[Drive]:
        """As `drive`, while the block reads and waits. The block must end before the drive does."""
        self._call("start", axis=axis, volts=volts, seconds=seconds)
        drive = Drive()
        yield drive
        drive._fill(self._call("finish"))

    def move(self, axis: str, position: float) -> None:
        """Has an axis's servo take it to a position, after homing it if need be."""
        self._call("move", axis=axis, position=position)

    def position(self, axis: str) -> Reading:
        """Where an axis stands, by its own encoder."""
        return _reading(self._call("position", axis=axis))

    def tare(self, gauge: str, seconds: float = 1.0) -> None:
        """Takes a gauge's present reading for no load."""
        self._call("tare", gauge=gauge, seconds=seconds)

    def gauge(self, gauge: str, seconds: float = 1.0) -> Weighing:
        """Averages a gauge."""
        reply = self._call("gauge", gauge=gauge, seconds=seconds)
        return Weighing(_reading(reply["output"]), reply["load"] and _reading(reply["load"]))

    def read(self, instrument: str, function: str = "voltage") -> Reading:
        """One reading of a meter or a supply."""
        return _reading(self._call("instrument", instrument=instrument, function=function))

    def supply(self, instrument: str, volts: float | None, amps: float | None = None) -> None:
        """Switches a supply on at this voltage and current limit, or off with None."""
        self._call("supply", instrument=instrument, volts=volts, amps=amps)

    def analog(self, name: str) -> Reading:
        """The mean of an analog input over 0.2 s."""
        return _reading(self._call("analog", analog=name))

    def input(self, name: str) -> bool:
        """Whether an input is on."""
        return bool(self._call("input", input=name)["on"])

    def set(self, output: str, on: bool) -> None:
        """Switches an output."""
        self._call("set", output=output, on=on)

    def confirm(self, name: str, question: str, expect: bool | None = None) -> bool:
        """Asks for yes or no. Another answer than `expect` fails the step."""
        expected = None if expect is None else ("yes" if expect else "no")
        return bool(self._call("ask", name=name, question=question, expect=expected)["answer"] == "yes")

    def ask(self, name: str, question: str, choices: Sequence[str] | None = None, expect: str | None = None) -> str:
        """Asks for one of some choices, or for text."""
        reply = self._call("ask", name=name, question=question, choices=choices, text=choices is None, expect=expect)
        return str(reply["answer"])

    def enter(self, name: str, question: str, unit: str, tolerance: float | None = None) -> Reading:
        """Asks for a number. The tool's tolerance is in `unit`."""
        return _reading(self._call("enter", name=name, question=question, unit=unit, tolerance=tolerance))

    def measure(
        self,
        name: str,
        value: Reading | float,
        unit: str | None = None,
        *,
        tolerance: float | None = None,
        sd: float | None = None,
    ) -> None:
        """Hands back one of the step's `measures`. A plain number is in `unit`, or else the declared one."""
        budget = None
        if isinstance(value, Reading):
            unit, budget = value.unit, value.budget
        self._call("measure", name=name, value=float(value), unit=unit, tolerance=tolerance, sd=sd, budget=budget)

    def trace(self, name: str, *columns: tuple[str, str, Iterable[Reading | float]]) -> None:
        """Hands back columns, each as a name, a unit and values. The report plots the rest against the first."""
        listed = [{"name": own, "unit": unit, "values": [float(it) for it in values]} for own, unit, values in columns]
        self._call("trace", name=name, columns=listed)

    def attach(self, name: str, content: bytes | str) -> None:
        """Keeps a file with the run."""
        data = content.encode() if isinstance(content, str) else content
        self._call("attach", name=name, base64=base64.b64encode(data).decode())

    def note(self, text: str) -> None:
        """Adds a sentence to the report."""
        self._call("note", text=text)


def _take_standard_output() -> IO[str]:
    """Keeps it for the calls, and sends whatever is printed to the error stream."""
    requests = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests


# At once, so that a print before `connect` is harmless too.
_requests = _take_standard_output() if "TWINBENCH_SCRIPT" in os.environ else None


@contextmanager
def connect() -> Iterator[Bench]:
    """Greets the bench. The step is complete when the block ends without an exception."""
    if _requests is None:
        raise SystemExit("this script is started by `twinbench run`, from a suite's `script` step")
    bench = Bench(_requests, sys.stdin)
    yield bench
    bench._call("done")

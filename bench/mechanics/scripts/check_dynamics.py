#!/usr/bin/env python3
"""Checks the parallelogram arm's motor torques against MuJoCo. Needs `pip install mujoco`.

MuJoCo gets the nine links and the payload as separate bodies on nine hinges, and works out their
inertias from their shapes. Its inverse dynamics gives the torque that each hinge would need. Three
motors and the forces in the three pins that close the parallelograms must supply those torques,
which fixes the motors' share. Exits with status 1 if ours differs by over 0.1 % of a motor's peak.
"""

import json
import math
import subprocess
import sys
from pathlib import Path

import mujoco  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

LIMIT = 1e-3
PINS = ("drive", "first", "second")
MOTORS = ("turret", "upper", "crank")
# Each hinge's angle from its parent, as a sum of the motor angles. The pins confirm these.
HINGES = {
    "turret": (1, 0, 0),
    "upper": (0, 1, 0),
    "crank": (0, 0, 1),
    "crank_rod": (0, 1, -1),
    "forearm": (0, -1, 1),
    "first_rod": (0, 1, 0),
    "plate": (0, -1, 0),
    "second_rod": (0, 0, 1),
    "holder": (0, 0, -1),
}


def place(point: complex) -> str:
    """A point of the arm's plane, given as outwards + 1j * upwards."""
    return f"{point.real} 0 {point.imag}"


def link(name: str, hinge: complex, *parts: str) -> str:
    joint = f'<joint name="{name}" axis="0 -1 0"/>'
    return f'<body pos="{place(hinge)}">{joint}{"".join(parts)}</body>'


def rod(start: complex, end: complex, mass_kg: float) -> str:
    ends = f"{place(start)} {place(end)}"
    return f'<geom type="cylinder" size="1e-4" fromto="{ends}" mass="{mass_kg}"/>'


def lump(point: complex, mass_kg: float) -> str:
    return f'<geom type="sphere" size="1e-4" pos="{place(point)}" mass="{mass_kg}"/>'


def pin(name: str, point: complex) -> str:
    return f'<site name="{name}" pos="{place(point)}"/>'


def describe(size: dict[str, float], links_kg: list[float]) -> str:
    """The arm in MuJoCo's format, with every motor at zero."""
    kg = dict(enumerate(links_kg, start=2))
    upper, fore = size["upper_arm_m"], size["forearm_m"]
    crank, tool = size["crank_m"], size["tool_offset_m"]
    beta, gamma = size["first_offset_rad"], size["second_offset_rad"]
    first = size["first_offset_m"] * complex(-math.cos(beta), math.sin(beta))
    second = size["second_offset_m"] * complex(-math.sin(gamma), math.cos(gamma))

    payload = f"<body>{lump(tool, size['payload_kg'])}</body>"
    holder = link(
        "holder", fore, lump(tool / 2, kg[9]), pin("second_b", second), payload
    )
    forearm = link(
        "forearm", upper, rod(-crank, fore, kg[5]), pin("drive_b", -crank), holder
    )
    second_rod = link("second_rod", second, rod(0, fore, kg[8]), pin("second_a", fore))
    centroid = lump((first + second) / 3, kg[7])
    plate = link("plate", upper, centroid, pin("first_b", first), second_rod)
    crank_rod = link("crank_rod", -crank, rod(0, upper, kg[4]), pin("drive_a", upper))
    inertia = " ".join([str(size["turret_kg_m2"])] * 3)
    return f"""<mujoco>
      <option gravity="0 0 {-size["gravity_m_s2"]}"><flag contact="disable"/></option>
      <worldbody><body pos="0 0 {size["shoulder_height_m"]}">
        <joint name="turret" axis="0 0 1"/>
        <inertial pos="0 0 0" mass="1" diaginertia="{inertia}"/>
        {link("upper", 0, rod(0, upper, kg[2]), forearm, plate)}
        {link("crank", 0, rod(0, -crank, kg[3]), crank_rod)}
        {link("first_rod", first, rod(0, upper, kg[6]), pin("first_a", upper))}
      </body></worldbody>
    </mujoco>"""


def motor_torques(model: mujoco.MjModel, motion: Array) -> Array:
    """MuJoCo's torques for the motors' angles, speeds and accelerations."""
    data = mujoco.MjData(model)
    for name, shares in HINGES.items():
        hinge = data.joint(name)
        hinge.qpos[0], hinge.qvel[0], hinge.qacc[0] = motion @ np.array(shares)
    mujoco.mj_inverse(model, data)

    sources = [np.eye(model.nv)[model.joint(name).dofadr[0]] for name in MOTORS]
    for name in PINS:
        ends = [data.site(f"{name}_{end}") for end in "ab"]
        if np.linalg.norm(ends[0].xpos - ends[1].xpos) > 1e-9:
            sys.exit(f"the {name} parallelogram does not close")
        jacobians = np.zeros((2, 3, model.nv))
        for jacobian, end in zip(jacobians, ends, strict=True):
            mujoco.mj_jacSite(model, data, jacobian, None, end.id)
        sources.extend(jacobians[0] - jacobians[1])
    matrix = np.array(sources).T
    solution = np.linalg.lstsq(matrix, data.qfrc_inverse, rcond=1e-10)[0]
    if not np.allclose(matrix @ solution, data.qfrc_inverse, rtol=0, atol=1e-8):
        sys.exit("the motors and the pins cannot supply the hinges' torques")
    return np.asarray(solution[: len(MOTORS)], dtype=np.float64)


def main() -> int:
    command = [
        "cargo",
        "run",
        "--quiet",
        "-p",
        "twinbench-mechanics",
        "--example",
        "arm_torques",
    ]
    ours = json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))
    model = mujoco.MjModel.from_xml_string(describe(ours["sizes"], ours["links_kg"]))
    print(f"MuJoCo {mujoco.mj_versionString()}, {model.nbody - 1} bodies")
    passed = True
    for name, rows in ours["paths"].items():
        samples = np.array(rows)
        theirs = np.array([motor_torques(model, sample[:3]) for sample in samples])
        peaks_nm = np.abs(theirs).max(axis=0)
        misses = np.abs(samples[:, 3] - theirs).max(axis=0) / peaks_nm
        for motor, (peak_nm, miss) in enumerate(
            zip(peaks_nm, misses, strict=True), start=1
        ):
            print(
                f"{name}, motor {motor}: peak {peak_nm:.4f} N·m, off by {100 * miss:.1e} %"
            )
            passed = passed and bool(miss <= LIMIT)
    print("passed" if passed else f"FAILED: the limit is {100 * LIMIT} % of the peak")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

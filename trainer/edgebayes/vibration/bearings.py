"""A bearing's fault orders: from a catalogue, from its geometry, or as the user gives them."""

import logging
import math
import re
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

from edgebayes_runtime import InputError
from edgebayes_runtime.blob.orders import FAULTS, MAX_BEARINGS

log = logging.getLogger("edgebayes")

Numbers = str | Sequence[float]  # "1,2,3" or (1, 2, 3)

_LOWEST_ORDER, _HIGHEST_ORDER = 1.25, 25
_LOWEST_CAGE, _HIGHEST_CAGE = 0.2, 0.75
_TWICE_THE_SPIN = 1.3  # times what BPFO and BPFI imply; a contact angle of 45 degrees gives 1.41
_NEAR = 0.02  # what slip can cover


class Bearing(NamedTuple):
    """Multiples of the shaft's speed, for a turning inner ring."""

    bpfo: float
    bpfi: float
    bsf: float  # the ball's spin
    ftf: float

    @classmethod
    def from_geometry(cls, balls: float, ball: float, pitch: float, angle: float = 0) -> "Bearing":
        """The two diameters in any one unit, and the contact angle in degrees."""
        if not (balls >= 3 and balls % 1 == 0 and 0 < ball < pitch and 0 <= angle <= 90):
            raise InputError(
                "--geometry takes 3 or more balls, a ball's diameter, the larger pitch diameter, "
                "and a contact angle of 0 to 90 degrees"
            )
        ratio = ball / pitch * math.cos(math.radians(angle))
        cage = (1 - ratio) / 2
        return cls(balls * cage, balls * (1 - cage), pitch / ball * (1 - ratio**2) / 2, cage)

    @property
    def strikes(self) -> tuple[float, float, float, float]:
        """Per revolution, by each of FAULTS. A ball's defect strikes both races."""
        return self.bpfo, self.bpfi, 2 * self.bsf, self.ftf


# docs/bearings.md gives each entry's source.
CATALOGUE = {
    "6203": Bearing(3.0530, 4.9469, 3.9874 / 2, 0.3817),
    "6205": Bearing(3.5848, 5.4152, 4.7135 / 2, 0.39828),
    "6206": Bearing(3.568, 5.432, 2.311, 0.396),
    "6306": Bearing(3.054, 4.946, 1.995, 0.382),
    "ER-16K": Bearing.from_geometry(9, 7.9375, 38.5),
    "UER-204": Bearing.from_geometry(8, 7.92, 34.55),
    "ZA-2115": Bearing.from_geometry(16, 0.331, 2.815, 15.17),
}


def numbers_in(given: Numbers, option: str, counts: Sequence[int] = ()) -> list[float]:
    try:
        numbers = [float(one) for one in (given.split(",") if isinstance(given, str) else given)]
    except (TypeError, ValueError):
        numbers = []
    if (
        not numbers
        or not all(map(math.isfinite, numbers))
        or len(numbers) not in (counts or [len(numbers)])
    ):
        wanted = " or ".join(map(str, counts)) + " " * bool(counts)
        raise InputError(f"{option} takes {wanted}numbers with commas between, not {given!r}")
    return numbers


def _from_catalogue(name: str) -> Bearing:
    """Seals, shields and clearance (6205-2RS, 6205 ZZ/C3) do not change the orders."""
    for known, bearing in CATALOGUE.items():
        pattern = known.replace("-", "[- ]?") + r"([- /.]?(2?RS\w?|2?Z+|C[2-5]))*"
        if re.fullmatch(pattern, name.strip(), re.IGNORECASE):
            log.info("Makers differ: if you have your %s's own orders, give --orders.", known)
            return bearing
    raise InputError(
        f"the catalogue has no bearing {name!r}, only {', '.join(CATALOGUE)}; give its --orders "
        "or its --geometry from the maker's data"
    )


def _from_orders(given: Numbers) -> Bearing:
    bearing = Bearing(*numbers_in(given, "--orders", [4]))
    if not 0 < bearing.bpfo <= bearing.bpfi:
        raise InputError("--orders takes BPFO,BPFI,BSF,FTF, and BPFO is the lower of the first two")
    ratio = (bearing.bpfi - bearing.bpfo) / (bearing.bpfi + bearing.bpfo)
    if 2 * ratio * bearing.bsf > _TWICE_THE_SPIN * (1 - ratio**2):
        log.warning(
            "A BSF of %g is twice the spin that BPFO and BPFI imply, as data sheets often list "
            "it: using %g.",
            bearing.bsf,
            bearing.bsf / 2,
        )
        return bearing._replace(bsf=bearing.bsf / 2)
    return bearing


def each_given(given: Any) -> list[Numbers]:
    """The numbers of an option that was given once, or several times."""
    if isinstance(given, Real):
        return [[float(given)]]
    if given is None or len(given) == 0:
        return []
    return [given] if isinstance(given, str) or isinstance(given[0], Real) else list(given)


def named_bearings(
    bearing: str | Sequence[str] | None,
    geometry: Numbers | Sequence[Numbers] | None,
    orders: Numbers | Sequence[Numbers] | None,
) -> list[Bearing]:
    names = [bearing] if isinstance(bearing, str | int) else bearing or []
    found = [_from_catalogue(str(name)) for name in names]
    found += [
        Bearing.from_geometry(*numbers_in(g, "--geometry", [3, 4])) for g in each_given(geometry)
    ]
    found += map(_from_orders, each_given(orders))
    if len(found) > MAX_BEARINGS:
        raise InputError(f"{len(found)} bearings; a model listens for at most {MAX_BEARINGS}")
    for one in found:
        if not (
            all(_LOWEST_ORDER <= order <= _HIGHEST_ORDER for order in one.strikes[:3])
            and _LOWEST_CAGE <= one.ftf <= _HIGHEST_CAGE
        ):
            raise InputError(
                f"orders are multiples of the shaft's speed: BPFO, BPFI and twice BSF from "
                f"{_LOWEST_ORDER} to {_HIGHEST_ORDER}, and FTF from {_LOWEST_CAGE} to "
                f"{_HIGHEST_CAGE}; these are {', '.join(f'{order:.4g}' for order in one)}"
            )
    return list(dict.fromkeys(found))


def warn_of_hidden_orders(bearings: Sequence[Bearing], ignored: Sequence[float]) -> None:
    """Lines of the shaft and of ignored sources are masked, and so is a fault that lies on one."""
    for bearing in bearings:
        for fault, order in zip(FAULTS, bearing.strikes, strict=True):
            for source in (1.0, *ignored):
                line = round(order / source) * source
                if (gap := abs(line / order - 1)) < _NEAR:
                    log.warning(
                        "The %s order, %.3fx, lies within %.1f%% of %s %.4gx: such a fault %s.",
                        fault.replace("_", " "),
                        order,
                        100 * gap,
                        "the shaft harmonic" if source == 1 else "the ignored line",
                        line,
                        "may be missed" if gap < _NEAR / 2 else "is missed if it slips that far",
                    )
                    break

"""The counts of recordings: of each band feature's values, by class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.counting import LabelledRows

from ..fitting.cells import Cells, count_cells, most_cells


@dataclass(frozen=True)
class WindowCounts:
    KIND: ClassVar[str] = "recordings"
    bands: Bands
    features: Sequence[Cells]

    @classmethod
    def of(cls, bands: Bands, windows: LabelledRows) -> "WindowCounts":
        features = range(len(bands.feature_names))
        found = count_cells(windows, features, most_cells(len(features), windows.class_count))
        return cls(bands, [found[feature] for feature in features])

    def emptied(self) -> "WindowCounts":
        return replace(self, features=[one.emptied() for one in self.features])

    def regrouped(self, places: Array, count: int) -> "WindowCounts":
        return replace(self, features=[one.regrouped(places, count) for one in self.features])

    def plus(self, other: "WindowCounts") -> "WindowCounts":
        if self.bands != other.bands:
            raise InputError(
                f"some was counted on {self.bands.summary}, and some on {other.bands.summary}; "
                "count all with the same --rate and --window, or add to the first with `update`"
            )
        most = most_cells(len(self.features), self.features[0].counts.shape[1])
        pairs = zip(self.features, other.features, strict=True)
        return replace(self, features=[own.merged(theirs, most) for own, theirs in pairs])

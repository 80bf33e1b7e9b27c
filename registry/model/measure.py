"""What is compared where nothing fails, and what a comparison leaves as evidence."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from repro.registry.util import Value, compiled_pattern

MeasureKind = Literal["output", "time", "memory"]
Unit = Literal["s", "bytes", ""]


class Measure(Value):
    kind: MeasureKind
    figure: str | None = None
    """For time and memory, a pattern whose first group is the number that the script prints."""
    tolerance: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    """The relative difference up to which two values count as the same."""

    @field_validator("figure")
    @classmethod
    def _has_a_group(cls, pattern: str | None) -> str | None:
        if pattern is not None and not compiled_pattern(pattern).groups:
            raise ValueError(r"expected a group around the number, as in 'took (\S+) s'")
        return pattern

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.figure and not self.is_sampled:
            raise ValueError("expected a figure only for time or memory")
        if self.tolerance is not None and 1 + self.tolerance == 1 and self.is_sampled:
            raise ValueError("expected a tolerance above 0, since no number of runs shows that two times are equal")
        return self

    @property
    def is_sampled(self) -> bool:
        """Whether it is one noisy number, which takes many runs."""
        return self.kind != "output"


class Results(Value):
    """All that a script printed and saved. It is kept only where that is what is compared."""

    stdout: str = ""
    stderr: str = ""
    files: dict[str, str] = {}
    """By relative path: JSON as text, and arrays in base64."""
    too_large: tuple[str, ...] = ()
    """The streams and files that were not kept."""


class Contrast(Value):
    """How one environment compared with a baseline. For time, both were run in turns in one sitting."""

    against: str
    figure: str = ""
    """What `values` are of."""
    unit: Unit = ""
    values: tuple[float, ...] = ()
    baseline: tuple[float, ...] = ()
    differences: tuple[str, ...] = ()
    """For output, in words."""
    is_third: bool = False
    """The output is neither the baseline's nor the one with the bug."""

"""Checks of options, and the package's stated limits."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from tailcausal._errors import InputError, InputTypeError, TooLargeError, listing
from tailcausal._types import Seed

MAX_ROWS = 2**32 - 1
MAX_VARIABLES = 20_000
MAX_LEVELS = 1_000
MAX_RESAMPLES = 10**8


def choice[Text: str](value: Text, name: str, allowed: Collection[str]) -> Text:
    """Return an option that must be one of a few words."""
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be {listing(allowed, last='or')}, not {value!r}.")
    return value


def flag(value: object, name: str) -> bool:
    """Return an option that must be True or False."""
    if not isinstance(value, bool | np.bool_):
        raise InputTypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def whole(value: object, name: str, least: int = 0, most: int = MAX_ROWS) -> int:
    """Return an option that must be a whole number from ``least`` to ``most``."""
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise InputTypeError(f"{name} must be a whole number, not {value!r}.")
    number = int(value)
    if not least <= number <= most:
        raise InputError(f"{name} must be from {least:,} to {most:,}, not {number:,}.")
    return number


def real(value: object, name: str, least: float = -math.inf, *, infinite: bool = False) -> float:
    """Return an option that must be a number of at least ``least``, finite unless allowed."""
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        raise InputTypeError(f"{name} must be a number, not {value!r}.")
    try:
        number = float(value)
    except OverflowError:
        number = math.nan
    if math.isnan(number) or (math.isinf(number) and not infinite):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    if number < least:
        raise InputError(f"{name} must be at least {least:g}, not {value!r}.")
    return number


def positive(value: object, name: str, *, infinite: bool = False) -> float:
    """Return an option that must be above zero."""
    number = real(value, name, infinite=infinite)
    if number <= 0:
        raise InputError(f"{name} must be above 0, not {value!r}.")
    return number


def probability(value: object, name: str) -> float:
    """Return an option that must lie strictly between 0 and 1."""
    number = value if type(value) is float else real(value, name)
    if not 0 < number < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value!r}.")
    return number


def resamples(value: object, name: str = "n_resamples") -> int:
    """Return a number of resamples."""
    return whole(value, name, 1, MAX_RESAMPLES)


def within_limit(count: int, limit: int, what: str) -> None:
    """Refuse a job that is past one of the stated limits."""
    if count > limit:
        raise TooLargeError(f"{count:,} {what} is more than the limit of {limit:,}.")


def generator(rng: Seed) -> np.random.Generator:
    """Return the NumPy generator that ``rng`` stands for. None gives fresh randomness."""
    try:
        return np.random.default_rng(rng)
    except TypeError, ValueError:
        raise InputTypeError(
            f"rng must be None, a whole number from 0 or a numpy.random.Generator, not {rng!r}."
        ) from None


def seed(rng: Seed) -> int:
    """Draw the 64-bit seed of the core's random streams from ``rng``."""
    if type(rng) is int and rng >= 0:
        # The same number as below, in half the time.
        return int(np.random.PCG64(rng).random_raw())
    return int(generator(rng).integers(2**64, dtype=np.uint64))

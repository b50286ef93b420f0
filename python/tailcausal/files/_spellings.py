"""How people write numbers, dates and missing values. The patterns suit both `re` and polars."""

import re

BLANKS = ("", "na", "n/a", "nan", "null", "#n/a", "<na>", "nat", "\\n")
"""Missing in any column, in lower case."""
NO_VALUE = (
    *BLANKS,
    "none",
    "nil",
    "missing",
    "n.a.",
    "n.a",
    "#na",
    "-nan",
    "-",
    "--",
    "\u2013",
    "\u2014",
    ".",
    "..",
    "...",
    "?",
)
"""Missing among numbers or dates. Among words these may be categories."""

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₪₺₽]|CHF|EUR|USD|GBP|AUD|CAD|JPY)"
_SPACES = " \u00a0\u202f"
GROUPING = f"[{_SPACES}'\u2019]"
"""Thousands separators that cannot be decimal marks."""
MINUS = "[-\u2212\u2013]"
_SIGN = f"(?:{MINUS}|\\+)?"
_DIGITS = rf"(?:[0-9]+(?:[.,][0-9]+|{GROUPING}[0-9]{{3}})*[.,]?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
NUMBER = (
    rf"(?P<before>\(?{_SIGN}{_CURRENCY}?[{_SPACES}]*\(?{_SIGN})"
    rf"(?P<digits>{_DIGITS}|(?i:inf|infinity))"
    rf"(?P<after>\)?-?)(?P<unit>[{_SPACES}]*(?:%|{_CURRENCY})|[{_SPACES}][A-Za-z°µ][A-Za-z0-9/²³]{{0,7}})?\)?"
)
"""A number with its sign, accounting brackets, currency and unit."""

WITH_MARK = {
    mark: rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}][0-9]{{2,3}})*[{other}][0-9]{{3}})"
    rf"(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity)"
    for mark, other in (".,", ",.")
}
"""The digits of a number, for each decimal mark. The other mark may then group thousands."""

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
DAY_FORMS = (
    r"(?P<year>[0-9]{4})[-/.](?P<month>[0-9]{1,2})[-/.](?P<day>[0-9]{1,2})",
    r"(?P<first>[0-9]{1,2})[-/.](?P<second>[0-9]{1,2})[-/.](?P<year>[0-9]{4}|[0-9]{2})",
    rf"(?P<day>[0-9]{{1,2}})[-. ]*(?P<month>{_MONTH})[-, ]*(?P<year>[0-9]{{4}}|[0-9]{{2}})",
    rf"(?P<month>{_MONTH}) (?P<day>[0-9]{{1,2}}),? (?P<year>[0-9]{{4}})",
    r"(?P<year>[12][0-9]{3})[-/](?P<month>0[1-9]|1[0-2])",
    r"(?P<month>0?[1-9]|1[0-2])/(?P<year>[12][0-9]{3})",
    rf"(?P<month>{_MONTH})[- ](?P<year>[0-9]{{4}})",
)
CLOCK = (
    r"(?:(?:T|,? +)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<seconds>[0-9]{2}(?:\.[0-9]+)?))?"
    r" ?(?P<half>(?i:am|pm))? ?(?P<zone>Z|UTC|[-+][0-9]{2}:?[0-9]{2})?)?"
)

_NUMBER = re.compile(NUMBER)
_DATE = re.compile(re.sub(r"\?P<\w+>", "?:", f"(?:{'|'.join(DAY_FORMS)}){CLOCK}"))


def is_blank(cell: str) -> bool:
    """Whether a cell among numbers or dates is missing."""
    return cell.lower() in NO_VALUE


def is_date(cell: str) -> bool:
    """Whether a cell is written as a date."""
    return _DATE.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Whether a cell is written as a number or a date."""
    return _NUMBER.fullmatch(cell) is not None or is_date(cell)


def decimal_marks(cell: str) -> set[str]:
    """Return the decimal marks under which a cell is a number."""
    number = _NUMBER.fullmatch(cell)
    digits = re.sub(GROUPING, "", number["digits"]) if number else "?"
    return {mark for mark, pattern in WITH_MARK.items() if re.fullmatch(pattern, digits)}


class CellError(Exception):
    """A cell cannot be read. The reader adds its line and column to the message."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row = row
        self.problem = problem

"""The differences from DuckDB that are on purpose, by their rows in docs/functions.md.

Each function says whether its row explains a finding.
"""

import math
import re
from dataclasses import dataclass

import pyarrow as pa
from function_engines import Error


@dataclass
class Finding:
    template: str
    arguments: tuple
    ours: str | Error | None
    theirs: str | Error | None
    is_of_constant: bool = False

    @property
    def only_they_fail(self):
        return isinstance(self.theirs, Error) and not isinstance(self.ours, Error)

    @property
    def both_have_values(self):
        return isinstance(self.ours, str) and isinstance(self.theirs, str)

    def uses(self, pattern):
        return re.search(pattern, self.template) is not None


def time_zones(finding):
    # The case for TIMESTAMPTZ checks what these texts give instead.
    casts_text = finding.uses(r"^TRY_CAST\(\{time_text\}") and finding.both_have_values
    return casts_text and re.search(r":\d\d[-+]\d| 24:00", finding.arguments[0]) is not None


def range_of_times(finding):
    if finding.only_they_fail:
        return finding.uses(r"^(EPOCH_NS|TO_TIMESTAMP|EPOCH\(\{tame\} \*)")
    if finding.uses("TIMESTAMP_NS") and finding.theirs is None:
        return finding.arguments[0] in ("0001-01-01", "12345-01-01")
    if not finding.both_have_values:
        return False
    if before_christ := re.fullmatch(r"(\d+)(\S+) \(BC\)(.*)", finding.theirs):
        year, month_and_day, clock = before_christ.groups()
        return finding.ours == f"{1 - int(year):04}{month_and_day}{clock}"
    if finding.uses(r"^EPOCH\((AVG|.*[*/])"):
        return math.isclose(float(finding.ours), float(finding.theirs), abs_tol=1e-6)
    has_nanoseconds = re.search(r"\.\d{7,9}$", finding.ours) is not None
    return has_nanoseconds and finding.uses(r"^MEDIAN")


def intervals(finding):
    # The cases with EPOCH check their lengths.
    return finding.both_have_values and finding.uses(r"^(\{span\} \+ \{span\}|INTERVAL \()")


def integers(finding):
    if isinstance(finding.ours, Error):
        return finding.uses("unsigned") and finding.ours.message.startswith("overflow")
    return finding.only_they_fail and finding.uses(r"\{unsigned\} - |<<|^(SUBSTR|LEFT|RIGHT).*int")


def floats(finding):
    if not (finding.both_have_values and finding.uses(r"\{float\}")):
        return False
    ours, theirs = float(finding.ours), float(finding.theirs)
    overflows = math.isinf(theirs) and abs(ours) > 3.4e38
    return overflows or math.isclose(ours, theirs, rel_tol=1e-6, abs_tol=1e-44)


def literals(finding):
    """Says whether a number that is a constant explains a comparison's other outcome."""
    if not finding.uses(r"^\{(int|float)\} (=|<|>=|IS DISTINCT FROM) \{real\}$"):
        return False
    if not finding.is_of_constant or None in finding.arguments:
        return False
    left, right = finding.arguments
    if finding.uses("int"):
        return left != right and float(left) == right
    return pa.scalar(left, pa.float32()) == pa.scalar(right, pa.float32())


def variance_of_nan(finding):
    return finding.uses("^VAR_POP") and (finding.ours, finding.theirs) == ("nan", "0.0")


def texts_that_do_not_convert(finding):
    unread = ("24-05-01", "epoch", "infinity", "-Infinity", "1 month")
    return finding.arguments[0] in unread and not isinstance(finding.ours, str)


def texts_that_convert(finding):
    text = finding.arguments[0]
    if finding.uses(r"FROM_BASE64|\{coded\}::|%F"):
        return finding.only_they_fail
    if finding.uses(r"\{span_text\}"):
        return text == "+1 hour"
    return text == "-0.4" and finding.ours == "0"


REFUSALS = (
    "cannot shift|cannot end in its escape|a letter as its ESCAPE|'century' is not a unit|"
    "does not take %Z|a quantile must be from 0 to 1|2 of STRING_AGG must be a constant|"
    "3 of TIME_BUCKET is INTERVAL|INTERVAL '1.5|2 of ADD_MONTHS is DOUBLE"
)


def refused(finding):
    return isinstance(finding.ours, Error) and re.search(REFUSALS, finding.ours.message) is not None


DIFFERENCES = {
    "Time zones": time_zones,
    "Range of times": range_of_times,
    "Intervals": intervals,
    "Integers": integers,
    "Literals": literals,
    "Floats": floats,
    "Variance": variance_of_nan,
    "Texts that do not convert": texts_that_do_not_convert,
    "Texts that also convert": texts_that_convert,
    "Refused": refused,
}

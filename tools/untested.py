"""Fails if CTest left a part untested: tools/untested.py JUNIT_FILE

It reads the reasons of CTest's skipped tests, and those of pytest's within them.
"""

import re
import sys
from xml.etree import ElementTree

# Tests for other hardware or another kind of build. cygrid's are run by python.second.
NOT_APPLICABLE = re.compile(
    r"\b(GPUs?|cuda|hip|rocm|cupy|torch|cygrid)\b|only one core", re.IGNORECASE
)


def reasons_of(test: ElementTree.Element) -> list[str]:
    output = test.findtext("system-out", "")
    within = re.findall(r"^SKIPPED \[\d+\] \S+ (.*)", output, re.MULTILINE)
    if test.find("skipped") is not None:
        return within or output.strip().splitlines()[-1:] or ["skipped without a reason"]
    # It repeats the test "python" with NumPy 1, and without the packages that need NumPy 2.
    return [] if test.get("name") == "python.second" else within


def main() -> int:
    untested = [
        f"  {test.get('name')}: {reason}"
        for test in ElementTree.parse(sys.argv[1]).iter("testcase")
        for reason in dict.fromkeys(reasons_of(test))
        if "no usable GPU" in reason or not NOT_APPLICABLE.search(reason)
    ]
    if untested:
        print("These parts were left untested:", *untested, sep="\n", file=sys.stderr)
    return 1 if untested else 0


if __name__ == "__main__":
    sys.exit(main())

"""round_trip.py PROCESSOR MODULE...: holds the parsers against what swellc prints after each pass.

Each listing must print again as it was read. And the machine passes must make the same of a listing as they made of
the function itself, which shows that the listing leaves out nothing that they ask about.
"""

import difflib
import re
import subprocess
import sys

LISTING = re.compile(r"^; [^\n]* after (\S+)\n((?:machine )?function .*?^}\n)", re.MULTILINE | re.DOTALL)


def check(processor: str, given: list[str], passes: list[str], wanted: list[str]) -> None:
    command = ["swell-pass", f"-mcpu={processor}", *(f"-passes={name}" for name in passes)]
    got = subprocess.run(command, input="".join(given), stdout=subprocess.PIPE, text=True, check=True).stdout
    if got != "".join(wanted):
        difference = difflib.unified_diff("".join(wanted).splitlines(), got.splitlines(), lineterm="")
        sys.exit("\n".join([" ".join(command), *list(difference)[:40]]))


def main() -> None:
    processor, *modules = sys.argv[1:]
    for module in modules:
        command = ["swellc", f"-mcpu={processor}", "-print-after-all", module, "-o", "/dev/null"]
        dump = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace", check=True).stderr
        after: dict[str, list[str]] = {}
        for name, listing in LISTING.findall(dump):
            after.setdefault(name, []).append(listing)
        everything = [listing for listings in after.values() for listing in listings]
        check(processor, everything, [], everything)
        passes = list(after)[list(after).index("select") + 1 :]
        check(processor, after["select"], passes, after[passes[-1]])
        print(f"{module}: {len(everything)} listings")


if __name__ == "__main__":
    main()

from dataclasses import dataclass


@dataclass(frozen=True)
class Switches:
    """How the emulator runs a kernel. These are `swell-run`'s options; no `threads` means one for each core."""

    instruction_limit: int = 1_000_000_000
    rules: bool = True
    lds_races: bool = True
    exact: bool = False
    dynamic_stack: int = 16384
    seed: int = 0
    threads: int = 0
    trace: bool = False

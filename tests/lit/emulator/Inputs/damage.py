"""Changes random bytes of a code object or a launch file, and fails if swell-run crashes.

damage.py CODE_OBJECT LAUNCHES.json PREFIX [ATTEMPTS]
"""

import random
import subprocess
import sys
from pathlib import Path


def main() -> int:
    originals = [Path(name).read_bytes() for name in sys.argv[1:3]]
    code, launches = Path(f"{sys.argv[3]}.hsaco"), Path(f"{sys.argv[3]}.json")
    for seed in range(int(sys.argv[4]) if len(sys.argv) > 4 else 200):
        generator = random.Random(seed)
        files = [bytearray(original) for original in originals]
        victim = files[seed % 8 == 0]
        for _ in range(generator.randint(1, 1 + len(victim) // 400)):
            victim[generator.randrange(len(victim))] = generator.choice([generator.randrange(256), *victim[:4]])
        code.write_bytes(files[0])
        launches.write_bytes(files[1])
        command = ["swell-run", str(code), "--launch", str(launches), "--max-instructions=10000"]
        done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode not in (0, 1, 2):
            print(f"seed {seed}: status {done.returncode}: {done.stderr.decode(errors='replace')}")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

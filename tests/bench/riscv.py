"""Verifies each vector on a simulated RISC-V system, and prints its id, verdict and cycles as JSON."""

import argparse
import json
import sys
from pathlib import Path

from device.riscv.system import DESIGNS, SimulationError, Status, System


def measure(design: str, vectors: Path) -> None:
    with vectors.open() as lines, System(design) as system:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                vector = json.loads(line)
                name, reply = vector["id"], system.verify(vector)
            except KeyError as error:
                raise ValueError(f"{vectors}:{number}: no such field or scheme: {error}") from error
            except (TypeError, ValueError) as error:
                raise ValueError(f"{vectors}:{number}: not a usable vector: {error}") from error
            record = {"id": name, "accepted": reply.status == Status.VALID, "cycles": reply.cycles}
            print(json.dumps(record), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="riscv.sh", description=__doc__)
    parser.add_argument("design", metavar="DESIGN", choices=DESIGNS, help=", ".join(DESIGNS))
    parser.add_argument(
        "vectors",
        metavar="VECTORS.jsonl",
        type=Path,
        help="one object a line: id, scheme (lms, hss, xmss or xmssmt), and public_key, message and signature in hex",
    )
    arguments = parser.parse_args()
    try:
        measure(arguments.design, arguments.vectors)
    except BrokenPipeError:
        sys.exit(1)
    except (OSError, ValueError, SimulationError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()

"""Makes a fresh key on a modelled Cortex-M4 or a simulated RISC-V system, and signs with its first 16 indices.

Prints one JSON object a signature. Where a tree has more than 32 leaves, the key's cycles are scaled from its first
leaves, the host's build of the library makes the trees, and "scaled" is true.
"""

import argparse
import json
import sys
from dataclasses import replace

from device.riscv.system import DESIGNS, SimulationError
from device.signer.measuring import measure, target_for, with_largest_cache
from device.signer.runner import Spec

TARGETS = ("cortex-m4", *DESIGNS)


def report(arguments: argparse.Namespace) -> None:
    spec = Spec.named(arguments.set)
    target = target_for(arguments.target, spec)
    if arguments.cache_height is None:
        spec = with_largest_cache(target, spec)
    else:
        spec = replace(spec, cache_height=arguments.cache_height)
    scaled = max(spec.heights) > 5 and not arguments.whole
    measured = measure(target, spec, 16, scaled=scaled)
    for index, (message, answer) in enumerate(measured.signed):
        record = {
            "scheme": spec.scheme,
            "index": index,
            "public_key": measured.public_key.hex(),
            "message": message.hex(),
            "signature": answer.data.hex(),
            "keygen_cycles": measured.keygen_cycles,
            "scaled": scaled,
            "sign_cycles": answer.cycles,
            "ram": max(answer.ram, measured.keygen_ram),
            "cache_height": spec.cache_height,
        }
        print(json.dumps(record), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="device-sign.sh", description=__doc__)
    parser.add_argument("target", metavar="TARGET", choices=TARGETS, help=", ".join(TARGETS))
    parser.add_argument("set", metavar="SET", help="a parameter set, such as 5/4 or XMSS-SHA2_10_256")
    parser.add_argument("--whole", action="store_true", help="make every tree on the target, however long it takes")
    parser.add_argument(
        "--cache-height",
        type=int,
        choices=range(26),
        metavar="N",
        help="the default is the lowest that fits the target",
    )
    try:
        report(parser.parse_args())
    except BrokenPipeError:
        sys.exit(1)
    except (OSError, ValueError, SimulationError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()

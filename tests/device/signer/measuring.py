"""The cycles of making a key and signing with it, on a Cortex-M4 or a RISC-V design."""

import os
from dataclasses import dataclass, replace

from device.signer.runner import DUMP_FLASH, PREPARE, STATE, Answer, Spec, Status, keygen, load_flash, set_up, sign
from device.signer.targets import Host, Modelled, Qemu, RiscV, Target


@dataclass(frozen=True)
class Measured:
    spec: Spec
    public_key: bytes
    keygen_cycles: int
    keygen_ram: int
    signed: list[tuple[bytes, Answer]]


def target_for(name: str, spec: Spec) -> Target:
    """On a Cortex-M4, the smaller image that knows the set."""
    if name != "cortex-m4":
        return RiscV(name)
    (answer,) = Qemu("sha256").run(set_up(spec))
    return Modelled("all" if answer.status == Status.UNSUPPORTED else "sha256")


def with_largest_cache(target: Target, spec: Spec) -> Spec:
    """Lowers the cache height as far as the target's memory allows."""
    for height in range(max(spec.heights) + 1):
        candidate = replace(spec, cache_height=height)
        if target.run(set_up(candidate))[0].status != Status.TOO_LARGE:
            return candidate
    return spec


def measure(target: Target, spec: Spec, signatures: int, *, scaled: bool, leaves: int = 4) -> Measured:
    """Makes a fresh key, and signs 32 random bytes at each of its first indices.

    If `scaled`, the target computes only the first `leaves` of the key, a power of two. Every further leaf, with one
    parent, is taken to cost what the later half of those did, and the host's build of the library makes the trees.
    """
    (sizes,) = target.run(set_up(spec))
    if sizes.status != Status.READY:
        raise ValueError(f"this target cannot hold or does not know that key: HBS_{sizes.status.name}")
    seed, messages = os.urandom(sizes.seed_size), [os.urandom(32) for _ in range(signatures)]
    if scaled:
        image = Host().succeed(set_up(spec), keygen(seed), PREPARE, DUMP_FLASH)[-1].data
        making = [keygen(seed, leaves), load_flash(image)]
    else:
        making = [keygen(seed), STATE]
    _, made, _, state, *signed = target.run(set_up(spec), *making, STATE, *map(sign, messages))
    assert made.status == (Status.STOPPED if scaled else Status.READY), made
    assert all(answer.status == Status.READY for answer in (state, *signed)), [answer.status for answer in signed]

    half, whole = made.cycles_at_limit
    cycles = made.cycles + (whole - half) * (2 ** spec.heights[0] - leaves) // (leaves // 2)
    return Measured(spec, state.data, cycles, made.ram, list(zip(messages, signed, strict=True)))

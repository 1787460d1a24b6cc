"""Runs one proof with Frama-C, and says what it left unproven."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness import ROOT
from harness.process import Argument, Process, run

HERE = Path(__file__).parent / "frama-c"
VERIFIER = ROOT / "core/verify"
MACHINE = "gcc_x86_32"
"""Its integers and pointers have the sizes of a Cortex-M's."""
PATIENCE_SECONDS = 3600
SOLVER_STEPS = 400_000
"""For one goal. Steps, unlike seconds, give the same answer on a busy machine."""
ALL_STATES = 5000


@dataclass(frozen=True)
class Build:
    flags: Sequence[str] = ()
    omits: Sequence[str] = ()
    """Proofs that cannot follow this build, and whose code another proof covers."""

    def lacks(self, option: str) -> bool:
        return f"-DHBS_WITH_{option}=0" in self.flags


@dataclass(frozen=True, kw_only=True)
class Proof:
    sources: Sequence[str]
    """Files of core/verify."""
    defines: Sequence[str] = ()
    needs: Sequence[str] = ()
    """The HBS_WITH_ options without which there is nothing to prove."""

    def failures(self, build: Build, scratch: Path, verifier: Path = VERIFIER) -> list[str]:
        raise NotImplementedError

    def _analyse(self, build: Build, verifier: Path, scratch: Path, flags: str, *arguments: Argument) -> str:
        includes = [f"-I{folder}" for folder in (verifier / "include", verifier, HERE)]
        preprocessor = " ".join([flags, *build.flags, *includes, *(f"-D{define}" for define in self.defines)])
        command = ["frama-c", "-machdep", MACHINE, f"-cpp-extra-args={preprocessor}"]
        environment = {**os.environ, "WHY3CONFIG": str(scratch / "why3.conf")}
        process = Process([*command, *(verifier / s for s in self.sources), *arguments], cwd=scratch, env=environment)
        output = process.wait(timeout=PATIENCE_SECONDS).stdout
        (scratch / "frama-c.log").write_text(output)
        return output


@dataclass(frozen=True, kw_only=True)
class Eva(Proof):
    """Follows a harness through every value that it can draw."""

    harness: str
    reaches: Sequence[str]
    """The harness's REACHED marks."""
    models: Sequence[str] = ()
    entry: str = "main"
    replaced: Mapping[str, str] = field(default_factory=dict)
    """By source, a function that a model stands in for."""
    states: Mapping[str, int] = field(default_factory=dict)
    """How many states each function keeps apart, with "" for the rest. Fewer are faster and never unsound."""
    merged: Sequence[str] = ()
    """Functions whose states become one after each turn of a loop."""
    by_contract: Sequence[str] = ()
    """Functions for which their ACSL contract stands in."""
    options: Sequence[str] = ()
    left_to_wp: str = ""
    """A pattern for the contracts that another proof establishes, and on which Eva cannot decide."""

    def failures(self, build: Build, scratch: Path, verifier: Path = VERIFIER) -> list[str]:
        files = [HERE / "any.c", HERE / f"harnesses/{self.harness}.c", *(HERE / f"models/{m}.c" for m in self.models)]
        options = ["-main", self.entry, "-warn-invalid-pointer", "-eva", "-eva-split-return", "full"]
        options += ["-eva-split-limit", "200", "-eva-no-results", "-eva-no-print", "-eva-no-show-progress"]
        options += ["-eva-msg-key=-initial-state,-final-states", "-eva-slevel", str(self.states.get("", ALL_STATES))]
        options += [f"-eva-slevel-function={name}:{count}" for name, count in self.states.items() if name]
        options += [f"-cpp-extra-args-per-file={verifier / s}:-D{f}=proven_{f}" for s, f in self.replaced.items()]
        options += [f"-eva-slevel-merge-after-loop={name}" for name in self.merged]
        options += [f"-eva-use-spec={name}" for name in self.by_contract]
        options += self.options
        # Eva lets a volatile object change at any moment. Ours are only there to be read twice.
        output = self._analyse(build, verifier, scratch, "-Dvolatile= -include string.h", *files, *options)

        messages = [" ".join(message.split()) for message in re.split(r"^(?=\[)", output, flags=re.MULTILINE)]
        failures = [message for message in messages if re.search("Warning|Error|NON TERMINATING", message)]
        if self.left_to_wp:
            undecided = f"({self.left_to_wp}).* got status unknown"
            failures = [message for message in failures if not re.search(undecided, message)]
        elif "100% of the logical properties reached have been proven" not in output:
            failures.append("some assertions are not proven")
        return failures + [f"{mark} is not reached" for mark in self.reaches if f"show_each_{mark}:" not in output]


@dataclass(frozen=True, kw_only=True)
class Wp(Proof):
    """Deduces each function's contract, and its safety, from the contracts of those that it calls."""

    functions: Sequence[str]
    inlined: Sequence[str] = ()
    initialisation: bool = True
    pointer_values: bool = True
    """Also that no pointer leaves its object. WP cannot ask this of code that holds a pointer to a function."""
    split: bool = False

    def failures(self, build: Build, scratch: Path, verifier: Path = VERIFIER) -> list[str]:
        run("why3", "-C", scratch / "why3.conf", "config", "detect")
        options = ["-wp", "-wp-rte", "-rte-no-pointer-call", "-wp-model", "Typed+cast", "-wp-no-filter-init"]
        options += ["-wp-fct", ",".join(self.functions), "-wp-prover", "cvc4", "-wp-par", "1"]
        options += ["-wp-steps", str(SOLVER_STEPS), "-wp-timeout", str(PATIENCE_SECONDS)]
        options += [f"-inline-calls={name}" for name in self.inlined]
        options += ["-rte-initialized=@all"] * self.initialisation + ["-wp-split"] * self.split
        options += ["-warn-invalid-pointer"] * self.pointer_values
        flags = "-ffreestanding -DHBS_FOR_WP"
        output = self._analyse(build, verifier, scratch, flags, HERE / "models/callees.c", *options)

        ((proven, goals),) = re.findall(r"Proved goals: +(\d+) / (\d+)", output)
        failures: list[str] = re.findall(r"Goal typed_cast_(\w+) : (?!Valid)", output)
        return failures + [f"{proven} of {goals} goals are proven"] * (proven != goals or goals == "0")

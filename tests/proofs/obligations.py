"""The proofs that together cover the verifier, from the hashes up, and the builds that they are run on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from proofs.frama_c import ALL_STATES, Build, Eva, Proof, Wp

SMALL = ["-ffreestanding", "-DHBS_SMALL=1"]
SMALL += [f"-DHBS_WITH_{option}=0" for option in ("SHA512", "SHAKE", "EXTRA_SETS", "BACKEND")]
BUILDS = {
    "default": Build(),
    "lms-small": Build([*SMALL, "-DHBS_WITH_XMSS=0"]),
    "xmss-small": Build([*SMALL, "-DHBS_WITH_LMS=0"]),
    "watchdog": Build(
        ["-DHBS_WITH_WATCHDOG=1", "-DHBS_DEFAULT_BACKEND=port_backend"],
        # Eva cannot cut a message of any length into pieces. "long-input" covers the loop that does.
        omits=["lms-streaming", "xmss-streaming"],
    ),
}
"""Only a build sets an option of the verifier, and each option has both of its values in some build."""

ENTRY_LOOPS = ("try_entries", "read_protected_area", "next_entry", "require")
HARNESS_ONLY = {"": 0} | dict.fromkeys(("main", "each", "each_set", "each_tree_scheme", "each_shape"), ALL_STATES)


def sha2(bits: int, *sources: str, needs: Sequence[str] = ()) -> dict[str, Proof]:
    block = Eva(harness="sha2", entry="block", sources=sources, defines=[f"BITS={bits}"], needs=needs, reaches=["done"])
    return {
        f"sha{bits}-block": block,
        f"sha{bits}-finish": replace(block, entry="main", by_contract=[f"sha{bits}_compress"]),
    }


def family(name: str, construction: str, levels: str) -> dict[str, Proof]:
    """The proofs that are the same for LMS with HSS and for XMSS with XMSS^MT."""
    defines, needs = [f"SCHEME=HBS_{name.upper()}"], [name.upper()]
    below = ["src/params.c", "src/engine.c", construction]
    root = {"src/engine.c": "hbs_root_from_signature"}
    digits = {"steps_of_first": 0, "hbs_digit": 0, "compare_roots": 0}
    node = Eva(
        harness="construction",
        sources=below,
        models=["streams", "backend"],
        defines=[*defines, "FOR_LEAF=0"],
        needs=needs,
        states=HARNESS_ONLY,
        reaches=["done"],
    )
    address = ["hbs_xmss_address"] if name == "xmss" else []
    return {
        f"{name}-node": node,
        f"{name}-leaf": replace(node, defines=[*defines, "FOR_LEAF=1"], by_contract=address),
        f"{name}-climb": Eva(
            harness="climb",
            sources=[*below, "src/verify.c", levels],
            models=["streams", "levels"],
            replaced=root | {levels: f"hbs_{levels[4:-2]}_level"},
            defines=defines,
            needs=needs,
            states=digits,
            reaches=["top"],
        ),
        f"{name}-streaming": Eva(
            harness="verify",
            sources=[*below, "src/verify.c"],
            models=["streams", "levels"],
            replaced=root,
            defines=defines,
            needs=needs,
            states=digits,
            reaches=["valid", "valid_in_one_call"],
        ),
    }


def image(entry: str, reaches: Sequence[str], states: Mapping[str, int]) -> Proof:
    return Eva(
        harness="image",
        entry=entry,
        sources=["src/engine.c"],
        models=["streams", "hashes"],
        states=states,
        merged=["read_protected_area", "read_trailer", "hbs_find_key_entry", "try_entries"],
        options=["-eva-partition-value=phase", "-eva-ilevel=16"],
        left_to_wp="function require: postcondition",
        reaches=reaches,
    )


PROOFS: dict[str, Proof] = {
    "sha256-update": Wp(
        sources=["hash/sha256.c", "hash/sha256_blocks.c"], functions=["sha256_update", "hbs_sha256_blocks"], split=True
    ),
    **sha2(256, "hash/sha256_blocks.c"),
    "sha512-update": Wp(
        sources=["hash/sha512.c"], functions=["sha512_update", "hbs_sha512_blocks"], split=True, needs=["SHA512"]
    ),
    **sha2(512, needs=["SHA512"]),
    "shake-update": Wp(
        sources=["hash/shake.c"],
        functions=["update_128", "update_256", "absorb", "xor_byte", "load_le32"],
        split=True,
        needs=["SHAKE"],
    ),
    "shake-finish": Eva(harness="shake", sources=["hash/shake.c"], reaches=["finished"], needs=["SHAKE"]),
    "params": Eva(harness="params", sources=["src/params.c"], reaches=["found"]),
    "stream": Eva(
        harness="stream",
        sources=["src/params.c", "src/stream.c", "src/engine.c"],
        models=["hashes", "backend"],
        reaches=["hashed"],
    ),
    "root": Eva(
        harness="root",
        sources=["src/params.c", "src/engine.c"],
        models=["backend"],
        states=HARNESS_ONLY | {"chains": 4, "hbs_root_from_signature": 200},
        merged=["hbs_root_from_signature"],
        reaches=["root"],
    ),
    "hss-parser": Wp(
        sources=["src/hss.c", "src/params.c"],
        functions=[
            *("hbs_hss_level", "hbs_hss_key", "parse_lms_key", "parse_lms_signature"),
            *("hbs_key_size", "hbs_signature_size", "load_be32"),
        ],
        inlined=["is_lms", "hbs_index_size"],
        initialisation=False,
        needs=["LMS"],
    ),
    "hss-parser-initialisation": Eva(
        harness="hss_level",
        sources=["src/hss.c", "src/params.c"],
        merged=["hbs_hss_level"],
        left_to_wp="precondition|postcondition|loop invariant",
        reaches=["parsed"],
        needs=["LMS"],
    ),
    "xmss-parser": Eva(
        harness="xmssmt_level",
        sources=["src/xmssmt.c", "src/params.c"],
        reaches=["unknown_set", "parsed"],
        needs=["XMSS"],
    ),
    **family("lms", "src/lms.c", "src/hss.c"),
    **family("xmss", "src/xmss.c", "src/xmssmt.c"),
    "long-input": Wp(
        sources=["src/image.c"],
        functions=["absorb_message", "copy_fed", "hbs_read_mapped"],
        inlined=["feed_watchdog"],
        initialisation=False,
    ),
    "image-reader": Wp(
        sources=["src/image.c"],
        functions=["require", "consume", "take", "view", "pass", "take_signature"],
        inlined=["has_bytes", "fits", "stays_in_place", "feed_watchdog"],
        initialisation=False,
        pointer_values=False,
    ),
    "image-reader-initialisation": Eva(
        harness="reader",
        sources=["src/engine.c"],
        models=["streams", "hashes"],
        left_to_wp="precondition|postcondition|loop invariant",
        reaches=["read"],
    ),
    "image-parse": image("parse", ["parsed"], {}),
    "image-verify": image("verify", ["valid", "rolled_back"], {"": 0} | dict.fromkeys(ENTRY_LOOPS, ALL_STATES)),
    "image-find-key": image("find_key", ["found"], {}),
    "key-set": Eva(
        harness="key_set",
        sources=["src/key_set.c"],
        merged=["try_keys"],
        options=["-eva-ilevel=16"],
        reaches=["valid"],
    ),
}

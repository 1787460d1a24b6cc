"""The registries of RFC 8554, RFC 8391, RFC 9858 and SP 800-208, each set under its name with its type code."""

from itertools import product

LMS_HASHES = [("SHA256", 32), ("SHA256", 24), ("SHAKE", 32), ("SHAKE", 24)]
XMSS_HASHES = [
    ("SHA2", 256),
    ("SHA2", 512),
    ("SHAKE", 256),
    ("SHAKE", 512),
    ("SHA2", 192),
    ("SHAKE256", 256),
    ("SHAKE256", 192),
]
XMSSMT_SHAPES = ["20/2", "20/4", "40/2", "40/4", "40/8", "60/3", "60/6", "60/12"]


def _numbered(names: list[str], first: int = 1) -> dict[str, int]:
    return {name: code for code, name in enumerate(names, first)}


LMS = _numbered([f"LMS_{f}_M{n}_H{h}" for (f, n), h in product(LMS_HASHES, (5, 10, 15, 20, 25))], first=5)
LMOTS = _numbered([f"LMOTS_{f}_N{n}_W{w}" for (f, n), w in product(LMS_HASHES, (1, 2, 4, 8))])
XMSS = _numbered([f"XMSS-{f}_{h}_{bits}" for (f, bits), h in product(XMSS_HASHES, (10, 16, 20))])
XMSSMT = _numbered([f"XMSSMT-{f}_{shape}_{bits}" for (f, bits), shape in product(XMSS_HASHES, XMSSMT_SHAPES)])


def lms_name(shape: str, family: str = "SHA256", n: int = 32) -> str:
    """Spells out the short form: "10/4,5/8" gives "LMS_SHA256_M32_H10/LMOTS_SHA256_N32_W4,LMS_..."."""
    levels = (level.split("/") for level in shape.split(","))
    return ",".join(f"LMS_{family}_M{n}_H{h}/LMOTS_{family}_N{n}_W{w}" for h, w in levels)


def scheme_of(params: str) -> str:
    """The scheme that a set signs with by default: hss, xmss or xmssmt."""
    return "xmss" if params in XMSS else "xmssmt" if params in XMSSMT else "hss"


def type_codes(params: str) -> list[int]:
    """The one code of an XMSS or XMSS^MT set, or the LMS and LM-OTS codes of each level, top first."""
    if scheme_of(params) != "hss":
        return [(XMSS | XMSSMT)[params]]
    names = lms_name(params) if params[0].isdigit() else params
    return [(LMS | LMOTS)[name] for level in names.split(",") for name in level.split("/")]

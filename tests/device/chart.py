"""The SVG chart of verification cost against T."""

import math
from collections.abc import Mapping, Sequence

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 400, 50, 560, 50, 350
COLOURS = ("#0072b2", "#d55e00", "#009e73")


def draw(tunings: Sequence[int], series: Mapping[str, Sequence[float]]) -> str:
    """A line for each series of cycle counts, from zero upwards, named at its end."""
    ceiling = math.ceil(max(map(max, series.values())) / 1e6)

    def x(t: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * t / tunings[-1], 1)

    def y(cycles: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * cycles / 1e6 / ceiling, 1)

    def text(left: float, top: float, words: object, anchor: str = "start", colour: str = "#222") -> str:
        return f'<text x="{left}" y="{top + 4:.1f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"',
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text(LEFT, 22, "Millions of modelled Cortex-M4 cycles to verify one signature, fast profile"),
        text((LEFT + RIGHT) / 2, HEIGHT - 14, "T: the signer tries 2^T counters", "middle"),
    ]
    for million in range(ceiling + 1):
        level = y(million * 1e6)
        parts += [f'<path d="M{LEFT} {level}H{RIGHT}" stroke="#ddd"/>', text(LEFT - 10, level, million, "end")]
    parts += [text(x(t), BOTTOM + 16, t, "middle") for t in tunings]
    for (name, cycles), colour in zip(series.items(), COLOURS, strict=True):
        points = [(x(t), y(c)) for t, c in zip(tunings, cycles, strict=True)]
        line = " ".join(f"{left},{top}" for left, top in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{left}" cy="{top}" r="3" fill="{colour}"/>' for left, top in points]
        parts.append(text(RIGHT + 10, points[-1][1], name, colour=colour))
    return "\n".join([*parts, "</svg>\n"])

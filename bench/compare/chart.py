"""Draws the ratios to the fastest peer as an SVG bar chart on a logarithmic scale."""

import math
from html import escape

from bench.compare.report import machine, thread_count
from bench.compare.results import Result

LABEL_WIDTH, PLOT_WIDTH, MARGIN = 260, 460, 50
BAR_HEIGHT, GAP, TOP = 9, 7, 76
COLOURS = ("#1f6fb2", "#e08a1e", "#3a9a5b", "#8e5bb5")


def svg(results: list[Result]) -> str:
    ratios = {(result.model, result.threads): ratio for result in results if (ratio := result.worst_ratio())}
    models = list(dict.fromkeys(model for model, _ in ratios))
    counts = sorted({threads for _, threads in ratios})
    lowest = math.floor(math.log2(min([*ratios.values(), 1])))
    highest = math.ceil(math.log2(max([*ratios.values(), 2])))
    row_height = len(counts) * BAR_HEIGHT + GAP
    bottom = TOP + len(models) * row_height

    def x_of(ratio: float) -> float:
        return round(LABEL_WIDTH + PLOT_WIDTH * (math.log2(ratio) - lowest) / (highest - lowest), 1)

    parts = [label(10, 20, "The fastest peer's time over Inlay's", 'font-size="15"'), label(10, 38, machine())]
    for power in range(lowest, highest + 1):
        x = x_of(2.0**power)
        parts.append(f'<path d="M{x} {TOP - 4}V{bottom}" stroke="{"#ddd" if power else "#333"}"/>')
        parts.append(label(x, bottom + 14, f"{2.0**power:g}", 'text-anchor="middle"'))
    for row, model in enumerate(models):
        parts.append(label(LABEL_WIDTH - 8, TOP + (row + 0.5) * row_height, model, 'text-anchor="end"'))
    for place, threads in enumerate(counts):
        colour = f'fill="{COLOURS[place % len(COLOURS)]}"'
        parts.append(label(LABEL_WIDTH + 90 * place, TOP - 14, f"■ {thread_count(threads)}", colour))
        for row, model in enumerate(models):
            if ratio := ratios.get((model, threads)):
                left, right = sorted((x_of(1), x_of(ratio)))
                y = TOP + row * row_height + place * BAR_HEIGHT
                parts.append(
                    f'<rect x="{left}" y="{y}" width="{right - left:.1f}" height="{BAR_HEIGHT - 1}" {colour}/>'
                )
                parts.append(label(right + 3, y + BAR_HEIGHT - 1, f"{ratio:.2f}", 'font-size="9"'))
    size = f'width="{LABEL_WIDTH + PLOT_WIDTH + MARGIN}" height="{bottom + 24}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def label(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {attributes}>{escape(text)}</text>'

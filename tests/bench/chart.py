"""Draws wall times as bars, each workload on a scale of its own."""
from xml.sax.saxutils import escape

LABELS, BARS, ROW = 230, 400, 20


def draw(workloads):
    """`workloads` maps a title to {tool: seconds}. Returns SVG."""
    shapes, y = [], 6
    for title, times in workloads.items():
        y += ROW
        shapes.append(f'<text x="8" y="{y}" font-weight="bold">{escape(title)}</text>')
        for tool, seconds in times.items():
            y += ROW
            width = max(1.0, BARS * seconds / max(times.values()))
            colour = "#1f6feb" if tool.startswith("modball") else "#8c959f"
            shapes += [f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{escape(tool)}</text>',
                       f'<rect x="{LABELS}" y="{y - 12}" width="{width:.1f}" height="14" '
                       f'fill="{colour}"/>',
                       f'<text x="{LABELS + width + 6:.1f}" y="{y}">{seconds:.3g} s</text>']
        y += ROW // 2
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LABELS + BARS + 70}" height="{y}" '
        'font-family="sans-serif" font-size="12" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"])

"""One HTML file with its pictures inside. All text passes through here and is escaped."""

from __future__ import annotations

import base64
import io
import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 16px/1.5 system-ui, "Segoe UI", sans-serif; color: #1d2730; background: #fff; max-width: 58rem;
  margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin-bottom: .6rem } h2 { font-size: 1.2rem; margin: 2.2rem 0 .4rem }
.verdict { font-size: 1.1rem; padding: .8rem 1.1rem; border-left: 6px solid #2a7f62; background: #eaf6f1 }
.verdict.warning { border-color: #c2571a; background: #fdf0e6 }
.scroll { overflow-x: auto } table { border-collapse: collapse; margin: .6rem 0; font-size: .92rem }
th, td { padding: .3rem .8rem; border-bottom: 1px solid #d9dfe4; text-align: left; vertical-align: top }
th { border-bottom-width: 2px } .number { text-align: right; font-variant-numeric: tabular-nums }
td.number { white-space: nowrap } .bar { height: .8rem; margin-top: .3rem; background: #2f6f9f }
figure { margin: 1rem 0 } img { max-width: 100% } figcaption { color: #55626d; font-size: .9rem }
"""

Cell = str | int | float | None


class Page:
    def __init__(self, title: str) -> None:
        self._title = title
        self._parts = [f"<h1>{escape(title)}</h1>"]

    def verdict(self, text: str, is_warning: bool = False) -> None:
        self._parts.append(f'<p class="verdict{" warning" * is_warning}">{escape(text)}</p>')

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def bullets(self, items: Iterable[str]) -> None:
        self._parts.append("<ul>" + "".join(f"<li>{escape(item)}</li>" for item in items) + "</ul>")

    def table(self, header: Sequence[str], rows: Sequence[Sequence[Cell]], bars: Sequence[float] = ()) -> None:
        """`bars` adds a last column of bars, in proportion to the largest."""
        kinds = [
            ' class="number"' if any(isinstance(row[column], int | float) for row in rows) else ""
            for column in range(len(header))
        ]
        lines = ["".join(f"<th{kind}>{escape(name)}</th>" for kind, name in zip(kinds, header, strict=True))]
        for index, row in enumerate(rows):
            line = "".join(f"<td{kind}>{escape(shown(cell))}</td>" for kind, cell in zip(kinds, row, strict=True))
            if len(bars):
                width = 160 * max(bars[index], 0) / (max(bars) if max(bars) > 0 else 1)
                line += f'<td><div class="bar" style="width:{width:.0f}px"></div></td>'
            lines.append(line)
        self._parts.append(
            '<div class="scroll"><table>' + "".join(f"<tr>{line}</tr>" for line in lines) + "</table></div>"
        )

    def figure(self, figure: Figure, caption: str) -> None:
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=110, metadata={"Software": None})
        source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
        text = escape(caption)
        self._parts.append(f'<figure><img src="{source}" alt="{text}"><figcaption>{text}</figcaption></figure>')

    def notes(self, notes: Iterable[str]) -> None:
        self.heading("What was repaired, left out or assumed")
        self.bullets(list(dict.fromkeys(notes)) or ["Nothing."])

    def html(self) -> str:
        head = f'<meta charset="utf-8"><title>{escape(self._title)}</title><style>{_STYLE}</style>'
        return (
            f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>\n'
            + "\n".join(self._parts)
            + "\n</body></html>"
        )


def shown(cell: Cell) -> str:
    """
    >>> shown(0.12345), shown(12345.6), shown(float("nan")), shown(1200)
    ('0.123', '12,346', '-', '1,200')
    """
    if cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
        return "-"
    if isinstance(cell, str):
        return cell
    return f"{cell:,.0f}" if isinstance(cell, int) or abs(cell) >= 100 else f"{cell + 0.0:.3g}"

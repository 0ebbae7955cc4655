"""Tables and scans as a notebook shows them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from lakesift._metrics import Statistics

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_COLUMNS_IN_TEXT = 20
_MOST_COLUMNS_IN_HTML = 200


def printable(text: str) -> str:
    """Names come from files, and must not control a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def describe_size(files: int, size: Statistics) -> str:
    parts = [_plural(files, "file")]
    if size.rows is not None:
        parts.append(("" if size.exact else "about ") + _plural(size.rows, "row"))
    if size.bytes is not None:
        parts.append(_plural(size.bytes, "byte"))
    return ", ".join(parts)


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _columns(schema: pa.Schema, most: int) -> list[tuple[str, str]]:
    fields = (schema.field(index) for index in range(min(len(schema), most)))
    rows = [(printable(field.name), printable(str(field.type))) for field in fields]
    if len(schema) > most:
        rows.append((f"and {len(schema) - most:,} more", ""))
    return rows


def columns_as_text(schema: pa.Schema) -> str:
    rows = _columns(schema, _MOST_COLUMNS_IN_TEXT)
    width = max((len(name) for name, _ in rows), default=0)
    return "".join(f"\n  {name:{width}}  {kind}".rstrip() for name, kind in rows)


def _html_row(tag: str, cells: Iterable[str]) -> str:
    cells = (f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells)
    return f"<tr>{''.join(cells)}</tr>"


def rows_to_html(title: str, rows: str) -> str:
    return f"<div><strong>{escape(title)}</strong><pre>{escape(rows)}</pre></div>"


def to_html(title: str, lines: Sequence[str], schema: pa.Schema | None) -> str:
    summary = escape("\n".join(map(printable, lines)))
    html = f"<strong>{escape(title)}</strong><pre>{summary}</pre>"
    if schema is not None:
        rows = "".join(_html_row("td", row) for row in _columns(schema, _MOST_COLUMNS_IN_HTML))
        head = _html_row("th", ["column", "type"])
        html += f"<table><thead>{head}</thead><tbody>{rows}</tbody></table>"
    return f"<div>{html}</div>"

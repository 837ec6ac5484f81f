"""A table of finished text, as Markdown, LaTeX and HTML."""

import html
import re
from dataclasses import dataclass

LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "±": r"$\pm$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "→": r"$\to$",
    "µ": r"$\mu$",
}

PAGE_STYLE = """
body { font: 14px/1.4 sans-serif; margin: 2em; }
p { max-width: 60em; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 2px 10px; }
tbody { border-top: 1px solid #888; }
"""


class Bold(str):
    """A cell to be set in bold."""


@dataclass(frozen=True)
class Grid:
    """`blocks` are runs of rows that belong together. The first `labels` columns are aligned left."""

    title: str
    caption: str
    header: list[str]
    blocks: list[list[list[str]]]
    labels: int

    def markdown(self) -> str:
        def escaped(text: str) -> str:
            return re.sub(r"[\\`*|<\[]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)

        def line(cells: list[str]) -> str:
            return "| " + " | ".join(f"**{escaped(c)}**" if isinstance(c, Bold) else escaped(c) for c in cells) + " |"

        rule = "|" + ":--|" * self.labels + "--:|" * (len(self.header) - self.labels)
        rows = [line(cells) for block in self.blocks for cells in block]
        return "\n".join(
            [f"### {escaped(self.title)}", "", escaped(self.caption), "", line(self.header), rule, *rows, ""]
        )

    def latex(self) -> str:
        """A `table` environment, for a document that loads booktabs and graphicx."""

        def escaped(text: str) -> str:
            return text.translate(str.maketrans(LATEX))

        def lines(rows: list[list[str]]) -> str:
            marked = ([rf"\textbf{{{escaped(c)}}}" if isinstance(c, Bold) else escaped(c) for c in r] for r in rows)
            return "".join(" & ".join(cells) + " \\\\\n" for cells in marked)

        columns = "l" * self.labels + "r" * (len(self.header) - self.labels)
        return (
            "% Needs the booktabs and graphicx packages.\n\\begin{table}\n\\centering\n"
            f"\\caption{{{escaped(self.title)}. {escaped(self.caption)}}}\n"
            f"\\resizebox{{\\linewidth}}{{!}}{{%\n\\begin{{tabular}}{{{columns}}}\n\\toprule\n"
            + "\\midrule\n".join(map(lines, [[self.header], *self.blocks]))
            + "\\bottomrule\n\\end{tabular}}\n\\end{table}\n"
        )

    def html(self) -> str:
        def line(cells: list[str], tag: str) -> str:
            texts = (f"<b>{html.escape(c)}</b>" if isinstance(c, Bold) else html.escape(c) for c in cells)
            sides = ["left"] * self.labels + ["right"] * (len(cells) - self.labels)
            return (
                "<tr>"
                + "".join(f'<{tag} align="{s}">{t}</{tag}>' for s, t in zip(sides, texts, strict=True))
                + "</tr>\n"
            )

        blocks = "".join(f"<tbody>{''.join(line(cells, 'td') for cells in block)}</tbody>" for block in self.blocks)
        heading = f"<h3>{html.escape(self.title)}</h3>\n<p>{html.escape(self.caption)}</p>"
        return f"{heading}\n<table><thead>{line(self.header, 'th')}</thead>{blocks}</table>\n"


def web_page(grids: list[Grid]) -> str:
    head = f'<meta charset="utf-8"><title>{html.escape(grids[0].title)}</title><style>{PAGE_STYLE}</style>'
    return f"<!doctype html>\n{head}\n" + "".join(grid.html() for grid in grids)

"""HTML in which every name and caption stays text."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

STYLE = """
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem;
  color: #1a1a1a; background: white }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
img { max-width: 100% }
table { border-collapse: collapse; display: block; overflow-x: auto; margin: 0.5rem 0 }
th, td { padding: 0.2rem 0.7rem; border-bottom: 1px solid #ddd; text-align: right;
  font-variant-numeric: tabular-nums }
th:first-child { text-align: left }
figure { display: inline-block; margin: 0 0.3rem 0.3rem 0; text-align: center; font-size: 0.85rem }
figure img { display: block }
"""


class Html(str):
    """Markup, as against text."""


def tag(name: str, *children: object, **attributes: str) -> Html:
    inside = "".join(each if isinstance(each, Html) else escape(str(each)) for each in children)
    pairs = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    end = "" if name in ("img", "meta") else f"</{name}>"
    return Html(f"<{name}{pairs}>{inside}{end}\n")


def image(content: bytes, kind: str, alt: str) -> Html:
    return tag("img", src=f"data:image/{kind};base64,{base64.b64encode(content).decode()}", alt=alt)


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    def cell(value: object) -> Html:
        return tag("td", f"{value:.4g}" if isinstance(value, float) else value)

    head = tag("tr", *(tag("th", name, scope="col") for name in header))
    body = (tag("tr", tag("th", first, scope="row"), *map(cell, rest)) for first, *rest in rows)
    return tag("table", head, *body)


def document(title: str, *body: Html) -> str:
    fits_a_phone = Html('<meta name="viewport" content="width=device-width">')
    head = (
        tag("meta", charset="utf-8"),
        fits_a_phone,
        tag("title", title),
        tag("style", Html(STYLE)),
    )
    main = tag("main", tag("h1", title), *body)
    return "<!doctype html>\n" + tag("html", tag("head", *head), tag("body", main), lang="en")

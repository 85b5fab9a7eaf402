"""WordprocessingML as text. What was read is escaped here, so it can never become markup."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass

from inkread.core.characters import UNREAD, is_wide

_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_TEXT = '<w:t xml:space="preserve">'
_BREAKS = {ord("\n"): f"</w:t><w:br/>{_TEXT}", ord("\t"): f"</w:t><w:tab/>{_TEXT}"}
TAB = "<w:r><w:tab/></w:r>"


def twips(points: float) -> int:
    return round(20 * points)


def escaped(text: str) -> str:
    return html.escape(_NOT_IN_XML.sub(UNREAD, text))


def tag(name: str, content: str = "", /, **attributes: object) -> str:
    """`content` is XML."""
    given = "".join(f' w:{key}="{escaped(str(value))}"' for key, value in attributes.items())
    return f"<w:{name}{given}>{content}</w:{name}>" if content else f"<w:{name}{given}/>"


def runs(texts: Iterable[tuple[str, bool]], bold: bool = False) -> str:
    """Each text comes with whether it is highlighted."""
    texts = list(texts)
    # Without the hint, Word sets the quotes and dashes of Chinese in the Latin font.
    chinese = any(not text.isascii() and any(map(is_wide, text)) for text, _ in texts)
    look = '<w:rFonts w:hint="eastAsia"/>' * chinese + "<w:b/>" * bold
    found = []
    for text, highlighted in texts:
        own = look + '<w:highlight w:val="yellow"/>' * highlighted
        content = escaped(text).translate(_BREAKS)
        found.append(f"<w:r>{own and tag('rPr', own)}{_TEXT}{content}</w:t></w:r>")
    return "".join(found)


def tab_stops(stops: Iterable[tuple[str, float]], leader: str = "none") -> str:
    """Each stop is an alignment, and a position in points."""
    return "".join(tag("tab", val=kind, leader=leader, pos=twips(at)) for kind, at in stops)


@dataclass
class Paragraph:
    """All but `style` and `alignment` is XML. `str` puts it in the order of the schema."""

    content: str = ""
    style: str = ""
    keep: str = ""
    numbering: str = ""
    tabs: str = ""
    spacing: str = ""
    indent: str = ""
    alignment: str = ""
    section: str = ""

    def __str__(self) -> str:
        style = self.style and f'<w:pStyle w:val="{self.style}"/>'
        tabs = self.tabs and tag("tabs", self.tabs)
        alignment = self.alignment and f'<w:jc w:val="{self.alignment}"/>'
        look = "".join(
            [style, self.keep, self.numbering, tabs, self.spacing, self.indent, alignment]
        )
        look += self.section
        return f"<w:p>{look and tag('pPr', look)}{self.content}</w:p>"

"""The styles, with the type sizes and spacing that were measured in the document."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from inkread.layout.arranging.ranks import DEEPEST
from inkread.outputs.word import fitting
from inkread.outputs.word.fitting import PageLoad
from inkread.outputs.word.markup import tag, twips

USUAL_SIZE, SMALLEST, LARGEST = 10.5, 8, 40  # points
TABLE_PADDING = 3.5
_GRID = "".join(
    tag(side, val="single", sz=4, space=0, color="808080")
    for side in ("top", "left", "bottom", "right", "insideH", "insideV")
)
_PADDINGS = {"top": 1, "left": TABLE_PADDING, "bottom": 1, "right": TABLE_PADDING}


class Styles:
    def __init__(self) -> None:
        self._measured: dict[str, Counter[float]] = defaultdict(Counter)
        self._table_sizes: set[int] = set()

    def measure(self, what: str, value: float, weight: int = 1) -> None:
        """`what` is a style, for its size in points.

        Or it is `pitch` or `step`: the distance of lines within or between paragraphs, in ems.
        """
        self._measured[what][round(value, 2)] += weight

    def table_text(self, size: int) -> str:
        self._table_sizes.add(size)
        return f"TableText{size}"

    def body_size(self, loads: Sequence[PageLoad]) -> float:
        size = _size(self._usual("Normal", USUAL_SIZE))
        return _size(size * fitting.factor(loads, size, *self._spacing()))

    def definitions(self, size: float) -> str:
        language = tag("lang", val="en-US", eastAsia="zh-CN")
        look = tag("rPr", _fonts("Times New Roman", "SimSun") + _sized(size) + language)
        padding = "".join(tag(side, w=twips(w), type="dxa") for side, w in _PADDINGS.items())
        table = tag("tblPr", tag("tblBorders", _GRID) + tag("tblCellMar", padding))
        return "".join(
            [
                tag("docDefaults", tag("rPrDefault", look)),
                *self._paragraph_styles(size),
                tag(
                    "style",
                    tag("name", val="Table Grid") + table,
                    type="table",
                    styleId="TableGrid",
                ),
            ]
        )

    def _usual(self, what: str, default: float) -> float:
        values = sorted(self._measured[what].items())
        remaining = self._measured[what].total() / 2
        return next((value for value, n in values if (remaining := remaining - n) <= 0), default)

    def _spacing(self) -> tuple[float, float]:
        """The distance of lines, and the gap after a paragraph, in ems."""
        pitch = self._usual("pitch", 1.2)
        return min(max(pitch, 1.15), 1.6), min(max(self._usual("step", 1.7) - pitch, 0.1), 0.8)

    def _paragraph_styles(self, size: float) -> Iterator[str]:
        pitch, gap = (ems * size for ems in self._spacing())
        lines = tag("spacing", after=twips(gap), line=twips(pitch), lineRule="atLeast")
        yield _style("Normal", lines, _sized(size))
        bold = _fonts("Arial", "SimHei") + tag("b")
        yield _style("Title", tag("keepNext") + _spaced(0, size), bold + _sized(_size(1.6 * size)))
        larger = float(LARGEST)
        for level in range(1, DEEPEST + 1):
            own = self._usual(f"Heading{level}", size * (1 + 0.6 / level))
            larger = min(max(_size(own), size), larger)
            look = tag("keepNext") + _spaced(0.7 * size, 0.35 * size)
            look += tag("outlineLvl", val=level - 1)
            yield _style(f"heading {level}", look, bold + _sized(larger), then="Normal")
        for name in "List Bullet", "List Number", "List Paragraph":
            yield _style(name)

        def smaller(style: str) -> str:
            return _sized(min(_size(self._usual(style, 0.9 * size)), size))

        yield _style("caption", _spaced(7, 4), smaller("Caption"), then="Normal")
        yield _style("footnote text", _spaced(0, 2), smaller("FootnoteText"))
        yield _style("Figure", _spaced(4, 4) + tag("jc", val="center"), then="Normal")
        code = _fonts("Courier New", "SimSun") + tag("noProof") + smaller("Code")
        yield _style("Code", tag("shd", val="clear", fill="F4F4F4") + _spaced(4, 6), code)
        for name in "header", "footer":
            yield _style(name, _spaced(0, 0), _sized(min(size, 9)))
        for points in sorted(self._table_sizes):
            yield _style(f"Table Text {points}", _spaced(0, 0), _sized(points))


def _style(name: str, paragraph: str = "", text: str = "", then: str = "") -> str:
    """Word knows its own styles by these exact names."""
    content = tag("name", val=name) + tag("basedOn", val="Normal") * (name != "Normal")
    content += (then and tag("next", val=then)) + tag("qFormat")
    content += (paragraph and tag("pPr", paragraph)) + (text and tag("rPr", text))
    default = {"default": 1} if name == "Normal" else {}
    return tag("style", content, type="paragraph", **default, styleId=name.title().replace(" ", ""))


def _size(points: float) -> float:
    """Rounded down, so that a page's text still fits on one."""
    return int(2 * min(max(points, SMALLEST), LARGEST)) / 2


def _sized(points: float) -> str:
    return tag("sz", val=round(2 * points)) + tag("szCs", val=round(2 * points))


def _spaced(before: float, after: float) -> str:
    return tag("spacing", before=twips(before), after=twips(after), line=240, lineRule="auto")


def _fonts(latin: str, chinese: str) -> str:
    return tag("rFonts", ascii=latin, hAnsi=latin, eastAsia=chinese, cs=latin)

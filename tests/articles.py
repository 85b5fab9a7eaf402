"""Typesets random articles and tables, and scores how their layout was read."""

import random
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw

WORDS = """the of and to in for with from that which was were has been will may each other their
these more most market river village harbour council report winter garden station library museum
engine water people children workers visitors prices records changes results building morning
evening northern ancient modern public private several careful general important different opened
closed showed reached followed returned remained measured improved described during between through
across before after slowly nearly often because although transport agreement development""".split()  # noqa: SIM905
TERMS = """我们 城市 河流 市场 工人 学生 历史 文化 经济 技术 研究 发展 建设 管理 服务 生产 交通 环境
农村 居民 会议 报告 计划 结果 问题 方法 已经 正在 继续 开始 完成 提高 减少 保持 发现 认为 需要
重要 主要 明显 普遍 稳定 今年 春天 早晨 附近 之间 因此 但是 同时 的 了 在 和 是 对 从 把""".split()  # noqa: SIM905


@dataclass
class Article:
    image: Image.Image
    lines: list = field(default_factory=list)  # (text, left, right, y) in reading order
    tables: list = field(default_factory=list)
    paragraphs: list = field(default_factory=list)
    headings: list = field(default_factory=list)
    tilt: float = 0.0


class Typesetter:
    """`font` gives a font for a size in pixels and for whether the text is Chinese."""

    def __init__(self, seed, font):
        self.random = rng = random.Random(seed)
        self.chinese, self.size = rng.random() < 0.5, rng.randint(19, 28)
        self.font = lambda scale=1.0: font(round(self.size * scale), self.chinese)
        self.pitch = self.size * rng.uniform(1.3, 1.8)
        self.justified, self.indented = rng.random() < 0.5, rng.random() < 0.5
        self.article = Article(Image.new("L", (1500, 2000), 255))
        self.pen = ImageDraw.Draw(self.article.image)

    def words(self, least, most):
        chosen = self.random.choices(
            TERMS if self.chinese else WORDS, k=self.random.randint(least, most)
        )
        return "".join(chosen) if self.chinese else " ".join(chosen).capitalize()

    def sentences(self, count):
        if self.chinese:
            return "".join(f"{self.words(3, 7)}，{self.words(3, 8)}。" for _ in range(count))
        return " ".join(f"{self.words(3, 8)}, {self.words(3, 8).lower()}." for _ in range(count))

    def wrap(self, text, width, indent=0, scale=1.0):
        lines = [""]
        for token in re.findall(".[，。]?" if self.chinese else r"\S+ ?", text):
            room = width - (indent if len(lines) == 1 else 0)
            if lines[-1] and self.font(scale).getlength((lines[-1] + token).strip()) > room:
                lines.append("")
            lines[-1] += token
        return [line.strip() for line in lines]

    def put(self, text, x, y, scale=1.0, stretch_to=None, ink=0):
        font = self.font(scale)
        width, words = font.getlength(text), text.split()
        extra = (stretch_to - width) / max(len(words) - 1, 1) if stretch_to else 0
        if not 0 < extra < 0.6 * self.size or len(words) < 2:
            words, extra = [text], 0
        right = x
        for word in words:
            self.pen.text((right, y + 0.35 * font.size), word, ink, font, anchor="ls")
            right += font.getlength(f"{word} ") + extra
        self.article.lines.append((text, x, x + width + extra * (len(words) - 1), y))

    def paragraph(self, x, y, width, bottom):
        indent = 2 * self.size * self.indented
        lines = self.wrap(self.sentences(self.random.randint(1, 4)), width, indent)
        lines = lines[: max(int((bottom - y) / self.pitch), 1)]
        for row, line in enumerate(lines):
            shift = indent * (row == 0)
            full = self.justified and row < len(lines) - 1
            self.put(line, x + shift, y + (row + 0.5) * self.pitch, 1, full and width - shift)
        self.article.paragraphs.append(("" if self.chinese else " ").join(lines))
        return y + self.pitch * (
            len(lines) + (0 if self.indented else self.random.choice([0.6, 1]))
        )

    def title(self, x, y, width, scale, most=4):
        text = self.wrap(self.words(2, most), width, scale=scale)[0]
        shift = self.random.choice([0, (width - self.font(scale).getlength(text)) / 2])
        self.put(text, x + shift, y + self.pitch * (0.3 + scale / 2), scale)
        if scale > 1:
            self.article.headings.append(text)
        return y + self.pitch * (0.6 + scale)

    def figure(self, x, y, width):
        height = self.size * self.random.randint(4, 8)
        self.pen.rectangle((x, y + 8, x + width, y + height), self.random.randint(150, 230))
        self.pen.ellipse((x + width / 3, y + 20, x + width * 0.6, y + height - 20), 110)
        return self.title(x, y + height, width, 0.85, 7)

    def cell(self, kind):
        rng = self.random
        return {
            "words": self.words(1, 2),
            "count": str(rng.choice([rng.randint(1, 9), rng.randint(10, 400)])),
            "price": f"{rng.uniform(1, 9000):,.2f}",
            "code": f"{rng.choice('ABKMT')}{rng.randint(0, 99999):05}",
            "date": f"20{rng.randint(10, 29)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        }[kind]

    def table(self, x, y, width, style=None, most_rows=5):
        rng, font = self.random, self.font()
        style = style or rng.choice(["grid", "open", "across", "three", "none", "shaded"])
        kinds = [
            "words",
            *rng.choices(["words", "count", "price", "code", "date"], k=rng.randint(1, 5)),
        ]
        rows = [[self.words(1, 1) for _ in kinds]]
        rows += [[self.cell(kind) for kind in kinds] for _ in range(rng.randint(2, most_rows))]
        if len(kinds) > 2 and rng.random() < 0.3:
            rng.choice(rows[1:])[rng.randrange(2, len(kinds))] = ""
        padding = self.size * rng.uniform(0.45 if style in ("grid", "open") else 0.9, 1.5)
        widths = [
            max(map(font.getlength, column)) + 2 * padding for column in zip(*rows, strict=True)
        ]
        while sum(widths) > width:
            widths.pop()
        if len(widths) < 2:
            return y
        spare = (width - sum(widths)) / len(widths) * rng.choice([0, 0.5, 1])
        xs = x + np.cumsum([0, *(each + spare for each in widths)])
        ys = y + 0.5 * self.pitch + np.arange(len(rows) + 1) * self.size * rng.uniform(1.5, 2.3)
        self.rule(style, xs, ys)
        aligns = [rng.choice([0, 0.5] if kind == "words" else [0, 0.5, 1]) for kind in kinds]
        for row, (top, bottom) in zip(rows, pairwise(ys), strict=True):
            for text, align, (left, right) in zip(row, aligns, pairwise(xs), strict=False):
                if text:
                    room = right - left - 2 * padding - font.getlength(text)
                    ink = 255 * (style == "shaded" and row is rows[0])
                    self.put(text, left + padding + align * room, (top + bottom) / 2, ink=ink)
        self.article.tables.append([row[: len(widths)] for row in rows])
        return ys[-1] + 0.7 * self.pitch

    def rule(self, style, xs, ys):
        thickness, ink = self.random.choice([1, 2, 2, 3]), self.random.choice([0, 0, 140])
        if style == "shaded":
            for row, (top, bottom) in list(enumerate(pairwise(ys)))[::2]:
                self.pen.rectangle((xs[0], top, xs[-1], bottom), 228 if row else 60)
        for y in {"three": ys[[0, 1, -1]], "none": [], "shaded": []}.get(style, ys):
            self.pen.line((xs[0], y, xs[-1], y), ink, thickness)
        for x in {"grid": xs, "open": xs[1:-1]}.get(style, []):
            self.pen.line((x, ys[0], x, ys[-1]), ink, thickness)

    def column(self, x, y, width, bottom):
        y = self.paragraph(x, y, width, bottom)
        while y < bottom - 1.5 * self.pitch:
            draw, room = self.random.random(), (bottom - y) / self.size
            if draw < 0.2 and room > 8:
                y = self.title(x, y, width, 1.35)
            elif draw < 0.3 and room > 16:
                y = self.figure(x, y, width)
            elif draw < 0.45 and room > 20:
                y = self.table(x, y, width)
            y = self.paragraph(x, y, width, bottom)
        return y

    def finish(self, tilt):
        image = self.article.image.rotate(tilt, Image.Resampling.BICUBIC, fillcolor=255)
        noise = np.random.default_rng(0).normal(0, self.random.choice([0, 4]), image.size[::-1])
        self.article.image = Image.fromarray((image + noise).clip(0, 255).astype(np.uint8))
        self.article.tilt = tilt
        return self.article


def article(seed, font):
    """Sections of one to three columns, between which something may span the page."""
    setter = Typesetter(seed, font)
    rng, left, width, end = setter.random, 130, 1240, 1850
    if rng.random() < 0.3:
        setter.put(setter.words(2, 3), left, 110, 0.85)
        setter.put(str(rng.randint(10, 99)), left + width - setter.size, 110, 0.85)
    y = setter.title(left, 150, width, rng.uniform(1.5, 2.1), 6)
    count, gutter = rng.randint(1, 3), setter.size * rng.uniform(1.5, 3.5)
    for bottom in rng.choice([[end], [rng.randint(700, 1100), end]]):
        each = (width - gutter * (count - 1)) / count
        bottoms = [bottom] * (count - 1) + [rng.choice([bottom, (y + bottom) / 2])]
        y = max(
            setter.column(left + k * (each + gutter), y, each, b) for k, b in enumerate(bottoms)
        )
        if bottom < end:
            y = rng.choice([setter.table, setter.figure, lambda *place: place[1]])(left, y, width)
            y = setter.title(left, y, width, 1.45, 8)
            count = rng.choice([count, rng.randint(1, 3)])
    if rng.random() < 0.3:
        setter.put(
            f"- {rng.randint(10, 99)} -", left + width / 2 - setter.size, max(y, end) + 40, 0.85
        )
    return setter.finish(rng.choice([0, rng.uniform(-1, 1), rng.uniform(-4, 4)]))


def table_page(seed, font, style=None):
    setter = Typesetter(seed, font)
    y = setter.paragraph(130, setter.title(130, 150, 1240, 1.5), 1240, 500)
    setter.paragraph(130, setter.table(130, y, 1240, style, 14), 1240, 1850)
    return setter.finish(setter.random.choice([0, setter.random.uniform(-3, 3)]))


def order_of(article, page):
    """For each word that was read, in turn, the number of the line that it was printed in."""
    left, right, y = np.array([line[1:] for line in article.lines]).T
    centre = complex(*article.image.size) / 2
    numbers = []
    for word in (word for line in page.lines for word in line.words):
        point = (complex(*np.mean(word.polygon, 0)) - centre) * np.exp(
            1j * np.radians(article.tilt)
        )
        point += centre
        distances = np.maximum(left - point.real, point.real - right).clip(0) + abs(y - point.imag)
        if distances.min() < 12:
            numbers.append(int(distances.argmin()))
    return numbers


def is_in_order(article, page):
    numbers = order_of(article, page)
    return numbers == sorted(numbers) and len(set(numbers)) >= 0.97 * len(article.lines)


def cell_counts(article, page):
    """Right, found and printed cells. A cell is right with its row, its column and all its text."""

    def cells(tables):
        return Counter(
            (row, column, "".join(text.split()))
            for table in tables
            for row, texts in enumerate(table)
            for column, text in enumerate(texts)
            if text
        )

    found, printed = cells(table.rows for table in page.tables), cells(article.tables)
    return np.array([(found & printed).total(), found.total(), printed.total()])

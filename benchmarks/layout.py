"""Reading order, paragraphs, headings and table cells on generated pages."""

import argparse
import sys
from collections import Counter
from functools import cache, partial
from pathlib import Path

from PIL import ImageFont
from rapidfuzz import fuzz

import inkread

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import articles

CHINESE = ("NotoSansCJK-Regular.ttc", 2), ("NotoSerifCJK-Regular.ttc", 2), ("wqy-microhei.ttc", 0)
LATIN = "LiberationSerif-Regular", "LiberationSans-Regular", "LiberationMono-Regular", "DejaVuSerif"


@cache
def font(choice: int, size: int, chinese: bool) -> ImageFont.FreeTypeFont:
    name, index = CHINESE[choice % 3] if chinese else (f"{LATIN[choice % 4]}.ttf", 0)
    return ImageFont.truetype(name, size, index, layout_engine=ImageFont.Layout.BASIC)


def found_whole(texts: list[str], page: inkread.Page, kind: str) -> int:
    blocks = [block.text for block in page.blocks if block.kind == kind]
    return sum(
        any(abs(len(text) - len(block)) < 4 and fuzz.ratio(text, block) > 85 for block in blocks)
        for text in texts
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000, help="the rules were tuned below 1000")
    args = parser.parse_args()
    reader = inkread.Reader()
    for make in articles.article, articles.table_page:
        counts: Counter[str] = Counter()
        for seed in range(args.seed, args.seed + args.pages):
            article = make(seed, partial(font, seed % 12))
            (page,) = reader.read(article.image).pages
            right, found, printed = articles.cell_counts(article, page).tolist()
            counts.update(
                in_order=int(articles.is_in_order(article, page)),
                right_cells=2 * right,
                cells=found + printed,
                whole_paragraphs=found_whole(article.paragraphs, page, "paragraph"),
                paragraphs=len(article.paragraphs),
                found_headings=found_whole(article.headings, page, "heading"),
                headings=len(article.headings),
            )
        print(
            f"{make.__name__}: {counts['in_order']} of {args.pages} pages in order, "
            f"cell F1 {counts['right_cells'] / counts['cells']:.3f}, "
            f"paragraphs {counts['whole_paragraphs'] / counts['paragraphs']:.1%}, "
            f"headings {counts['found_headings'] / counts['headings']:.1%}"
        )


if __name__ == "__main__":
    main()

"""Recognizes the image and text columns of a table by their names."""

import re
from collections.abc import Sequence

_IMAGE = re.compile(r"(image|img|crop)?(file)?(name|path)?s?|(图片|图像|文件)?(名称?|路径)?")
# In order of preference: beside a "text" column, "label" is likely to be a class.
_TEXTS = (
    re.compile(r"texts?|transcript(ion)?|groundtruth|gt|文本|文字"),
    re.compile(r"labels?|words?|sentence|caption|content|identity|value|标签|标注|内容"),
)


def image_and_text(names: Sequence[str]) -> tuple[list[int], int] | None:
    """The indices of the candidate image columns, and the index of the text column."""
    plain = [re.sub(r"[\W_]", "", name.lower()) for name in names]
    images = [place for place, name in enumerate(plain) if name and _IMAGE.fullmatch(name)]
    texts = [place for usual in _TEXTS for place, name in enumerate(plain) if usual.fullmatch(name)]
    return (images, texts[0]) if images and texts else None

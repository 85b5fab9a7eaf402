"""Which split a file or folder belongs to, going by its name."""

import re
from enum import Enum

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|训练|测试|验证")
_OF = "(set|data|list|labels?|images|imgs|gts?)?"
_TRAINING = re.compile(f"train(ing)?{_OF}|训练")
_HELD_OUT = re.compile(f"(test(s|ing)?|val(id(ation)?)?|dev|eval(uation)?|holdout){_OF}|测试|验证")


class DataSplit(Enum):
    NONE = 0
    TRAINING = 1
    HELD_OUT = 2


def split_of(name: str) -> DataSplit:
    words = [word.lower() for word in _WORD.findall(name)]
    if any(map(_HELD_OUT.fullmatch, words)):
        return DataSplit.HELD_OUT
    return DataSplit.TRAINING if any(map(_TRAINING.fullmatch, words)) else DataSplit.NONE

"""Builds the character n-gram table that reading uses.

python recipes/ngrams.py OUTPUT.npz FILE...

A .txt file is running text. A .tsv file has a word and its count on each line.
"""

import argparse
import random
import re
from pathlib import Path

import numpy as np

from inkread.core.arrays import Array
from inkread.models import model_folder
from inkread.models.ngrams import STEPS_PER_NAT, folded, key

ORDER, DISCOUNT = 7, 0.8
MOST_CHARACTERS = 12_000_000  # of each file, so that no file dominates
MOST_WORDS, FLATTENING = 150_000, 0.4  # of a list; signs and titles favour its rarer words
LEAST_GAIN = 24  # nats that an n-gram must save on the text
FREQUENT = 150  # from this count it stays anyway, as a context for longer ones


def text_of(file: Path) -> str:
    content = file.read_text("utf-8")
    if file.suffix != ".tsv":
        return content[:MOST_CHARACTERS]
    rows = [line.rpartition("\t") for line in content.splitlines()]
    counts = sorted(((float(count), word) for word, _, count in rows), reverse=True)[:MOST_WORDS]
    least = counts[-1][0]
    words = [word for count, word in counts for _ in range(int(2 * (count / least) ** FLATTENING))]
    random.shuffle(words)
    return " ".join(words)[:MOST_CHARACTERS]


def estimate(text: str) -> tuple[dict[str, float], dict[str, float]]:
    """Interpolated absolute discounting, grown order by order: probabilities and back-off weights.

    Only a kept n-gram is extended, so every context is in the table too.
    """
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    probabilities: dict[str, float] = {}
    backoffs: dict[str, float] = {}
    lower = np.zeros(len(codes), np.float32)  # each character's probability at lower orders
    ends, contexts = np.arange(len(codes)), np.zeros(len(codes), np.int64)
    for order in range(1, ORDER + 1):
        pairs = contexts << 21 | codes[ends]
        unique, first, ngrams, counts = np.unique(pairs, True, True, True)
        context, example = unique >> 21, ends[first]
        own = (counts - DISCOUNT) / np.bincount(context, counts)[context]
        gain = (counts - DISCOUNT) * np.log(own / lower[example]) if order > 1 else np.inf
        kept = (gain > LEAST_GAIN) | (counts >= FREQUENT)
        backoff = (1 - np.bincount(context, own * kept))[context]
        probability = own * kept + backoff * lower[example]
        for row in np.flatnonzero(kept).tolist():
            ngram = text[example[row] + 1 - order : example[row] + 1]
            probabilities[ngram], backoffs[ngram[:-1]] = probability[row], backoff[row]
        lower[ends] = probability[ngrams]
        going_on = kept[ngrams] & (ends < len(codes) - 1)
        ends, contexts = ends[going_on] + 1, ngrams[going_on]
        print(f"order {order}: {kept.sum()} n-grams, {-np.log(lower).mean():.3f} nats a character")
    return probabilities, backoffs


def _costs(probabilities: list[float]) -> Array:
    return (-STEPS_PER_NAT * np.log(probabilities)).round().clip(0, 255).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("output", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    random.seed(0)
    unknown = f"[^{re.escape(model_folder.load(None, 'recognizer').alphabet)}\n]"
    text = folded(re.sub(unknown, "", "\n".join(map(text_of, arguments.files))))
    probabilities, backoffs = estimate(re.sub("  +", " ", text))
    keys, ngrams = zip(*sorted({key(ngram): ngram for ngram in probabilities}.items()), strict=True)
    np.savez_compressed(
        arguments.output,
        steps=np.diff(keys, prepend=0).astype("<u4").view(np.uint8).reshape(-1, 4).T.copy(),
        costs=_costs([probabilities[ngram] for ngram in ngrams]),
        backoffs=_costs([backoffs.get(ngram, 1) for ngram in ngrams]),
    )


if __name__ == "__main__":
    main()

"""The inputs and outputs of a recognizer. Training and reading both use these.

A line is an RGB image HEIGHT px high, padded on the right with PADDING. Each STRIDE px of it
become one frame. A word is a crop stretched to WORD_INPUT, which the rectifier turns into a line.
"""

from inkread.core.characters import is_hanzi

HEIGHT, STRIDE, PADDING = 32, 4, 128
WORD_INPUT, WORD_OUTPUT = (64, 128), (HEIGHT, 128)
WIDEST_ASPECT = 6  # width over height of the words that the rectifier was trained on
PAPER_WIDTH = 100  # px; the published CRNN and SCATTER stretch a word to this width
BLANK = 0  # the CTC blank, and the decoders' start and end token

# Cues: extra logits of each frame. The first two are averaged over a line.
UPSIDE_DOWN = 0
SIDEWAYS = 1  # the characters lie on their side: the line is a column, turned counter-clockwise
HANZI = 2  # the frame may hold a hanzi, so it needs the whole classifier
CUES = 3


def shortlist(alphabet: str) -> list[int]:
    """The classes that are not hanzi, including the blank."""
    return [BLANK, *(index for index, each in enumerate(alphabet, 1) if not is_hanzi(each))]

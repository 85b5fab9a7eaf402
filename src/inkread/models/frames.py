"""What a recognizer takes and gives: the contract between the network and the code around it.

A line is an RGB image HEIGHT px high, padded on the right with PADDING. Each STRIDE px of it
become one frame. A word is a crop stretched to WORD_INPUT, which the rectifier turns into a line.
"""

from inkread.core.characters import is_hanzi

HEIGHT, STRIDE, PADDING = 32, 4, 128
WORD_INPUT, WORD_OUTPUT = (64, 128), (HEIGHT, 128)
WIDEST_ASPECT = 6  # of a word, as the rectifier was trained
PAPER_WIDTH = 100  # that the published CRNN and SCATTER stretch a word to
BLANK = 0  # the CTC blank, and the decoders' start and end token

# Logits that come with each frame. The first two are meant to be averaged over a line.
UPSIDE_DOWN = 0
SIDEWAYS = 1  # the characters lie on their side: the line is a column, turned counter-clockwise
HANZI = 2  # the frame may hold a hanzi, so it needs the whole classifier
CUES = 3


def shortlist(alphabet: str) -> list[int]:
    """The classes that are left when a frame holds no hanzi."""
    return [BLANK, *(index for index, each in enumerate(alphabet, 1) if not is_hanzi(each))]

"""The output layout of the fast CTPN. Training and reading both use it.

A head divides the image into cells ROW px high and SLICE px wide. Each cell describes the slice of
the text line that passes through it.
"""

import numpy as np

ROW, SLICE = 8, 16
HEIGHTS = np.geomspace(8, 273, 10).astype(np.float32)

# The anchors and "no text" (logit 0) share one softmax, so that an uncertain height does not
# lower the text score.
SCORE = slice(0, 10)
V_C = slice(10, 20)  # (centre - cell centre) / anchor height
V_H = slice(20, 30)  # log(height / anchor height); height is measured across the line
ANGLE = slice(30, 31)  # local slope in radians
SIDES = slice(31, 33)  # distance to the line's left and right end in slices, at most 2
LINKS = slice(33, 35)  # logits: the line continues in the slice to the left, to the right
CHANNELS = 35

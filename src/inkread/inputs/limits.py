"""The largest input that is read. Anything larger is refused before it is decoded."""

from typing import NamedTuple

from inkread.core.errors import InputError

MOST_PIXELS = 260_000_000
MOST_ASPECT, THINNEST = 2000, 5  # an image under 5 px thick counts as 5
MOST_PAGES = 10_000
MOST_BYTES = 4 * 2**30
DEEPEST_FORM = 32  # of a PDF's forms within forms


class Allowance(NamedTuple):
    """How much a file may expand to: `always`, or `per_byte` times its size if that is more."""

    always: int
    per_byte: int

    def of(self, size: int) -> int:
        return max(self.always, self.per_byte * size)


# In pixels. `always` is what can be read in 1 GB. No scan or photo comes near `per_byte`.
GREY_PAGE = Allowance(72_000_000, 2000)  # A3 at 600 dpi, even if blank
COLOUR_PAGE = Allowance(36_000_000, 500)  # A4 at 600 dpi
ALL_PAGES = Allowance(72_000_000, 100_000)


def check_pixels(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise InputError("the image has no pixels", "damaged")
    if width * height > MOST_PIXELS:
        raise InputError(
            f"the image is too large: {width}x{height} pixels is over the limit of "
            f"{MOST_PIXELS // 10**6} megapixels",
            "too_large",
        )


def check_page(width: int, height: int) -> None:
    """Also limits the aspect ratio, because the cost of reading one line grows with it."""
    check_pixels(width, height)
    if max(width, height) > MOST_ASPECT * max(min(width, height), THINNEST):
        raise InputError(
            f"the image is too long and thin: {width}x{height} pixels is over the limit of "
            f"{MOST_ASPECT:,} to 1; cut it into parts",
            "too_large",
        )


def check_unpacking(pixels: int, size: int, allowance: Allowance) -> None:
    """Refuses a decompression bomb. `size` is the file's size in bytes."""
    if pixels > (most := allowance.of(size)):
        raise InputError(
            f"the image is too large for so small a file: {pixels / 1e6:,.1f} megapixels is over "
            f"the limit of {most / 1e6:,.1f} for {size:,} bytes; crop or shrink it",
            "too_large",
        )


def check_pages(count: int) -> None:
    if count > MOST_PAGES:
        raise InputError(f"the file has too many pages: the limit is {MOST_PAGES:,}", "too_large")


def check_bytes(size: int) -> None:
    if not size:
        raise InputError("the file is empty", "empty")
    if size > MOST_BYTES:
        limit = f"{MOST_BYTES >> 30} GiB"
        raise InputError(f"the file is too large: the limit is {limit}", "too_large", limit=limit)

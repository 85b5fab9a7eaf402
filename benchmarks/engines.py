"""The engines under comparison, behind one interface. Each is made for a number of threads."""

import csv
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

import inkread
from inkread.core.arrays import Rgb
from inkread.datasets import Label
from inkread.evaluation.scoring import found_lines


@dataclass(frozen=True)
class Engine:
    read_page: Callable[[Rgb], list[Label]]
    read_crops: Callable[[list[Rgb]], list[str]] | None = None


def ours(threads: int = 1, **mode: bool) -> Engine:
    reader = inkread.Reader(threads=threads, **mode)
    return Engine(
        partial(found_lines, reader), lambda crops: [each.text for each in reader.recognize(crops)]
    )


def rapidocr(runtime: str, threads: int = 1, *, enlarge: bool, precision: str = "f32") -> Engine:
    os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1")
    from rapidocr import EngineType, RapidOCR
    from rapidocr.ch_ppocr_rec import TextRecInput
    from rapidocr.utils.typings import InferencePrecisionHint

    settings = {
        "Global.log_level": "critical",
        "Det.engine_type": EngineType(runtime),
        "Rec.engine_type": EngineType(runtime),
        "EngineConfig.onnxruntime.intra_op_num_threads": threads,
        "EngineConfig.openvino.inference_num_threads": threads,
        "EngineConfig.openvino.inference_precision_hint": InferencePrecisionHint(precision),
    }
    ocr = RapidOCR(params=settings if enlarge else settings | {"Det.limit_side_len": 32})
    as_bgr = partial(cv2.cvtColor, code=cv2.COLOR_RGB2BGR)

    def read_page(page: Rgb) -> list[Label]:
        result = ocr(as_bgr(page))
        return list(map(Label, result.boxes, result.txts)) if result.txts else []

    def read_crops(crops: list[Rgb]) -> list[str]:
        return list(ocr.text_rec(TextRecInput(img=list(map(as_bgr, crops)))).txts)

    return Engine(read_page, read_crops)


def faster_paddle(size: str, threads: int = 1) -> Engine:
    """PP-OCRv6. Its boxes are upright, which costs it accuracy on tilted text."""
    os.environ.update(ORT_DISABLE_TELEMETRY="1")
    from faster_paddle import OcrEngine

    ocr = OcrEngine(model_size=size, threads=threads)

    def read_page(page: Rgb) -> list[Label]:
        lines = ocr.ocr(_as_bmp(page))["bounds"].values()
        return [
            _boxed(*each["topLeftCoord"], *each["bottomRightCoord"], each["text"]) for each in lines
        ]

    return Engine(read_page)


def tesseract(threads: int = 1) -> Engine:
    env = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "OMP_THREAD_LIMIT"], str(threads))
    command = ["tesseract", "-", "-", "-l", "chi_sim+eng", "tsv"]
    subprocess.run(["tesseract", "--version"], capture_output=True, check=True)

    def read_page(page: Rgb) -> list[Label]:
        table = subprocess.run(
            command, input=_as_bmp(page), env=env, capture_output=True, check=True
        ).stdout
        lines = []
        for row in csv.DictReader(
            table.decode().split("\n"), delimiter="\t", quoting=csv.QUOTE_NONE
        ):
            if row["level"] == "4":  # a line, whose words follow
                x, y, width, height = (int(row[key]) for key in ("left", "top", "width", "height"))
                lines.append(((x, y, x + width, y + height), []))
            elif (row["text"] or "").strip():
                lines[-1][1].append(row["text"])
        return [_boxed(*box, " ".join(words)) for box, words in lines if words]

    return Engine(read_page)


def _as_bmp(page: Rgb) -> bytes:
    return cv2.imencode(".bmp", page[..., ::-1])[1].tobytes()


def _boxed(left: int, top: int, right: int, bottom: int, text: str) -> Label:
    return Label(np.array([[left, top], [right, top], [right, bottom], [left, bottom]]), text)


ENGINES: dict[str, Callable[..., Engine]] = {
    "inkread": ours,
    "inkread-fast": partial(ours, fast=True),
    "inkread-accurate": partial(ours, accurate=True),
    "paddle-tiny": partial(faster_paddle, "tiny"),
    "paddle-small": partial(faster_paddle, "small"),
    "rapidocr-openvino": partial(rapidocr, "openvino", enlarge=True),
    "rapidocr-openvino-lean": partial(rapidocr, "openvino", enlarge=False),
    "rapidocr-openvino-bfloat16": partial(rapidocr, "openvino", enlarge=True, precision="bf16"),
    "rapidocr-onnxruntime": partial(rapidocr, "onnxruntime", enlarge=True),
    "rapidocr-onnxruntime-lean": partial(rapidocr, "onnxruntime", enlarge=False),
    "tesseract": tesseract,
}

"""Markdown's pictures go into a folder beside it, and nothing of the user's is lost there."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from batches import counts, outputs
from PIL import Image
from results import figure, pages, text
from test_word import scan

import inkread
from inkread.system import files

PAGES = pages([text("Above."), figure((100, 400, 500, 700), "Sales")])


def linked_pictures(path):
    targets = re.findall(r"!\[[^\]]*\]\(([^)]*)\)", path.read_text("utf-8"))
    return [path.parent / unquote(target) for target in targets]


def test_a_link_leads_to_the_picture(tmp_path):
    inkread.write(PAGES, path := tmp_path / "年报 (1) #%.md", source=scan())
    (picture,) = linked_pictures(path)
    assert (picture.parent.name, Image.open(picture).size) == (f"{path.name}.pictures", (406, 306))


def test_no_folder_without_pictures_or_source(tmp_path):
    inkread.write(pages([text("Hello")]), tmp_path / "a.md", source=scan())
    inkread.write(PAGES, tmp_path / "b.md")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.md", "b.md"]
    assert "![Sales](#page=1&box=100,400,500,700)" in (tmp_path / "b.md").read_text()


def test_pictures_are_replaced_or_removed_only_with_overwrite(tmp_path):
    path = tmp_path / "a.md"
    inkread.write(PAGES, path, source=scan().rotate(180))
    (older,) = linked_pictures(path)
    for _ in range(2):
        inkread.write(PAGES, path, source=scan())
    (picture,) = linked_pictures(path)
    picture.write_bytes(b"retouched")
    (own := picture.with_name("mine.png")).touch()
    before = outputs(tmp_path)
    with pytest.raises(inkread.OutputError, match="was edited"):
        inkread.write(pages([figure()]), path, source=scan())
    assert (outputs(tmp_path), older.exists()) == (before, True)
    inkread.write(PAGES, path, source=scan(), overwrite=True)
    assert (set(picture.parent.iterdir()), Image.open(picture).format) == ({picture, own}, "PNG")


def test_a_failure_leaves_nothing(tmp_path, monkeypatch):
    def full_disk(path, content, write=files.write_whole):
        if path.suffix == ".md":
            raise inkread.OutputError("no space")
        write(path, content)

    monkeypatch.setattr(files, "write_whole", full_disk)
    with pytest.raises(inkread.OutputError):
        inkread.write(PAGES, tmp_path / "a.md", source=scan())
    assert not list(tmp_path.iterdir())


def test_a_batch_beside_its_inputs_resumes(cli_here, tmp_path):
    (folder := tmp_path / "in").mkdir()
    Image.fromarray(np.indices((90, 120)).sum(0).astype(np.uint8)).save(folder / "photo.png")
    command = "read", "in", "-o", "in", "-f", "markdown", "--threads=1"
    assert counts(cli_here(*command).err) == (1, 0, 0)
    (picture,) = linked_pictures(Path(folder, "photo.png.md"))
    picture.write_bytes(picture.read_bytes() + b"retouched")
    assert counts(cli_here(*command).err) == (0, 1, 0)
    shutil.rmtree(picture.parent)
    assert (counts(cli_here(*command).err), picture.exists()) == ((1, 0, 0), True)

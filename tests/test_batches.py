import io
import json
import ntpath
import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pdfs
import pikepdf
import pytest
from batches import counts, is_gone, outputs, save, stamps, started, wait_for, with_faults
from drawing import page

from inkread.batch import fingerprints, plan, record
from inkread.batch.conversion import Conversion, Converted, ReadTask
from inkread.batch.folder_output import FolderBatch
from inkread.cli.terminal import ProgressBar
from inkread.core.errors import OutputError
from inkread.models import model_folder
from inkread.outputs.formats import Format
from inkread.system import files

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")
PLAIN = Conversion(Format.TEXT, None, "cpu", False, None, None, 1, None, None, False, False, 600)
OLD_RECIPE = "1224c98d5e059edccc28a8db64b6ff9e"
# What 0.4.1 wrote for the batch of `run`.
RECORD_OF_0_4_1 = (
    b'\n"a"\t["1224c98d5e059edccc28a8db64b6ff9e",["ca978112ca1bbdcafac231b39a23dc4d",'
    b'"1 1799169432033924296 1799169432033924296 1696469"],'
    b'["ca978112ca1bbdcafac231b39a23dc4d",""]]'
    b'\n"b"\t["1224c98d5e059edccc28a8db64b6ff9e",["3e23e8160039594a33894f6564e1b134",'
    b'"1 1799169432034066719 1799169432034066719 1696470"],'
    b'["3e23e8160039594a33894f6564e1b134",""]]'
    b'\n"c"\t["1224c98d5e059edccc28a8db64b6ff9e",["2e7d2c03a9507ae265ecf5b5356885a5",'
    b'"1 1799169432034131425 1799169432034131425 1696471"],'
    b'["2e7d2c03a9507ae265ecf5b5356885a5",""]]'
)


def copying(task):
    return Converted(io.BytesIO(Path(task.path).read_bytes()), 1)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A batch that copies the files a, b and c. Returns the names that it did not skip."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fingerprints, "CLOCK_TICK", 0)
    for name in "abc":
        Path(name).write_text(name)
        os.utime(name, (1e9, 1e9))

    def batch(convert=copying, prefix="", redo=False, overwrite=False, **changes):
        tasks = [ReadTask(prefix + name, None, Path("out", name)) for name in "abc"]
        work = FolderBatch(Path("out"), replace(PLAIN, **changes), overwrite)
        left, batch.refused = work.begin(tasks, redo, ProgressBar("", 3)), work.refused
        for task in left:
            work.finish(convert, task)
        return "".join(task.target.name for task in left)

    assert batch() == "abc"
    return batch


def test_content_decides_and_dates_do_not(run):
    assert run() == ""
    Path("a").touch()
    Path("new").write_text("B")
    shutil.copystat("b", "new")
    Path("new").replace("b")
    assert (run(), run()) == ("b", "")


def test_an_output_that_is_missing_is_made_again_and_one_that_was_edited_is_kept(run, capsys):
    assert run() == ""
    Path("out/a").unlink()
    Path("out/c").write_text("edited")
    assert (run(), run(redo=True), run(force=True), run.refused) == ("a", "ab", "ab", 0)
    assert outputs(Path("out")) == {"a": b"a", "b": b"b", "c": b"edited"}
    kept = f"inkread: {Path('out/c')}: kept, as it was edited; --overwrite replaces it"
    assert capsys.readouterr().err.splitlines() == [kept] * 3
    assert run(force=True, overwrite=True) == "c"
    assert Path("out/c").read_text() == "c"


def test_an_edited_output_of_an_input_that_changed_is_a_failure(run, capsys):
    Path("out/c").write_text("edited")
    Path("c").write_text("scanned again")
    assert (run(), run.refused, Path("out/c").read_text()) == ("", 1, "edited")
    assert "was edited, and this input has changed" in capsys.readouterr().err


def test_an_edit_during_the_run_is_kept(run):
    def edited_meanwhile(task):
        task.target.write_text("edited")
        return copying(task)

    with pytest.raises(OutputError, match="edited"):
        run(edited_meanwhile, force=True)
    assert Path("out/a").read_text() == "edited"


def test_another_input_of_the_same_name_is_refused(run, capsys):
    for name, text in ("a", "a"), ("b", "other"), ("c", "other"):
        files.write_whole(Path("feb", name), text.encode())
    Path("out/c").unlink()
    Path("b").unlink()  # so its result is all that is left of it
    assert (run(prefix="feb/"), run(prefix="feb/", redo=True), run.refused) == ("c", "ac", 1)
    assert outputs(Path("out")) == {"a": b"a", "b": b"b", "c": b"other"}
    assert f"feb/b: {Path('out/b')} is the result of another input" in capsys.readouterr().err
    assert run(prefix="feb/", overwrite=True) == "b"


def test_an_input_stays_the_same_input_when_folders_move(run, monkeypatch):
    Path("moved").mkdir()
    for name in "a", "b", "c", "out":
        Path(name).rename(Path("moved", name))
    monkeypatch.chdir("moved")
    Path("a").write_text("changed")
    assert run() == "a"
    Path("out").rename("../out")
    monkeypatch.chdir("..")
    Path("moved/b").write_text("changed")
    assert run(prefix="moved/") == "b"


def test_without_a_record_only_a_file_that_equals_the_result_is_ours(run):
    Path("out", record.NAME).unlink()
    Path("out/c").write_text("edited")
    with pytest.raises(OutputError, match="not in the folder's record"):
        run()
    assert [len(record.Record(Path("out")).get(name)) for name in "abc"] == [1, 1, 0]
    assert Path("out/c").read_text() == "edited"


@pytest.fixture
def old_record(run, monkeypatch):
    Path("out", record.NAME).write_bytes(RECORD_OF_0_4_1)
    monkeypatch.setattr(fingerprints, "of_conversion", lambda it: "new" if it.force else OLD_RECIPE)


def test_a_record_of_0_4_1_opens_whole(run, old_record):
    assert (run(), run.refused) == ("", 0)
    Path("a").write_text("changed")  # that run has noted where the inputs lie
    assert (run(), run(force=True)) == ("a", "abc")


def test_a_record_of_0_4_1_protects_what_it_cannot_tell(run, old_record, capsys):
    Path("out/b").write_text("edited")
    Path("c").write_text("changed, or another")
    assert (run(force=True), run.refused) == ("a", 1)
    assert outputs(Path("out")) == {"a": b"a", "b": b"edited", "c": b"c"}
    assert "or of an earlier state" in capsys.readouterr().err


def test_finished_files_are_not_opened(run, monkeypatch):
    run()
    opened, digest = [], files.digest
    monkeypatch.setattr(files, "digest", lambda f: opened.append(f.name) or digest(f))
    assert run() == ""
    assert all(Path(name).is_relative_to(model_folder.SHIPPED) for name in opened)


@pytest.mark.parametrize(
    "change",
    [
        {"accurate": True},
        {"fast": True},
        {"allow": "123"},
        {"device": "cuda"},
        {"force": True},
        {"lexicon": ("word",)},
        {"pages": "2-"},
    ],
)
def test_options_that_shape_the_result_redo_it(run, change):
    assert (run(**change), run(**change), run()) == ("abc", "", "abc")


def test_other_options_do_not(run):
    assert run(threads=7, timeout=5, password="secret", discard_signature=True, prefix="./") == ""


def test_formats_that_name_their_source_depend_on_its_name(run):
    run(format=Format.JSON)
    assert run(format=Format.JSON, prefix="./") == "abc"


def test_a_model_counts_by_its_content_and_so_does_the_version(run, monkeypatch):
    model = Path(shutil.copytree(model_folder.SHIPPED, "model"))
    run(model=model)
    model = model.rename("moved")
    assert run(model=model) == ""
    (model / "visual.onnx").write_bytes(b"trained further")
    assert run(model=model) == "abc"
    monkeypatch.setattr(fingerprints, "VERSION", "99")
    assert run(model=model) == "abc"


def test_an_input_that_changes_while_it_is_read_is_not_finished(run):
    def racing(task):
        Path("a").write_text("changed")
        return copying(task)

    run(racing, force=True)
    Path("a").write_text("a")
    assert run(force=True) == "a"


def test_a_record_without_its_output_does_not_count(run, monkeypatch):
    Path("a").write_text("newer")
    with monkeypatch.context() as killed:
        killed.setattr(files, "write_whole", lambda *_: None)
        run()
    assert run() == "a"


def test_a_damaged_record_costs_only_its_damaged_lines(run):
    path = Path("out", record.NAME)
    path.write_bytes(b'\0\xff\n"a"\t[1]\n' + path.read_bytes()[:-9])
    assert (run(), run()) == ("c", "")
    assert len(path.read_bytes().split(b"\n")) == 4


def test_a_write_survives_the_clearing_up_of_another_run(tmp_path, monkeypatch):
    def interrupted(content, file):
        monkeypatch.undo()
        files.remove_partials(tmp_path)

    monkeypatch.setattr(files, "copy_all", interrupted)
    files.write_whole(tmp_path / "a", b"whole")
    assert os.name == "nt" or outputs(tmp_path) == {"a": b"whole"}


def test_names_that_clash_only_on_macos():
    jobs = plan.make_plan(["a/\xe9.png", "b/E\u0301.png"], None, "out/").jobs
    assert [job.name.parent.name for job in jobs] == ["a", "b"]


@pytest.mark.parametrize(
    "names",
    [
        {"C:/in/x/a.png": "x/a.png", "c:/in/y/a.png": "y/a.png"},
        {"C:/a.png": "C/a.png", "D:/a.png": "D/a.png", "//nas/in/a.png": "nas_in/a.png"},
    ],
)
def test_names_that_clash_on_windows(monkeypatch, names):
    monkeypatch.setattr(plan, "os", SimpleNamespace(path=ntpath))
    monkeypatch.setattr(plan, "Path", PureWindowsPath)
    jobs = plan._with_unique_names(
        [plan.InputFile(path, PureWindowsPath("a.png")) for path in names]
    )
    assert {job.source: job.name.as_posix() for job in jobs} == names


def test_a_drive_that_does_not_number_its_files(tmp_path, monkeypatch):
    for name in "in/a/1.png", "in/b/2.png", "out/a/1.png.txt":
        files.write_whole(tmp_path / name, b"")
    stat = Path.stat
    monkeypatch.setattr(Path, "stat", lambda path, **_: os.stat_result((stat(path)[0], *[0] * 9)))
    jobs = plan.make_plan([str(tmp_path / "in")], None, str(tmp_path / "out")).jobs
    assert [job.name.as_posix() for job in jobs] == ["a/1.png", "b/2.png"]


def test_failures_are_tried_again_and_redo_does_all(cli_here, tmp_path):
    save(tmp_path / "in/a.png")
    encryption = pikepdf.Encryption(owner="o", user="secret")
    locked = pdfs.saved(pdfs.scan(page(["One"]), page(["Two"])), encryption=encryption)
    (tmp_path / "in/b.pdf").write_bytes(locked)
    done = cli_here("read", "in", "-o", "out")
    assert (done.returncode, counts(done.err)) == (1, (1, 0, 1))
    done = cli_here("read", "in", "-o", "out", "--password", "secret")
    assert (done.returncode, counts(done.err), "2 pages" in done.err) == (0, (1, 1, 0), True)
    assert b"secret" not in (tmp_path / "out" / record.NAME).read_bytes()
    assert counts(cli_here("read", "in", "-o", "out", "--redo").err) == (1, 0, 1)


@posix
@pytest.mark.parametrize("threads", [1, 2])
def test_a_file_that_crashes_its_decoder_fails_alone(cli, tmp_path, threads):
    for name, fate in enumerate([None, "crash", None, "once", "raise", None]):
        save(tmp_path / f"in/{name}.png", fate=fate)
    env = with_faults(tmp_path / "faults")
    done = cli("read", "in", "-o", "out", "--threads", threads, env=env)
    assert (done.returncode, counts(done.err)) == (1, (4, 0, 2))
    assert sorted(done.err.splitlines()[:-1]) == [
        "inkread: in/1.png: reading it crashed twice (SIGSEGV); the file may be damaged",
        "inkread: in/4.png: reading it failed: ZeroDivisionError()",
    ]
    assert outputs(tmp_path / "out") == {f"{n}.png.txt": b"Hello\n" for n in (0, 2, 3, 5)}


@posix
def test_one_of_two_crashes_on_the_way_to_standard_output(cli, tmp_path):
    save(tmp_path / "a.png", fate="crash")
    save(tmp_path / "b.png")
    done = cli("read", "a.png", "b.png", "-f", "json", env=with_faults(tmp_path / "faults"))
    assert (done.err.count("\n"), json.loads(done.out)["source"]) == (1, "b.png")


def test_a_decoder_that_hangs_is_given_up(cli, tmp_path):
    save(tmp_path / "in/a.png", fate="hang")
    done = cli("read", "in", "-o", "out", "--timeout", 1, env=with_faults(tmp_path / "faults"))
    assert "a.png: given up after 1 s" in done.err
    assert counts(done.err) == (0, 0, 1)


@posix
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_killed_batch_goes_on_where_it_was(cli_here, tmp_path, how):
    for number in range(8):
        save(tmp_path / f"in/sub/{number}.png", f"Page {number}", "hang" if number == 4 else None)
    command = "read", "in", "-f", "json", "--threads", 1, "-o"
    env, out = with_faults(faults := tmp_path / "faults"), tmp_path / "out"
    with started("-m", "inkread", *command, "out", cwd=tmp_path, env=env) as killed:
        (hung,) = wait_for(lambda: list(faults.glob("hung-*")))
        wait_for(lambda: outputs(out))
        killed.send_signal(signal.Signals[how])
        killed.wait(100)
        wait_for(lambda: is_gone(hung.name.removeprefix("hung-")))
    finished = stamps(out)
    (out / f"sub/.{'0' * 32}.partial").write_text("half")
    (out / "sub/.mine.partial").write_text("not ours")
    assert counts(cli_here(*command, "out").err) == (8 - len(finished), len(finished), 0)
    assert finished.items() < stamps(out).items()
    assert [path.name for path in out.rglob("*.partial")] == [".mine.partial"]
    cli_here(*command, "unbroken")
    assert outputs(out) == outputs(tmp_path / "unbroken")


@posix
def test_two_runs_at_once(cli, cli_here, tmp_path):
    for number in range(8):
        save(tmp_path / f"in/{number}.png", f"Page {number}")
    command = "read", "in", "-o", "out", "--threads", 1
    with started("-m", "inkread", *command, "--allow", "01234567", cwd=tmp_path, env={}) as other:
        assert (cli(*command).returncode, other.wait(200)) == (0, 0)
    cli_here(*command)
    assert outputs(tmp_path / "out") == {f"{n}.png.txt": b"Page %d\n" % n for n in range(8)}

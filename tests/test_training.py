"""The trainer: resuming, several processes, fine-tuning, and what it refuses."""

import json
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import tasks
import torch
from drawing import NOTICE, font, tight
from PIL import ImageFont
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import inkread
from inkread import InkreadError, InputError, ModelError, OutputError, datasets
from inkread.training import checkpoints, designs, loader, optimizers, settings, start
from inkread.training.distributed import ProcessGroup
from inkread.training.run_folder import RunFolder
from inkread.training.tasks.sampled_softmax import sample_classes
from inkread.training.tasks.task import ON_HOST, Batch, TaskInputs
from inkread.training.trainer import Trainer, has_bfloat16

SHIPPED = Path("shipped")


@pytest.fixture(scope="module")
def crops(tmp_path_factory):
    return tasks.write_crops(tmp_path_factory.mktemp("crops"), tasks.codes(40, 0, lengths=(1, 9)))


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return tasks.write_pages(tmp_path_factory.mktemp("pages"), tasks.pages(12, 0))


@pytest.fixture
def no_export(monkeypatch):
    """Skips the slow export of runs in this process, for tests that look only at their state."""
    monkeypatch.setattr("inkread.training.run._export", lambda *_: None)


@pytest.fixture
def short_export(monkeypatch):
    """An export reads its sample of lines up to four times, to compare INT8 with float."""
    monkeypatch.setattr("inkread.training.tasks.recognizer_task.CALIBRATION_LINES", 40)


def arguments(preset, data, output, *changes):
    changes = "device=cpu", "precision=float32", "validations=0", *tasks.SMALL[preset], *changes
    return ["train", preset, "--data", data, "--output", output, *(f"--set={c}" for c in changes)]


def state(folder):
    return torch.load(folder / "state.pt")


def task_for(preset, data, *changes, device="cpu", old=None):
    small = [] if old else tasks.SMALL[preset]
    chosen, group = (
        tasks.chosen(preset, *small, *changes, tuning=bool(old)),
        ProcessGroup(torch.device(device)),
    )
    sets = [] if preset == "layout" else [datasets.load(data)]  # its labels are of another kind
    inputs = TaskInputs(chosen, sets, [], old, group, print)
    task = designs.get(chosen.design).task(inputs)
    return task, Trainer(task, chosen, group)


@pytest.mark.parametrize("preset", ["scatter-fast", "ctpn-fast"])
@pytest.mark.usefixtures("no_export")
def test_a_run_that_is_killed_and_resumed_equals_an_unbroken_one(
    preset, crops, pages, cli_here, tmp_path
):
    changes = "steps=12", "data={synthetic=0.5, augment=1, echo=2}", "freeze_norms=0.8", "seed=3"
    data = pages if "ctpn" in preset else crops
    broken = arguments(preset, data, "broken", *changes, "save_seconds=0")
    with subprocess.Popen([sys.executable, "-m", "inkread", *broken], cwd=tmp_path) as process:
        while process.poll() is None and not (tmp_path / "broken/state.pt").exists():
            time.sleep(0.01)
        process.kill()
    assert 0 < state(tmp_path / "broken")["step"] < 12
    assert "resuming after step" in cli_here(*broken, "--set=workers=1").err
    tasks.trained(preset, data, tmp_path / "whole", "validations=0", *changes)
    resumed, whole = state(tmp_path / "broken"), state(tmp_path / "whole")
    torch.testing.assert_close(resumed["network"], whole["network"], rtol=0, atol=0)
    assert not list((tmp_path / "broken").glob(".*"))


@pytest.mark.parametrize("preset", ["scatter-fast", "scatter-paper", "ctpn-paper"])
@pytest.mark.usefixtures("no_export")
def test_two_processes_give_the_gradients_of_one_with_the_doubled_batch(
    preset, crops, pages, python, tmp_path
):
    # After one step of SGD, its momentum is the gradient.
    sgd = "optimizer={kind='sgd', clip=0, weight_decay=0}"
    changes, data = (
        ["steps=1", sgd, "freeze_norms=0", "data.augment=0"],
        pages if "ctpn" in preset else crops,
    )
    two = [
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    done = python(*two, "-m", "inkread", *arguments(preset, data, "two", *changes, "batch=4"))
    assert (done.returncode, done.err.count("exported")) == (0, 1)
    tasks.trained(preset, data, tmp_path / "one", *changes, "batch=8")
    one, both = (state(tmp_path / name)["optimizer"][0]["state"] for name in ("one", "two"))
    assert max(each["momentum_buffer"].abs().max() for each in one.values()) > 0.01
    torch.testing.assert_close(both, one, rtol=1e-3, atol=1e-4)


@torch.no_grad()
@pytest.mark.parametrize("sharpness", [0.1, 10])
def test_a_softmax_over_the_contenders_is_close_to_the_whole_one(sharpness):
    """Also where no class stands out, and the random ones have to speak for the rest."""
    torch.manual_seed(0)
    classifier, embeddings = torch.nn.Linear(16, 5000), sharpness * torch.randn(2, 6, 16)
    labels = torch.randint(5000, (2, 6))
    batch = {"classes": labels, "others": 0 * labels}
    sampled = sample_classes(classifier, [embeddings], batch, 200)
    assert len(sampled.classes) < 420
    assert sampled.classes[sampled.batch["classes"]].equal(labels)
    part = sampled.logits(embeddings).log_softmax(2).gather(2, sampled.batch["classes"][..., None])
    whole = classifier(embeddings).log_softmax(2).gather(2, labels[..., None])
    torch.testing.assert_close(part, whole, atol=0.3, rtol=0)


def test_a_softmax_over_the_contenders_has_a_fixed_shape_on_a_device():
    classifier, embeddings = torch.nn.Linear(16, 5000, device="meta"), torch.empty(2, 6, 16)
    labels = torch.empty(2, 6, dtype=torch.int64, device="meta")
    batch = {"classes": labels, "others": labels}
    sampled = sample_classes(classifier, [embeddings.to("meta")], batch, 200)
    assert sampled.rows.shape == (800, 16)


@pytest.mark.parametrize("preset", [*tasks.SMALL, "tuning"])
def test_the_replayed_part_of_a_step_never_waits_for_the_device(preset, crops, pages):
    """On the meta device, reading a value or mixing in a host tensor is an error."""
    old = start.origin(SHIPPED, "scatter") if preset == "tuning" else None
    data, name = pages if "ctpn" in preset else crops, "scatter-fast" if old else preset
    task, _ = task_for(name, data, "data.synthetic=0.5", "batch=4", device="meta", old=old)
    arrays = task.batch(1).arrays
    batch = {
        k: torch.tensor(v, device="cpu" if k == ON_HOST else "meta") for k, v in arrays.items()
    }
    assert all(each.is_meta for each in task.forward(task.prepare(batch)).values())


@pytest.mark.skipif(not has_bfloat16(torch.device("cpu")), reason="needs a CPU with bfloat16")
@pytest.mark.parametrize("preset", tasks.SMALL)
def test_mixed_precision_gives_about_the_same_gradients(preset, crops, pages):
    def gradients(precision):
        data = pages if "ctpn" in preset else crops
        task, trainer = task_for(
            preset, data, f"precision={precision}", "batch=2", "freeze_norms=0"
        )
        trainer.compute_gradients(
            next(loader.batches(task.batch, 0, torch.device("cpu"), 0, 1, print)), 0
        )
        return trainer.optimizer.gradients

    half, whole = gradients("bfloat16"), gradients("float32")
    assert 0 < (half - whole).norm() < 0.3 * whole.norm()


def test_echoed_batches_are_the_same_from_any_step_on():
    def from_step(step):
        made = loader.batches(
            lambda k: Batch({"k": np.array([k])}, []), step, torch.device("cpu"), 0, 3, print
        )
        return [batch["k"].tolist() for batch in islice(made, 200 - step)]

    whole = from_step(0)
    assert (whole[10], whole[199]) == ([10, 5, 0], [199, 135, 71])
    assert from_step(7) == whole[7:]
    assert from_step(150) == whole[150:]


def test_a_worker_uses_one_thread(monkeypatch):
    monkeypatch.setenv("OPENCV_FOR_THREADS_NUM", "3")
    batch = next(loader.batches(tasks.threads_of_opencv, 0, torch.device("cpu"), 1, 1, print))
    assert batch["threads"].item() == 1


def test_a_workers_error_keeps_its_message():
    with pytest.raises(InputError, match=r"^a\.png: damaged$"):
        next(loader.batches(tasks.unreadable, 0, torch.device("cpu"), 1, 1, print))


@pytest.mark.usefixtures("short_export")
def test_fine_tuning_learns_new_characters_and_keeps_the_old(notice, tmp_path):
    lines = tasks.write_crops(tmp_path / "lines", tasks.codes(40, 0, "凪ゑの25", (3, 5)))
    changes = "steps=30", "batch=6", "optimizer.warmup=3", "optimizer.rates.classifier=50"
    changes += (f"data.fonts=['{font(26).path}']",)  # or the outcome depends on the system's
    notes = tasks.trained("scatter-fast", lines, tmp_path / "tuned", *changes, origin=SHIPPED)
    assert "2 of them new: ゑ凪" in notes[0]
    assert notes[-1].startswith("exported in INT8")
    old, new = (start.origin(each, "scatter") for each in (SHIPPED, tmp_path / "tuned"))
    assert new.config.alphabet == old.config.alphabet + "ゑ凪"
    assert torch.equal(new.classifier.weight[:-2], old.classifier.weight)
    reader = inkread.Reader(model=tmp_path / "tuned")
    assert reader.read(notice).text.splitlines() == NOTICE
    assert reader.recognize([tight("25凪のゑ", margin=3)])[0].text == "25凪のゑ"


def test_the_replay_shows_what_a_new_character_looks_like(tmp_path):
    lines = tasks.write_crops(tmp_path, [(tight("倶乐部", margin=3), "倶乐部")] * 3)
    task, _ = task_for("scatter-fast", lines, old=start.origin(SHIPPED, "scatter"))
    labels = np.concatenate([task.batch(step).arrays["classes"].ravel() for step in range(6)])
    assert (labels == task.network.config.alphabet.index("俱") + 1).sum() >= 5


@pytest.mark.parametrize(
    ("recipe", "preset", "summary"),
    [
        ("recognizer", "scatter-fast", "1 labelled lines, 1 to validate on, 77% synthetic; 10920 "),
        ("detector", "ctpn-fast", "12 labelled pages, 12 to validate on, 65% synthetic"),
    ],
)
def test_the_recipes_train_all_of_the_shipped_networks(recipe, preset, summary, pages, tmp_path):
    file = Path(__file__).parents[1] / f"recipes/{recipe}.toml"
    chosen = settings.resolve(
        preset, [settings.read(file), {"batch": 2, "device": "cpu"}], tuning=True
    )
    lines = tasks.write_crops(tmp_path, [(tight(text), text) for text in ("中文", "한글")])
    data = datasets.load(pages if recipe == "detector" else lines)
    old, group = start.origin(SHIPPED, chosen.design), ProcessGroup(torch.device("cpu"))
    task = designs.get(chosen.design).task(TaskInputs(chosen, [data], [], old, group, print))
    trainer = Trainer(task, chosen, group)
    losses = trainer.train_step(next(loader.batches(task.batch, 0, group.device, 0, 1, print)), 0)
    assert task.summary.startswith(summary)
    assert 0 < losses["total"] < 50
    assert all(weight.requires_grad for weight in task.network.parameters())


@pytest.mark.parametrize("preset", ["crnn", "scatter-paper"])
def test_the_published_recognizers_grow_too(preset):
    chosen = tasks.chosen(preset, *tasks.SMALL[preset])
    old = start.network(chosen, None, {"alphabet": "ab"}).eval()
    new = start.network(chosen, old, {"alphabet": start.alphabet(chosen, old, ["ca"])}).eval()
    words, previous = 255 * torch.rand(1, 3, 32, 48), torch.tensor([[0, 2]])

    def logits(network):
        if preset == "crnn":
            return network(words)
        visual, contexts = network(words)
        return network.decoder(torch.cat([visual, contexts[-1]], -1), network.embed(previous))[0]

    assert new.config.alphabet == "abc"
    torch.testing.assert_close(logits(new)[..., :3], logits(old))


def test_a_run_leaves_curves_and_can_be_made_longer(crops, tmp_path):
    tasks.trained("crnn", crops, tmp_path, "steps=2")
    notes = tasks.trained("crnn", crops, tmp_path, "steps=4")
    assert (notes[1], state(tmp_path)["step"]) == ("resuming after step 2", 4)
    curves = EventAccumulator(str(tmp_path / "curves")).Reload()
    assert {each.step for each in curves.Scalars("validation/exact_lines")} == {2, 4}
    assert curves.Scalars("loss/ctc")[0].value > 0
    assert checkpoints.load(tmp_path / "recognizer.safetensors").config.alphabet == "0147中"
    for change in "optimizer.rate=1", "seed=1":
        with pytest.raises(InkreadError, match=f"other {change[:-2]}; repeat"):
            tasks.trained("crnn", crops, tmp_path, "steps=6", change)


@pytest.mark.usefixtures("no_export")
def test_a_run_without_its_state_is_not_trained_over(crops, tmp_path):
    tasks.trained("crnn", crops, tmp_path, "steps=1")
    (tmp_path / "state.pt").unlink()
    with pytest.raises(InkreadError, match="cannot resume"):
        tasks.trained("crnn", crops, tmp_path, "steps=1")


def test_fine_tuning_is_refused_where_the_replay_has_no_chinese(crops, tmp_path):
    (tmp_path / "latin.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    fonts = f"data.fonts=['{tmp_path / 'latin.ttf'}']"
    with pytest.raises(InputError, match="install a Chinese font"):
        tasks.trained("scatter-fast", crops, tmp_path / "model", fonts, origin=SHIPPED)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_line(crops, tmp_path):
    task, trainer = task_for("crnn", crops)
    (tmp_path / "state.pt").symlink_to("/dev/full")
    with pytest.raises(OutputError, match=r"state\.pt: cannot be written: No space"):
        RunFolder(tmp_path).save(task.network, trainer.state(0))


@pytest.mark.usefixtures("short_export")
def test_minutes_end_a_run_and_no_data_means_synthetic(tmp_path):
    notes = tasks.trained("crnn", None, tmp_path, "minutes=0.01", "data.alphabet=alphanumeric")
    assert notes[0] == "0 labelled lines, 300 to validate on, 100% synthetic; 36 characters"
    assert inkread.Reader(model=tmp_path).recognize([tight("a")])


def test_bad_rows_are_named_and_the_rest_is_learnt(cli_here, tmp_path):
    lines = tasks.write_crops(tmp_path / "lines", tasks.codes(6, 0))
    (lines / "1.png").write_bytes(b"not an image")
    with (lines / "labels.tsv").open("a") as labels:
        labels.write(f"gone.png\t7\n0.png\t{'1' * 40}\n")
    done = cli_here(*arguments("scatter-paper", "lines", "model", "steps=8"))
    named = sorted(line.split(": ")[1][-1] for line in done.err.splitlines() if ".tsv:" in line)
    assert (done.returncode, named) == (1, ["2", "7", "8"])
    assert json.loads((tmp_path / "model/manifest.json").read_bytes())["recognizer"]


@pytest.mark.parametrize(
    ("preset", "change", "cause"),
    [
        ("crnn", "optimizer.speed=1", "setting optimizer.speed: there is no such"),
        ("crnn", "data.mix.ink=2", "setting data.mix.ink: the kinds are type, hand"),
        ("crnn", "freeze_classes=true", "setting freeze_classes: it is for scatter-fast"),
        ("crnn", "batch=0", "setting batch: .*greater than 0"),
        ("crnn", "model.blocks=2", "setting model.blocks: there is no such"),
        ("crnn", "loss.side=1", "setting loss.side: crnn has ctc"),
        ("crnn", "optimizer.rates.nothing=0", "no part named nothing"),
        ("crnn", "[broken", "not TOML"),
        ("crnn", "imagenet=vgg.pth", "only ctpn-paper"),
        ("crnn", "optimizer={kind='sgd', rate=1e30, clip=0}", "diverged"),
        ("scatter-fast", "model.trunk.stages=[]", "setting model.trunk: .*must stride"),
        ("scatter-fast", "freeze_classes=true", "setting freeze_classes: it needs --from"),
        ("ctpn-fast", "model.fused=0", "setting model.fused"),
        ("ctpn-fast", "seed=1", "a detector needs labelled pages"),
    ],
)
def test_a_wrong_setting_names_itself(preset, change, cause, crops, tmp_path):
    with pytest.raises(InkreadError, match=cause):
        tasks.trained(preset, crops, tmp_path / "model", "steps=6", change)
    assert not (tmp_path / "model/manifest.json").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_an_error(crops, tmp_path):
    with pytest.raises(InkreadError, match="sees 0 GPUs"):
        tasks.trained("crnn", crops, tmp_path, "device=cuda")


def test_nothing_of_the_users_is_overwritten(crops, tmp_path):
    with pytest.raises(OutputError, match="other things than a run"):
        tasks.trained("crnn", crops, crops)
    with pytest.raises(ModelError, match="so crnn cannot start from it"):
        tasks.trained("crnn", crops, tmp_path, origin=SHIPPED)
    with pytest.raises(InputError, match="nowhere"):
        tasks.trained("crnn", tmp_path / "nowhere", tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("shape", [(3, 24, 90), (2, 90, 24)])
def test_muon_orthogonalizes_alike_in_both_precisions(shape):
    """Float32 on a CPU takes a shortcut. The first row is 0, as for a channel that is never on."""
    torch.manual_seed(0)
    stack = torch.randn(shape) * torch.linspace(0, 1, shape[1])[:, None]
    wanted = optimizers._orthogonalized(stack.double()).float()
    torch.testing.assert_close(optimizers._orthogonalized(stack), wanted, atol=1e-3, rtol=0)


def test_frozen_classes_stay_while_new_ones_learn(tmp_path):
    lines = tasks.write_crops(tmp_path, [(tight("ゑ25", margin=3), "ゑ25")] * 3)
    changes = "tuning=false", "freeze_classes=true", "batch=2", "data.synthetic=0"
    task, trainer = task_for("scatter-fast", lines, *changes, old=start.origin(SHIPPED, "scatter"))
    trainer.compute_gradients({k: torch.from_numpy(v) for k, v in task.batch(0).arrays.items()}, 0)
    moved = task.network.classifier.weight.grad.any(1)
    assert moved.nonzero().tolist() == [[len(moved) - 1]]

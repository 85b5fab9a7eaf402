import inspect
import io
import json
import os
import secrets
import shutil
import socket
import tempfile
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pdfs
import pikepdf
import pytest
from batches import counts, is_gone, outputs, save, stamps, started, wait_for, with_faults
from drawing import encoded, page
from PIL import Image
from test_spreadsheets import LEDGER, RENT, typed

import inkread
from inkread.batch.cluster.session import PRIVATE
from inkread.models import model_folder
from inkread.outputs.formats import Format

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")

# A head with two cores, on loopback. Each line on standard input adds a node, or kills it.
CLUSTER = """
import sys
from ray.cluster_utils import Cluster
from inkread.batch.cluster.session import without_dashboard
without_dashboard()
each = dict(object_store_memory=100 << 20, resources={"TPU": 0}, num_gpus=0)
watchful = {"health_check_period_ms": 300, "health_check_initial_delay_ms": 0}
head = dict(num_cpus=2, include_dashboard=False, _system_config=watchful, **each)
cluster = Cluster(initialize_head=True, head_node_args=head)
print(cluster.address, flush=True)
for line in sys.stdin:
    if line == "add\\n":
        node = cluster.add_node(num_cpus=1, **each)
    else:
        cluster.remove_node(node, allow_graceful=False)
    print("done", flush=True)
"""
# One connection for them all, since each would start readers of its own.
EVERY_FORMAT = """
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from inkread.system import files
from inkread.batch.cluster.session import connected
from inkread.batch.conversion import Conversion, ReadTask
from inkread.outputs.formats import Format
plain = Conversion("text", None, "cpu", False, None, None, 2, None, None, False, False, 600)
with connected(sys.argv[1], plain) as cluster:
    for format in Format:
        for path, pages in ("in/a.png", None), ("in/long.pdf", "1,3-"):
            conversion = replace(plain, format=format, pages=pages)
            task, name = ReadTask(path, None, None), f"{Path(path).name}.{format}"
            files.write_whole(Path("ray", name), type(cluster)(conversion).convert(task).content)
            files.write_whole(Path("local", name), conversion.convert(task, id).content)
"""
STAGE = """
import json, sys, ray
from inkread.ray_data import read_pages
ray.init(sys.argv[1], log_to_driver=False)
files = ray.data.read_binary_files(sys.argv[2], include_paths=True)
rows = read_pages(files, model=sys.argv[3]).take_all()
open("rows.json", "w").write(json.dumps(rows))
"""


@contextmanager
def short_folder():
    """The path of a socket must be short."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its nodes work in a folder where the tests' relative paths mean nothing."""
    home = tmp_path_factory.mktemp("cluster")
    env = PRIVATE | with_faults(home / "faults")
    with ExitStack() as stack:
        folder = stack.enter_context(short_folder())
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        env |= {"RAY_TMPDIR": str(folder)}
        head = stack.enter_context(started("-c", CLUSTER, cwd=home, env=env))

        def tell(line):
            print(line, file=head.stdin, flush=True)
            assert head.stdout.readline() == "done\n"

        head.address, head.tell, head.faults = head.stdout.readline().strip(), tell, home / "faults"
        assert head.address.startswith("127.0.0.1:"), head.stderr.read()
        yield head
        head.communicate(timeout=100)


@pytest.fixture
def mixed(tmp_path):
    """Images, a long PDF, one that is damaged on page 10, and an empty file."""
    folder = tmp_path / "in"
    save(folder / "a.png", "图书馆")
    save(folder / "sub/b.png")
    long = pdfs.scan(*(page([f"Page {number}"]) for number in range(1, 12)))
    (folder / "long.pdf").write_bytes(pdfs.saved(long))
    long.pages[9].Resources.XObject.Im0.write(b"no JPEG", filter=pikepdf.Name.DCTDecode)
    (folder / "damaged.pdf").write_bytes(pdfs.saved(long))
    (folder / "empty.png").touch()
    return folder


@pytest.fixture
def model(tmp_path):
    """One that takes every H for a #."""
    folder = shutil.copytree(model_folder.SHIPPED, tmp_path / "model")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    recognizer = manifest["recognizer"]
    recognizer["alphabet"] = recognizer["alphabet"].translate(str.maketrans("H#", "#H"))
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def without_dates(path):
    if path.suffix not in (".xlsx", ".docx"):
        return path.read_bytes()
    with zipfile.ZipFile(path) as book:
        return {part: book.read(part) for part in book.namelist() if part != "docProps/core.xml"}


def test_every_format_equals_a_local_run(python, cluster, mixed, tmp_path):
    done = python("-c", EVERY_FORMAT, cluster.address)
    assert (done.returncode, done.err) == (0, "")
    ray, local = (
        {p.name: without_dates(p) for p in (tmp_path / n).iterdir()} for n in ("ray", "local")
    )
    assert len(ray) == 2 * len(Format)
    assert ray == local


def test_a_table_is_joined_across_tasks_and_pictures_travel(cli, cli_here, cluster, tmp_path):
    ledger = pikepdf.open(io.BytesIO(typed(LEDGER, *[[RENT]] * 9)))
    ledger.pages.extend(pdfs.scan(Image.linear_gradient("L")).pages)
    (tmp_path / "a.pdf").write_bytes(pdfs.saved(ledger))
    assert cli_here("read", "a.pdf", "-o", "local/a.md").returncode == 0
    assert cli("read", "a.pdf", "-o", "ray/a.md", "--ray", cluster.address).returncode == 0
    found = outputs(tmp_path / "ray")
    assert (found, len(found)) == (outputs(tmp_path / "local"), 2)
    assert found["a.md"].count(b"| Rent |") == 10


def test_a_shared_output_keeps_its_order_and_a_model_travels(cli, cli_here, cluster, mixed, model):
    command = "read", "in", "-", "in/gone.png", "-f", "markdown", "--model", model.name
    piped = encoded(page(["Piped"]))
    local = cli_here(*command, stdin=piped)
    ray = cli(*command, "--ray", cluster.address, stdin=piped)
    assert (ray.returncode, ray.out, ray.err) == (1, local.out, local.err)
    assert "#ello" in ray.out


def test_a_batch_keeps_what_is_not_its_own_and_reports_hidden_text(
    cli, cli_here, cluster, tmp_path
):
    for name in "jan/a", "jan/b", "feb/a":
        save(tmp_path / f"{name}.png", name)
    assert cli_here("read", "jan", "-o", "out", "-f", "pdf").returncode == 0
    (tmp_path / "out/b.png.pdf").write_bytes(b"edited")
    before = outputs(tmp_path / "out")
    save(tmp_path / "feb/c.png", fate="hidden")
    done = cli("read", "feb", "jan/b.png", "-o", "out", "-f", "pdf", "--ray", cluster.address)
    other, kept, hidden, _ = done.err.splitlines()
    assert ("another input" in other, "kept" in kept, counts(done.err)) == (True, True, (1, 1, 1))
    assert hidden.startswith("inkread: feb/c.png: ") and hidden.endswith("shows, on page 1")
    assert before.items() < outputs(tmp_path / "out").items()


def test_the_private_parts_of_ray_that_we_disable_are_still_what_they_were():
    """This reads their source, so it fails without starting what must not start."""
    from ray._private import node, worker

    assert "print_to_stdstream(" in inspect.getsource(worker.listen_error_messages)
    assert "self.start_api_server(" in inspect.getsource(node.Node.start_head_processes)
    assert inspect.getsource(node).count("services.start_api_server(") == 1
    assert "services.start_api_server(" in inspect.getsource(node.Node.start_api_server)
    assert '"_temp_dir"' in inspect.getsource(worker.init)


def test_a_node_or_the_command_is_killed(cli_here, cluster, tmp_path):
    for number in range(9):
        fate = "crash" if number == 1 else "hang" if number > 2 else None
        save(tmp_path / f"{'first' if number < 3 else 'then'}/{number}.png", f"Page {number}", fate)
    command = "read", "first", "then", "-o", "out", "--ray", cluster.address
    out, faults = tmp_path / "out", cluster.faults
    assert counts(cli_here("read", "first", "-o", "out").err) == (3, 0, 0)
    (out / "1.png.txt").unlink()  # its decoder crashes only in the cluster
    finished = stamps(out)
    cluster.tell("add")

    def hung():
        return [it for it in faults.glob("hung-*") if not is_gone(it.name.removeprefix("hung-"))]

    with started("-m", "inkread", *command, cwd=tmp_path, env={}) as killed:
        wait_for(lambda: len(hung()) == 3)
        killed.kill()
        wait_for(lambda: not hung())
    with started("-m", "inkread", *command, cwd=tmp_path, env={}) as run:
        wait_for(lambda: len(hung()) == 3)  # so one of them is on the second node
        cluster.tell("kill")
        wait_for(lambda: len(hung()) == 2)
        (faults / "go").touch()
        printed, messages = run.communicate(timeout=200)
    crash, _ = messages.splitlines()
    assert (printed, counts(messages)) == ("", (6, 2, 1))
    assert crash.startswith("inkread: first/1.png: reading it crashed twice (SIGSEGV)")
    assert outputs(out) == {f"{n}.png.txt": b"Page %d\n" % n for n in range(9) if n != 1}
    assert finished.items() < stamps(out).items()


def test_the_stage_gives_a_row_for_each_page(python, cluster, mixed, model, tmp_path):
    save(mixed / "crash.png", fate="crash")
    done = python("-c", STAGE, cluster.address, mixed, model.name, env=PRIVATE)
    assert done.returncode == 0, done.err
    rows = sorted(json.loads((tmp_path / "rows.json").read_text()), key=lambda row: row["page"])
    errors = {Path(row["path"]).name: row["error"] for row in rows if row["error"]}
    assert errors.pop("empty.png") == "the file is empty"
    assert errors.pop("crash.png").startswith("reading it crashed")
    assert errors.pop("damaged.pdf").startswith("page 10: ")
    assert not errors
    reader = inkread.Reader(model=model, threads=1)
    for name in "long.pdf", "sub/b.png":
        own = [row for row in rows if row["path"].endswith(name)]
        wanted = tuple(reader.separate_pages(mixed / name))
        assert tuple(inkread.from_json(row["json"]).pages[0] for row in own) == wanted
        assert [(row["page"], row["text"]) for row in own] == [(p.number, p.text) for p in wanted]
    assert set(rows[0]) == {"path", "page", "text", "json", "error"}


def test_a_local_instance_is_private_and_leaves_nothing(tmp_path):
    import psutil

    save(tmp_path / "in/a.png", fate="hang")
    env = with_faults(faults := tmp_path / "faults")
    command = "-m", "inkread", "read", "in", "-o", "out", "--ray", "local", "--threads", 1
    with (
        short_folder() as folder,
        started(*command, cwd=tmp_path, env=env | {"TMPDIR": str(folder)}) as run,
    ):
        wait_for(lambda: list(faults.glob("hung-*")))
        family = psutil.Process(run.pid).children(recursive=True)
        hosts = {each.laddr.ip for process in family for each in process.net_connections()}
        assert hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
        assert not any("dashboard.py" in " ".join(process.cmdline()) for process in family)
        (faults / "go").touch()
        printed, messages = run.communicate(timeout=200)
        wait_for(lambda: all(is_gone(process.pid) for process in family))
        assert not list(folder.iterdir())
    assert (printed, messages.count("\n"), counts(messages)) == ("", 1, (1, 0, 0))
    assert outputs(tmp_path / "out") == {"a.png.txt": b"Hello\n"}


def test_a_cluster_without_a_gpu_is_refused(cli, cluster, mixed):
    done = cli("read", "in", "--ray", cluster.address, "--device", "cuda")
    assert (done.returncode, done.err) == (
        1,
        "inkread: --device cuda: the Ray cluster has no GPU\n",
    )


def test_a_node_with_another_inkread_ends_the_run(python, cluster, mixed):
    code = "from inkread import version; version.VERSION = '0'; from inkread import cli; cli.main()"
    done = python("-c", code, "read", "in/a.png", "--ray", cluster.address)
    assert (done.returncode, done.err.count("\n"), "another inkread" in done.err) == (1, 1, True)


def test_a_wrong_token_is_one_line(cli, cluster, mixed):
    done = cli("read", "in", "--ray", cluster.address, env={"RAY_AUTH_TOKEN": "wrong"})
    assert (done.returncode, done.err.count("\n"), "RAY_AUTH_TOKEN" in done.err) == (1, 1, True)


def test_an_address_without_a_cluster_is_one_line(cli, mixed):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        done = cli("read", "in", "--ray", address, env={"RAY_AUTH_TOKEN": "any"})
    assert done.returncode == 1
    assert done.err == f"inkread: --ray {address}: no Ray cluster answers there\n"


def test_the_missing_extra_is_named(python, mixed):
    code = "import sys; sys.modules['ray'] = None; from inkread import cli; cli.main()"
    done = python("-c", code, "read", "in", "--ray", "local")
    assert done.err == "inkread: --ray needs ray: install the `ray` extra\n"


def test_readers_share_a_gpu():
    from inkread.batch.cluster.node import RemoteConversion

    asked = [
        RemoteConversion(SimpleNamespace(device=device), "", None).resources
        for device in ("cpu", "cuda")
    ]
    assert asked == [{"num_cpus": 1, "num_gpus": 0}, {"num_cpus": 1, "num_gpus": 0.25}]

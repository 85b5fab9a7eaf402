"""Joins a Ray cluster or starts one, quietly and without contacting anything else."""

import logging
import os
import secrets
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inkread.batch.conversion import Conversion
from inkread.core.errors import InkreadError

if TYPE_CHECKING:
    from inkread.batch.cluster.driver import Cluster

LOCAL = "local"
LONGEST_TEMPORARY_PATH = 20  # Ray adds 80 characters for a socket, whose path may have 103
# Ray reads these when it is imported.
PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # An instance that starts here binds to loopback, and no route to 8.8.8.8 is looked up to learn
    # our own address. In a cluster, that is the address of the node on this machine.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or a late call would start an instance with Ray's defaults
}
FAIL_FAST = {
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_gcs_rpc_server_connect_timeout_s": "1",
    "RAY_py_gcs_connect_timeout_s": "2",
    "RAY_GCS_SERVER_REQUEST_TIMEOUT_SECONDS": "5",
}
QUIET = {"RAY_IGNORE_UNHANDLED_ERRORS": "1"}


@contextmanager
def connected(address: str, conversion: Conversion) -> Iterator["Cluster"]:
    if address == LOCAL:  # keeps the machine's other users out
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
    for name, value in (QUIET if address == LOCAL else QUIET | FAIL_FAST).items():
        os.environ.setdefault(name, value)
    os.environ.update(PRIVATE)
    warnings.filterwarnings("ignore", module=r"ray\b")
    import ray

    from inkread.batch.cluster.driver import Cluster

    logging.getLogger("ray").setLevel(logging.CRITICAL)
    # Whatever `log_to_driver` says, messages about a lost node would be printed among the results.
    _disable(ray._private.worker, "print_to_stdstream")
    with ExitStack() as stack:
        own = _local_instance(conversion, stack) if address == LOCAL else {}
        stack.callback(ray.shutdown, wait_for_processes=True)
        try:
            with _without_stderr():
                ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL, **own)
        except Exception as error:  # Ray raises many types when it cannot connect
            raise InkreadError(f"--ray {address}: {_failure_message(error, address)}") from error
        yield Cluster(conversion)


def without_dashboard() -> None:
    """Even with `include_dashboard=False` and usage statistics off, Ray starts the dashboard's
    server, and that asks the metadata addresses of three clouds where it is running."""
    from ray._private.node import Node

    _disable(Node, "start_api_server")


def _disable(owner: object, function: str) -> None:
    """Ray has no public switch for these. Fails if a release has moved the function."""
    if not hasattr(owner, function):
        raise InkreadError("this release of Ray is not supported: install the `ray` extra again")
    setattr(owner, function, lambda *_, **__: None)


def _local_instance(conversion: Conversion, stack: ExitStack) -> dict[str, Any]:
    without_dashboard()
    too_long = os.name == "posix" and len(tempfile.gettempdir()) > LONGEST_TEMPORARY_PATH
    folder = tempfile.TemporaryDirectory(
        prefix="ray", dir="/tmp" if too_long else None, ignore_cleanup_errors=True
    )
    return {
        "num_cpus": conversion.threads,
        "resources": {"TPU": 0},  # Ray would ask Google's metadata address about one
        "include_dashboard": False,
        "_temp_dir": stack.enter_context(folder),
    }


@contextmanager
def _without_stderr() -> Iterator[None]:
    """Until it has connected, Ray's C++ logs to standard error."""
    kept = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _failure_message(error: Exception, address: str) -> str:
    from ray.exceptions import AuthenticationError

    detail = str(error).strip().partition("\n")[0]
    if address == LOCAL:
        return f"Ray did not start: {detail}"
    if isinstance(error, AuthenticationError):
        return (
            "Ray's token is missing or was refused; set RAY_AUTH_TOKEN, "
            "or RAY_AUTH_MODE=disabled for a cluster that has none"
        )
    if "No node info" in str(error.__cause__):
        return "this machine is no node of that cluster; join it with `ray start --address`"
    if isinstance(error, ConnectionError):
        return "no Ray cluster answers there"
    return detail

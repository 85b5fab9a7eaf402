"""Checks that `inkread train` and `export` can start on a GPU host with Python 3.12.

Ruff, with its target of 3.12, checks the syntax and that no annotation names what is defined
later. This checks the modules that the two commands import: they use no newer part of the standard
library, and no library for PDF, HEIC or XLSX.
"""

import subprocess
import sys
from importlib import import_module
from pkgutil import walk_packages

sys.modules.update(dict.fromkeys(["pikepdf", "pillow_heif", "pypdfium2", "xlsxwriter"]))
import_module("inkread.cli")
for module in walk_packages(import_module("inkread.training").__path__, "inkread.training."):
    import_module(module.name)

files = [each.__file__ for name, each in sys.modules.items() if name.startswith("inkread")]
options = "--python-version=3.12", "--follow-imports=silent", "--cache-dir=.mypy_cache/py312"
sys.exit(subprocess.run([sys.executable, "-m", "mypy", *options, *files]).returncode)

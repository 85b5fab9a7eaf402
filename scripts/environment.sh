# Sourced by the scripts beside it. Activates the virtual environment, and makes it if needed.
# INKREAD_VENV is its place, by default .venv. PYTHON is the interpreter that makes it.

# Prints the path of Python 3.14, which has builds of every extra, or else of a later one.
find_python() {
  local name folder
  local probe='import sys; assert sys.version_info >= (3, 14); print(sys.executable)'
  for name in ${PYTHON:+"$PYTHON"} python3.14 python3.15 python3; do
    # In the clone, pyenv offers only the version in .python-version, which may not be installed.
    for folder in . /; do
      (cd "$folder" && "$name" -c "$probe" 2>/dev/null) && return
    done
    [ "$name" != "${PYTHON:-}" ] || break
  done
  echo "inkread needs Python 3.14 or later, and found none${PYTHON:+ as $PYTHON}." >&2
  return 1
}

venv=${INKREAD_VENV:-.venv}
if [ ! -x "$venv/bin/pip" ]; then
  python=$(find_python)
  "$python" -m venv "$venv"
fi
source "$venv/bin/activate"

"""Inputs with an output each in a folder: skips what is finished, keeps what is not ours to
replace, and records what gets finished."""

import os
from functools import cache, partial
from pathlib import Path

from inkread.batch import fingerprints
from inkread.batch.conversion import Conversion, Convert, Converted, ReadTask
from inkread.batch.fingerprints import Mark, mark
from inkread.batch.record import Record, RecordEntry
from inkread.batch.reporter import BatchReporter
from inkread.core.errors import InputError, OutputError
from inkread.outputs import overwriting
from inkread.system import files

UNKNOWN = Mark("")  # of an input that cannot be read, or changed while it was read


class _EditedError(OutputError):
    """The user has corrected the result of this very input. That is no failure."""


class FolderBatch:
    def __init__(self, folder: Path, conversion: Conversion, overwrite: bool = False) -> None:
        self._folder, self._record = folder, Record(folder)
        self._format, self._overwrite = conversion.format, overwrite
        self._recipe = fingerprints.of_conversion(conversion)
        self._ways_to = cache(partial(_ways, folder))
        self.refused = 0

    def begin(self, tasks: list[ReadTask], redo: bool, reporter: BatchReporter) -> list[ReadTask]:
        """Clears up after a run that was killed, and returns the tasks that are left to do.

        Reports the outputs that it keeps, and counts the tasks that fail by that in `refused`.
        """
        for folder in {self._folder, *(task.target.parent for task in tasks if task.target)}:
            files.remove_partials(folder)
        left, can_record = [], cache(_check_writable)
        for task in tasks:
            if not self._is_finished(task) or redo or task.copy:
                can_record(self._record.path)  # if this fails, the whole run ends with one message
                try:
                    self._check(task)
                    left.append(task)
                except (InputError, OutputError) as error:
                    self.refused += not isinstance(error, _EditedError)
                    reporter.print_message(error)
            reporter.advance()
        self._record.tidy()
        return left

    def finish(self, convert: Convert, task: ReadTask) -> Converted:
        assert task.target
        before = _input(task)
        converted = convert(task)
        after = _input(task, before)
        input = after if after.digest == before.digest else UNKNOWN
        output = Mark(files.digest(converted.content))
        self._check(task, before, output)  # again, as the user may have been at work meanwhile
        # The record comes first, so that no kill leaves an output that it does not know.
        entry = RecordEntry(self._recipe_for(task), input, output, self._places(task))
        self._record.add(self._key(task), entry)
        files.write_whole(task.target, converted.content)
        return converted

    def _is_finished(self, task: ReadTask) -> bool:
        output, entry = self._present(task)
        if not output or not entry:
            return False
        input = _input(task, entry.input)
        if same := input != UNKNOWN and input.digest == entry.input.digest:
            entry = entry._replace(input=input, places=self._places(task) or entry.places)
        self._record.settle(self._key(task), entry._replace(output=output))
        return same and entry.recipe == self._recipe_for(task)

    def _check(self, task: ReadTask, input: Mark | None = None, new: Mark | None = None) -> None:
        """Raises unless the output may be replaced. `new` is the result, once there is one."""
        assert task.target
        _check_writable(task.target)
        if self._overwrite or not task.target.exists():
            return
        output, ours = self._present(task)
        if output and new and output.digest == new.digest:
            return
        entry = ours or next(iter(self._record.get(self._key(task))), None)
        input = input or _input(task, entry.input if entry else None)
        if input == UNKNOWN and not new:
            return  # reading it will give the cause
        if entry is None:  # the record may be lost, so the file is ours if it equals the result
            overwriting.check(task.target, self._format, [input.digest])
            if not new or self._format.spec.sealed:
                return
            cause = "is not in the folder's record, and differs from the result"
        elif input.digest == entry.input.digest:
            if ours:
                return
            raise _EditedError(f"{task.target}: kept, as it was edited; --overwrite replaces it")
        elif set(self._places(task)) & set(entry.places):
            if ours:
                return
            cause = "was edited, and this input has changed since"
        elif entry.places:
            cause = "is the result of another input of that name"
        else:
            cause = "is the result of another input of that name, or of an earlier state of it"
        raise OutputError(f"{task.name}: {task.target} {cause}; --overwrite replaces it")

    def _present(self, task: ReadTask) -> tuple[Mark | None, RecordEntry | None]:
        """The output that is there, and its entry if it is as we wrote it."""
        assert task.target
        entries = self._record.get(key := self._key(task))
        if not (output := mark(task.target, entries[0].output if entries else None)):
            return None, None
        if all(entry.output.digest != output.digest for entry in entries):
            self._record.catch_up()  # another run may have written it
            entries = self._record.get(key)
        return output, next((each for each in entries if each.output.digest == output.digest), None)

    def _places(self, task: ReadTask) -> tuple[str, ...]:
        """The input's path, and the way there from the output folder: either may stay in a move."""
        if task.copy:
            return ()
        folder, name = os.path.split(task.name)
        return tuple(fingerprints.of_values(way, name) for way in self._ways_to(folder))

    def _key(self, task: ReadTask) -> str:
        assert task.target
        return "/".join(task.target.parts[len(self._folder.parts) :])

    def _recipe_for(self, task: ReadTask) -> str:
        named = self._format.spec.names_source
        return fingerprints.of_values(self._recipe, task.path) if named else self._recipe


def _ways(start: Path, folder: str) -> list[str]:
    """The path of `folder`, and the way there from `start` if they share a drive."""
    start, ways = Path(os.path.realpath(start)), [Path(os.path.realpath(folder))]
    if ways[0].anchor == start.anchor:
        ways.append(ways[0].relative_to(start, walk_up=True))
    return [way.as_posix() for way in ways]


def _input(task: ReadTask, known: Mark | None = None) -> Mark:
    if not task.copy:
        return mark(Path(task.name), known) or UNKNOWN
    digest = files.digest(task.copy)
    task.copy.seek(0)
    return Mark(digest)


def _check_writable(path: Path) -> None:
    files.check_writable(path)
    if path.exists() and not path.is_file():  # writing to it could wait for ever
        raise OutputError(f"{path}: cannot be written: it is a pipe, socket or device")

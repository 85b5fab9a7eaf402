"""Writes one output per input into a folder, and can resume.

Skips finished inputs, records new outputs, and refuses to replace files that inkread did not write.
"""

import os
from functools import cache, partial
from pathlib import Path

from inkread.batch import fingerprints
from inkread.batch.conversion import Conversion, Convert, Converted, ReadTask
from inkread.batch.fingerprints import Fingerprint, of_file
from inkread.batch.record import Record, RecordEntry
from inkread.batch.reporter import BatchReporter
from inkread.core.errors import InputError, OutputError
from inkread.outputs import overwriting, picture_folder
from inkread.system import files

UNKNOWN = Fingerprint("")  # of an input that cannot be read, or changed while it was read


class _EditedError(OutputError):
    """The user has edited this input's output. It counts as skipped, not as failed."""


class FolderBatch:
    def __init__(self, folder: Path, conversion: Conversion, overwrite: bool = False) -> None:
        self._folder, self._record = folder, Record(folder)
        self._format, self._overwrite = conversion.format, overwrite
        self._settings = fingerprints.of_conversion(conversion)
        self._paths_to = cache(partial(_absolute_and_relative, folder))
        self.refused = 0

    def begin(self, tasks: list[ReadTask], redo: bool, reporter: BatchReporter) -> list[ReadTask]:
        """Removes the partial files of a killed run, and returns the tasks that are left to do.

        Reports each output that it will not replace. `refused` counts those that are failures.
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
        self._record.compact()
        return left

    def finish(self, convert: Convert, task: ReadTask) -> Converted:
        assert task.target
        before = _fingerprint_input(task)
        converted = convert(task)
        after = _fingerprint_input(task, before)
        input = after if after.digest == before.digest else UNKNOWN
        output = Fingerprint(files.digest(converted.content))
        self._check(task, before, output)  # again: the user may have changed the file meanwhile
        # Write the record first, so that a kill cannot leave an output without its entry.
        lists = self._locations(task), picture_folder.names_in(converted.pictures)
        with picture_folder.saved(converted.pictures, task.target, self._overwrite):
            entry = RecordEntry(self._settings_digest(task), input, output, *lists)
            self._record.add(self._key(task), entry)
            files.write_whole(task.target, converted.content)
        return converted

    def _is_finished(self, task: ReadTask) -> bool:
        output, entry = self._existing_output(task)
        if not output or not entry:
            return False
        input = _fingerprint_input(task, entry.input)
        if same := input != UNKNOWN and input.digest == entry.input.digest:
            entry = entry._replace(input=input, locations=self._locations(task) or entry.locations)
        self._record.set_only(self._key(task), entry._replace(output=output))
        assert task.target
        whole = all((picture_folder.beside(task.target) / name).exists() for name in entry.pictures)
        return same and whole and entry.settings == self._settings_digest(task)

    def _check(
        self, task: ReadTask, input: Fingerprint | None = None, new: Fingerprint | None = None
    ) -> None:
        """Raises unless the output may be replaced. `new` is the result, once there is one."""
        assert task.target
        _check_writable(task.target)
        if self._overwrite or not task.target.exists():
            return
        output, ours = self._existing_output(task)
        if output and new and output.digest == new.digest:
            return
        entry = ours or next(iter(self._record.get(self._key(task))), None)
        input = input or _fingerprint_input(task, entry.input if entry else None)
        if input == UNKNOWN and not new:
            return  # reading it will report the error
        if entry is None:  # the record may be lost, so the file is ours if it equals the result
            overwriting.check(task.target, self._format, [input.digest])
            if not new or self._format.spec.sealed:
                return
            cause = "is not in the folder's record, and differs from the result"
        elif input.digest == entry.input.digest:
            if ours:
                return
            raise _EditedError(f"{task.target}: kept, as it was edited; --overwrite replaces it")
        elif set(self._locations(task)) & set(entry.locations):
            if ours:
                return
            cause = "was edited, and this input has changed since"
        elif entry.locations:
            cause = "is the result of another input of that name"
        else:
            cause = "is the result of another input of that name, or of an earlier state of it"
        raise OutputError(f"{task.name}: {task.target} {cause}; --overwrite replaces it")

    def _existing_output(self, task: ReadTask) -> tuple[Fingerprint | None, RecordEntry | None]:
        """The fingerprint of the output, and its entry if it is unchanged since it was written."""
        assert task.target
        entries = self._record.get(key := self._key(task))
        if not (output := of_file(task.target, entries[0].output if entries else None)):
            return None, None
        if all(entry.output.digest != output.digest for entry in entries):
            self._record.refresh()  # another run may have written it
            entries = self._record.get(key)
        return output, next((each for each in entries if each.output.digest == output.digest), None)

    def _locations(self, task: ReadTask) -> tuple[str, ...]:
        """Digests of the input's absolute and relative path. Moving folders may keep either."""
        if task.copy:
            return ()
        folder, name = os.path.split(task.name)
        return tuple(fingerprints.of_values(path, name) for path in self._paths_to(folder))

    def _key(self, task: ReadTask) -> str:
        assert task.target
        return "/".join(task.target.parts[len(self._folder.parts) :])

    def _settings_digest(self, task: ReadTask) -> str:
        named = self._format.spec.names_source
        return fingerprints.of_values(self._settings, task.path) if named else self._settings


def _absolute_and_relative(start: Path, folder: str) -> list[str]:
    """The path of `folder`, and its path relative to `start` if they share a drive."""
    start, paths = Path(os.path.realpath(start)), [Path(os.path.realpath(folder))]
    if paths[0].anchor == start.anchor:
        paths.append(paths[0].relative_to(start, walk_up=True))
    return [path.as_posix() for path in paths]


def _fingerprint_input(task: ReadTask, known: Fingerprint | None = None) -> Fingerprint:
    if not task.copy:
        return of_file(Path(task.name), known) or UNKNOWN
    digest = files.digest(task.copy)
    task.copy.seek(0)
    return Fingerprint(digest)


def _check_writable(path: Path) -> None:
    files.check_writable(path)
    if path.exists() and not path.is_file():  # writing to it could wait for ever
        raise OutputError(f"{path}: cannot be written: it is a pipe, socket or device")

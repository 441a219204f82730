"""A checkpoint on disk: what a run is, and the results that it has had so far, in order.

The folder holds `checkpoint.json` and numbered segments. Each is written once and atomically, so a
run that is killed leaves a shorter checkpoint, never a torn one.
"""

import json
import logging
import shlex
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
import msgspec

from mooreforge.errors import InputError
from mooreforge.evolve.places.nests import OtherRelease, from_plain, to_plain
from mooreforge.files import StrPath, cache_folder, read_text, write_file

FORMAT = "mooreforge-checkpoint/1"
HEADER = "checkpoint.json"
LONG_RUN_SECONDS = 60  # from then on, a run that was given no folder keeps one in the cache
KEPT_DAYS = 30  # in the cache
MAX_BYTES = 4 * 2**30
MAX_SEGMENT_BYTES = 2**27  # unpacked

Describe = Callable[[], Mapping[str, Any]]  # all that decides a run's results, by name

log = logging.getLogger("mooreforge")


class Checkpoint:
    """Read with `recall` until that gives None; only then `record`."""

    def __init__(self, describe: Describe, locks: ExitStack) -> None:
        self.folder: Path | None = None
        self._describe, self._locks = describe, locks
        self._recalled: Iterator[tuple[str, Any]] = iter(())
        self._unsaved: list[msgspec.Raw] = []
        self._unsaved_bytes = self._saved_bytes = self._segments = 0
        self._recording = True
        self._began = time.monotonic()
        self._due = self._began + LONG_RUN_SECONDS

    def use(self, folder: Path) -> None:
        """Go on with the checkpoint in this folder, or begin one."""
        ours = {"format": FORMAT, "mooreforge": version("mooreforge"), **self._describe()}
        ours = msgspec.json.decode(msgspec.json.encode(ours))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._locks.enter_context(filelock.FileLock(folder / "checkpoint.lock", timeout=0))
        except filelock.Timeout:
            raise InputError.at(folder, None, "another run is using this checkpoint") from None
        except OSError as error:
            cause = f"cannot keep a checkpoint folder there: {error.strerror}"
            raise InputError.at(folder, None, cause) from None
        self.folder, self._due = folder, time.monotonic() + 1
        if (folder / HEADER).exists() or self._segment(0).exists():
            _require_same(folder / HEADER, ours)
            log.info("resuming from %s", folder)
            self._recalled = self._read()
        else:
            write_file(folder / HEADER, json.dumps(ours, indent=1) + "\n")
            log.info("checkpointing; to go on after a stop, repeat this with --resume %s",
                     shlex.quote(str(folder)))  # fmt: skip

    def recall(self) -> tuple[str, Any] | None:
        """The next result, after the fingerprint of the work that gave it."""
        return next(self._recalled, None)

    def record(self, work: str, result: Any) -> None:
        if not self._recording:
            return
        entry = msgspec.msgpack.encode((work, to_plain(result)))
        if len(entry) > MAX_SEGMENT_BYTES // 2 or self._saved_bytes > MAX_BYTES:
            self.stop("it has reached its limit of size")
            return
        self._unsaved.append(msgspec.Raw(entry))
        self._unsaved_bytes += len(entry)
        if time.monotonic() >= self._due or self._unsaved_bytes > MAX_SEGMENT_BYTES // 4:
            self.save()

    def save(self) -> None:
        """A full disk ends the checkpoint, not the run."""
        if not self._unsaved:
            return
        data = zlib.compress(msgspec.msgpack.encode(self._unsaved), 1)
        self._unsaved, self._unsaved_bytes = [], 0
        try:
            if self.folder is None:
                self.use(_new_cache_folder())
            write_file(self._segment(self._segments), data)
        except (InputError, OSError) as error:
            self.stop(str(error))
            return
        self._segments += 1
        self._saved_bytes += len(data)
        now = time.monotonic()
        self._due = now + min(max(1, (now - self._began) / 100), 60)

    def stop(self, cause: str = "") -> None:
        """What was recorded stays good; a resumed run does the rest again."""
        if cause and self._recording:
            log.info("the checkpoint ends here: %s", cause)
        self._recording = False

    def _segment(self, number: int) -> Path:
        assert self.folder is not None
        return self.folder / f"checkpoint-{number:06}.bin"

    def _read(self) -> Iterator[tuple[str, Any]]:
        while (path := self._segment(self._segments)).exists():
            try:
                entries = _entries(path)
            except (zlib.error, msgspec.DecodeError, ValueError, TypeError, RecursionError):
                log.info("%s is damaged; doing the work from there on again", path)
                break
            used = yield from _results(path, entries)
            if used < len(entries):
                log.info("another release wrote %s; doing the work from there on again", path)
                self._unsaved = [msgspec.Raw(msgspec.msgpack.encode(e)) for e in entries[:used]]
                break
            self._segments += 1
            self._saved_bytes += path.stat().st_size
        # Whatever lies beyond a gap would not follow on from what is recorded next.
        for later in path.parent.glob("checkpoint-" + "[0-9]" * 6 + ".bin"):
            if later >= path:
                later.unlink()


@contextmanager
def checkpoint(folder: StrPath | None, describe: Describe) -> Iterator[Checkpoint]:
    """One in the cache is removed when the block ends without an exception."""
    with ExitStack() as locks:
        held = Checkpoint(describe, locks)
        if folder is not None:
            held.use(Path(folder))
        try:
            yield held
        finally:
            if held.folder is not None:
                held.save()
    if folder is None and held.folder is not None:
        shutil.rmtree(held.folder, ignore_errors=True)


def _entries(path: Path) -> list[tuple[str, Any]]:
    unpacker = zlib.decompressobj()
    with path.open("rb") as file:
        data = unpacker.decompress(file.read(MAX_SEGMENT_BYTES), MAX_SEGMENT_BYTES)
    if not unpacker.eof:  # only there is the checksum tested
        raise ValueError("cut short or too large")
    return msgspec.msgpack.decode(data, type=list[tuple[str, Any]])


def _results(path: Path, entries: list[tuple[str, Any]]) -> Generator[tuple[str, Any], None, int]:
    """Yield those that this release can use, and return their number."""
    for used, (work, plain) in enumerate(entries):
        try:
            yield work, from_plain(plain)
        except OtherRelease:
            return used
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError.at(path, None, f"it holds no result: {error}") from None
    return len(entries)


def _require_same(header: Path, ours: dict[str, Any]) -> None:
    try:
        theirs = msgspec.json.decode(read_text(header, 2**20), type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError.at(header, None, f"it is no checkpoint: {error}") from None

    def shown(value: Any) -> str:
        return "not set" if value is None else json.dumps(value)

    names = [name for name in ours | theirs if theirs.get(name) != ours.get(name)]
    # Any of these explains all other differences.
    names = [name for name in names if name in ("format", "command")][:1] or names
    if names:
        differences = "; ".join(
            f"{name} was {shown(theirs.get(name))}, and is now {shown(ours.get(name))}"
            for name in names
        )
        cause = (
            f"this is another run's checkpoint: {differences}. Repeat that run, or use a new folder"
        )
        raise InputError.at(header.parent, None, cause)


def _new_cache_folder() -> Path:
    root = cache_folder("checkpoints")
    for old in root.iterdir():
        if time.time() - old.stat().st_mtime > KEPT_DAYS * 86_400:
            shutil.rmtree(old, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=root))

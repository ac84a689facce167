"""The results of the commands: the fields of their structs, with a table of the most important ones."""

from __future__ import annotations

from typing import Any

from . import _native, results
from ._formats import Format, native_format, parsed
from ._requests import warn_of
from ._struct import Struct
from ._tables import Record, Records, Table, Value, View, flat, flat_rows, shown, with_best_case_marked


class Result(Table, Struct):
    def __init__(self, held: _native.Result) -> None:
        warn_of(held.messages, stacklevel=3)
        super().__init__({})
        self.passed = held.passed
        """False if a diff or a check fails, or if a part of the input could not be read."""
        self._held = held
        self.problems = held.messages.problems
        """With `keep_going`, what could not be read."""

    @property
    def data(self) -> dict[str, Any]:
        """The JSON document that the program would print."""
        self._data = self._data or parsed(self.render("json"))
        return self._data

    def render(self, format: Format = "text") -> str:
        """What the program would print in that format. The inputs no longer need to exist."""
        return self._held.render(native_format(format))

    def _rows(self, *columns: str, note: str = "") -> View:
        records = list(map(with_best_case_marked, self.records()))
        return View.of(records, columns, len(records), note)


class Verdict(Result):
    """A result that is true if it passed, so that `assert` shows why it did not."""

    def __bool__(self) -> bool:
        return self.passed


def column_labels(records: list[Record]) -> list[str]:
    """Kernels picked from one file are inputs named "file", "file (2)" and so on, which tells a reader nothing."""
    import re

    labels, origins = ([str(record[key]) for record in records] for key in ("label", "origin"))
    files = {re.sub(r" \(\d+\)$", "", origin) for origin in origins}
    if len(files) > 1 or len({(record["name"], record["arch"]) for record in records}) < len(records):
        return labels
    return [" ".join(label.replace(origin, "").split()) or label for label, origin in zip(labels, origins, strict=True)]


class Comparison(Result, results.Comparison):
    """A record for each column of `sassscope compare`. "differences.registers" is against its base."""

    def records(self) -> list[Record]:
        return flat_rows(self.data["kernels"])

    def _view(self) -> View:
        records = self.records()
        figures = ["duration_ns", "bound", "registers", "stack_bytes", "shared_bytes", "instructions"]
        figures += ["fma_chain_depth", "loads", "stores", "spill_store_bytes", "occupancy_percent"]
        opcodes = sorted({key for record in records for key in record if key.startswith("opcodes.")})
        figures += [key for key in opcodes if len({record.get(key) for record in records}) > 1]

        def cell(record: Record, key: str) -> Value:
            value, base = record.get(key), records[int(record["base"] or 0)].get(key)
            changed = isinstance(value, int) and isinstance(base, int) and value - base
            text = shown(with_best_case_marked(record).get(key))
            return f"{text} ({changed:+})" if changed else text

        known = [key for key in figures if any(record.get(key) is not None for record in records)]
        rows = [[key.removeprefix("opcodes."), *(cell(record, key) for record in records)] for key in known]
        labels = column_labels(records)
        if len(set(labels)) < len(labels):  # Several kernels, each in several builds.
            labels = [f"{record['demangled']}: {record['label']}" for record in records]
        return View(["", *labels], rows, len(rows))


class Analysis(Result, results.Analysis):
    """A record for each kernel, and in `findings` one for each finding."""

    def records(self) -> list[Record]:
        def record(kernel: dict[str, Any]) -> Record:
            ids = " ".join(dict.fromkeys(finding["id"] for finding in kernel.get("findings") or ()))
            return flat(kernel) | {"loops": len(kernel["loops"]), "findings": ids}

        return [record(kernel) for kernel in self.data["kernels"]]

    @property
    def findings(self) -> Records:
        """The findings of all kernels. Within a kernel, the most expensive comes first."""
        rows = [
            {key: kernel[key] for key in ("name", "demangled", "arch")} | flat(finding)
            for kernel in self.data["kernels"]
            for finding in kernel.get("findings") or ()
        ]
        return Records(rows, ["demangled", "arch", "id", "severity", "file", "line", "evidence"])

    def _view(self) -> View:
        figures = ("registers", "instructions", "loops", "spills.store_bytes", "occupancy.fraction", "findings")
        return self._rows("demangled", "arch", *figures)


class Prediction(Result, results.Prediction):
    """A record for each launch that was predicted."""

    def records(self) -> list[Record]:
        def record(kernel: dict[str, Any]) -> Record:
            return flat(kernel) | {"findings": " ".join(finding["id"] for finding in kernel["findings"])}

        return [record(kernel) for kernel in self.data["kernels"]]

    def _view(self) -> View:
        measured = ["measured_ns"] if any(kernel["measured_ns"] for kernel in self.data["kernels"]) else []
        return self._rows(
            "demangled", "gpu", "duration_ns", *measured, "bound", "calibrated", "data_dependent", "findings"
        )


class Diff(Verdict, results.Diff):
    """A record for each kernel, unchanged ones too. It passes if all are identical or relocated."""

    def records(self) -> list[Record]:
        def record(kernel: dict[str, Any]) -> Record:
            reasons = "; ".join(reason["text"] for reason in kernel.get("reasons") or ())
            return flat({key: value for key, value in kernel.items() if key != "alignment"}) | {"reasons": reasons}

        return [record(kernel) for kernel in self.data["kernels"]]

    def _view(self) -> View:
        records = sorted(self.records(), key=lambda record: record["verdict"] in ("identical", "relocated"))
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in self.summary.items() if count)
        return View.of(records, ["verdict", "arch", "old", "new", "reasons"], len(records), f"{counts}.")


class Check(Verdict, results.Check):
    """A record for each failure."""

    def records(self) -> list[Record]:
        return [flat(failure) for failure in self.data["failures"]]

    def _view(self) -> View:
        return self._rows("demangled", "arch", "rule", "message", note=self.summary)


class Disassembly(Result, results.Disassembly):
    """A record for each instruction, padding included."""

    def records(self) -> list[Record]:
        return [
            {"name": kernel["name"], "arch": kernel["arch"]} | flat(instruction)
            for kernel in self.data["kernels"]
            for instruction in kernel["instructions"]
        ]

    def _view(self) -> View:
        return self._rows("name", "arch", "address", "text")


class Installation(Result, results.Installation):
    """A record for each component that `sassscope doctor` looks for."""

    def records(self) -> list[Record]:
        return [flat(component) for component in self.data["components"]]

    def _view(self) -> View:
        return self._rows("name", "found", "version", "provenance", "path")

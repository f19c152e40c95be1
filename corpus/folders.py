"""The folder that holds one finding: its name and its files."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from corpus.codec import dump_json, read_record
from corpus.format1 import upgraded
from corpus.records import Finding

RECORD = "finding.json"
CASE = "case.mlir"
_TEXT_FILES = {"case": CASE, "original": "original.mlir", "output": "output.txt"}


def slug(text: str, limit: int = 48) -> str:
    """The first whole words of `text` that fit in `limit`, fit for a file name."""
    words = "-".join(re.findall("[a-z0-9]+", text.lower()))
    return words if len(words) <= limit else words[: limit + 1].rsplit("-", 1)[0][:limit]


def folder_name(finding: Finding) -> str:
    kind, title = finding.reproducer.kind, finding.reproducer.title.replace("tosa.", "")
    return f"{slug(f'{kind} {slug(title).removeprefix(kind)}')}-{slug(finding.id)}"


def vacant(path: Path) -> Path:
    """`path`, with a number after it if something is there already."""
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{path.name}-{number}")
    return candidate


def finding_folders(parent: Path) -> list[Path]:
    """Includes those that format 1 nested. A case with no record counts, to report the loss."""
    folders = []
    for entry in sorted(parent.iterdir(), key=str):
        if (entry / RECORD).exists() or (entry / CASE).exists():
            folders.append(entry)
            if (entry / "variants").is_dir():
                folders += finding_folders(entry / "variants")
    return folders


def read_finding(folder: Path, outer: Finding | None = None) -> Finding:
    """`outer` is the finding whose folder this one is in."""

    def complete(fields: Any) -> object:
        if "sighting" in fields:
            fields = upgraded(fields, outer)
        for field, name in _TEXT_FILES.items():
            fields["reproducer"][field] = (folder / name).read_bytes().decode(errors="replace")
        return fields

    return read_record(Finding, folder / RECORD, complete)


def changed_files(folder: Path, finding: Finding, before: Finding | None = None) -> dict[Path, str]:
    """What to write into a folder that holds `before`, for it to hold `finding`."""
    fields = asdict(finding)
    del fields["variants"]
    files = {}
    for field, name in _TEXT_FILES.items():
        text = fields["reproducer"].pop(field)
        if before is None or text != getattr(before.reproducer, field):
            files[folder / name] = text
    return files | {folder / RECORD: dump_json(fields)}

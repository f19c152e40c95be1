"""Stack traces, as LLVM's signal handler and the sanitizers print them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Frame:
    module: str  # the file name of the binary or library; "" where debug info replaced it
    function: str | None  # without arguments or return type
    place: str  # the address within its page, which ASLR leaves alone


@dataclass(frozen=True)
class Stack:
    frames: tuple[Frame, ...]  # below the machinery that reported the crash
    wild: bool  # the top frame, which is left out, was in no module
    depth: int  # how many frames were printed


@dataclass(frozen=True)
class _Line:
    number: int
    address: int
    module: str
    function: str | None
    source: str = ""


# `#4 0x7f.. f(int) (/lib/libMLIR.so+0x59ad2dd)` or `#4 0x7f.. in f(int) /src/Ops.cpp:12:3`
_SYMBOLIZED = re.compile(r" *#(\d+) +0x([0-9a-f]+)(?: in)?(.*)")
_MODULE = re.compile(r" \(([^()]*)\+0x[0-9a-f]+\)(?: \(BuildId: \w+\))?$")
_SOURCE = re.compile(r" (\S+:\d+|[./]\S*/\S+)$")
# `4  libMLIR.so 0x00007f.. f(int) + 2301`
_DLADDR = re.compile(r"(\d+) +(.*?) *0x([0-9a-f]{8,16})(?: (.*) \+ -?\d+)?")
_LONGEST_LINE = 1 << 16

_SYSTEM_MODULE = re.compile(
    r"lib(c|pthread|stdc\+\+|c\+\+|c\+\+abi|gcc_s|[almt]san|ubsan|clang_rt|system_\w+)[.-]"
)
_SYSTEM_SOURCE = re.compile(
    r"(^\./|/glibc[^/]*/)(nptl|signal|stdlib|assert|intl|string|malloc|libio|debug)/"
    r"|/sysdeps/|/libsanitizer/|/compiler-rt/"
)
_TRAMPOLINES = ("__restore_rt", "_sigtramp", "__kernel_rt_sigreturn")
_MACHINERY = re.compile(
    r"(__GI_|__interceptor_|__(a|ub|m|t)san|__sanitizer|__pthread_kill|__assert|__cxa_|__cxxabi)"
    r"|(raise|gsignal|abort|pthread_kill|std::terminate|std::__glibcxx_assert_fail)$"
    r"|std::__throw_|__gnu_cxx::__verbose_terminate"
    r"|llvm::(llvm_unreachable_internal|report_fatal_error|report_bad_alloc_error|reportFatal)"
)
_LIBC_SPAN = 1 << 24

_OPERATOR = re.compile(r"\boperator(\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?| )")
_ANONYMOUS = "(anonymous namespace)"
_QUALIFIERS = re.compile(r"( const| volatile| &&?| \[clone [^\]]*\]| \(\.[\w.]+\))+$")


def read_stack(text: str, *, from_handler: bool, llvm_aborted: bool = False) -> Stack:
    """The first trace in `text`. One printed by a signal handler starts with the handler.

    With `llvm_aborted`, the caller of `abort` is LLVM's error reporter, even if it has no name.
    """
    lines = _first_trace(text)
    depth = len(lines)
    trampoline = next(filter(_is_trampoline, lines), None) if from_handler else None
    if trampoline:
        lines = lines[lines.index(trampoline) + 1 :]
    # The unwinder stops at the handler when the jump was to address zero.
    wild = _is_wild(lines[0], trampoline) if lines else trampoline is not None
    tame = list(dropwhile(_is_system, (line for line in lines if not _is_wild(line, trampoline))))
    if llvm_aborted:
        tame = list(dropwhile(_is_unnamed_in_llvm, tame[1:]))
    frames = tuple(
        Frame(
            line.module, line.function and _bare_name(line.function), f"{line.address % 4096:03x}"
        )
        for line in dropwhile(_is_machinery, tame)
    )
    return Stack(frames, wild, depth)


def _first_trace(text: str) -> Sequence[_Line]:
    trace: list[_Line] = []
    for line in filter(None, map(_read_line, text.split("\n"))):
        if trace and line.number <= trace[-1].number:
            break
        trace.append(line)
    return trace


def _read_line(text: str) -> _Line | None:
    text = text[:_LONGEST_LINE].rstrip()
    if match := _DLADDR.fullmatch(text):
        module = "" if match[2] in ("(error)", "(null)") else match[2]
        return _Line(int(match[1]), int(match[3], 16), module, match[4])
    if not (match := _SYMBOLIZED.fullmatch(text)):
        return None
    rest, module, source = match[3].removesuffix(" (<unknown module>)"), "", ""
    if found := _MODULE.search(rest):
        rest, module = rest[: found.start()], PurePosixPath(found[1]).name
    elif found := _SOURCE.search(rest):
        rest, source = rest[: found.start()], found[1]
    return _Line(int(match[1]), int(match[2], 16), module, rest.strip() or None, source)


def _is_trampoline(line: _Line) -> bool:
    """The C library's frame between a signal handler and the code that it interrupted."""
    return line.function in _TRAMPOLINES or (
        line.function is None and line.module.startswith(("libc.", "libc-", "libpthread", "linux-"))
    )


def _is_wild(line: _Line, trampoline: _Line | None) -> bool:
    if not (line.module or line.function or line.source):
        return True
    # Where dladdr fails, older releases print the module of the frame before.
    return (
        trampoline is not None
        and bool(line.module)
        and line.module == trampoline.module
        and abs(line.address - trampoline.address) > _LIBC_SPAN
    )


def _is_system(line: _Line) -> bool:
    return bool(_SYSTEM_MODULE.match(line.module) or _SYSTEM_SOURCE.search(line.source))


def _is_unnamed_in_llvm(line: _Line) -> bool:
    return line.function is None and line.module.startswith("libLLVM")


def _is_machinery(line: _Line) -> bool:
    return _is_system(line) or bool(_MACHINERY.match(line.function or ""))


def _bare_name(signature: str) -> str:
    """`void ns::f<int>(int) const` gives `ns::f<int>`."""
    # Demanglers differ over the space in `> >`.
    signature = re.sub(r"> (?=>)", ">", _QUALIFIERS.sub("", signature))
    # Blank out the brackets and spaces that are part of a name, keeping every index.
    masked = _OPERATOR.sub(lambda match: "_" * len(match[0]), signature)
    masked = masked.replace(_ANONYMOUS, "_" * len(_ANONYMOUS)).replace(") const::", ")______::")
    start, end, depth = 0, len(masked), 0
    for index, character in enumerate(masked):
        if character in "(<[{":
            if depth == 0 and character == "(" and masked.endswith(")"):
                end = index
            depth += 1
        elif character in ")>]}":
            depth -= 1
        elif character == " " and depth == 0 and masked[index + 1 : index + 2] != "<":
            start = index + 1
    return signature[start:end] or signature

"""Each file in logs/ is an exit status and the stderr of a real run: see logs/faults.cpp."""

from pathlib import Path

import pytest

from oracles.driver.crashes import Crash, parse_crash
from oracles.driver.process import execute

LOGS = Path(__file__).parent / "logs"
RESHAPE = "mlir::tosa::ReshapeOp::inferReturnTypeComponents"
ASSERTION = 'index < N && "invalid index for shaped type"'
RANGE = "std::out_of_range: vector::_M_range_check: __n (which is N) >= this->size() (which is N)"
OVERFLOW = "signed integer overflow: N + N cannot be represented in type 'int'"

# The reason, the message, and the top frame's function or else its module.
EXPECTED = {
    "16-offsets": ("SIGSEGV", "", "mlir-opt"),
    "16-symbolized": ("SIGSEGV", "", "mlir-opt"),
    "17-names": ("SIGSEGV", "", "mlir::tosa::TileOp::inferReturnTypeComponents"),
    "22-names": ("SIGFPE", "", RESHAPE),
    "22-null-call": ("SIGSEGV", "", None),
    "22-quoted-words": None,
    "22-symbolized": ("SIGFPE", "", RESHAPE),
    "asan-heap": ("AddressSanitizer", "heap-buffer-overflow READ", "demo::fold"),
    "asan-heap-offsets": ("AddressSanitizer", "heap-buffer-overflow READ", "faults"),
    "asan-null": ("SIGSEGV", "", "demo::fold"),
    "asan-recursion": ("stack overflow", "", "faults"),
    "assertion": ("assertion", ASSERTION, "demo::element<int>"),
    "assertion-debug-info": ("assertion", ASSERTION, "demo::element<int>"),
    "exception": (
        "uncaught exception",
        RANGE,
        "std::vector<int, std::allocator<int>>::_M_range_check",
    ),
    "fatal": ("LLVM ERROR", "Failed to infer result type(s).", "demo::fold"),
    "fatal-exit": ("LLVM ERROR", "cannot open PATH", None),
    "iree-opt": ("SIGFPE", "", "libIREECompiler.so"),
    "null-debug-info": ("SIGSEGV", "", "demo::fold"),
    "recursion": ("stack overflow", "", "demo::even"),
    "tosa-opt": ("SIGFPE", "", "tosa-opt"),
    "ubsan": ("UndefinedBehaviorSanitizer", OVERFLOW, "demo::fold"),
    "unreachable": ("UNREACHABLE", "bad kind N", "demo::fold"),
    "wild": ("SIGSEGV", "", None),
    "wild-debug-info": ("SIGSEGV", "", None),
}


def read_log(name):
    status, _, stderr = (LOGS / f"{name}.log").read_text().partition("\n")
    return int(status.removeprefix("exit ")), stderr


@pytest.mark.parametrize("name", sorted(log.stem for log in LOGS.glob("*.log")))
def test_real_log(name):
    crash = parse_crash(*read_log(name))
    top = crash.frames[0] if crash and crash.frames else None
    summary = crash and (crash.reason, crash.message, top and (top.function or top.module))
    assert summary == EXPECTED[name]
    assert bool(crash and crash.wild) == name.startswith(("wild", "22-null-call"))


@pytest.mark.parametrize("pair", [("16-offsets", "16-symbolized"), ("22-names", "22-symbolized")])
def test_symbols_do_not_change_the_top_frames(pair):
    first, second = (parse_crash(*read_log(name)).frames[:5] for name in pair)
    assert first == second


@pytest.mark.parametrize(("status", "reason"), [(136, "SIGFPE"), (248, "SIGFPE"), (1, "signal")])
def test_a_launcher_may_change_the_status(status, reason):
    crash = parse_crash(status, read_log("22-names")[1])
    assert (crash.reason, crash.frames[0].function) == (reason, RESHAPE)


@pytest.mark.parametrize("status", [0, 1, 2, -9, -15, -2, -1, 137, 247])
def test_exits_and_kills_are_not_crashes(status):
    assert parse_crash(status, '<stdin>:1:1: error: "LLVM ERROR: Stack dump"\n') is None


def test_a_signal_without_a_log():
    assert parse_crash(-11, "") == Crash("SIGSEGV", "", ())


@pytest.mark.parametrize(
    ("signature", "name"),
    [
        ("void a::f<int (*)(char), b<c>>(int) const", "a::f<int (*)(char), b<c>>"),
        ("(anonymous namespace)::P::run() (.cold)", "(anonymous namespace)::P::run"),
        ("a::f(int)::$_0::operator()(long) const", "a::f(int)::$_0::operator()"),
        ("a::f() const::'lambda'(int)::operator()(int)", "a::f() const::'lambda'(int)::operator()"),
        ("a::S& a::operator<<<int>(a::S&, int)", "a::operator<<<int>"),
        ("a::T::operator bool() const", "a::T::operator bool"),
        ("main", "main"),
    ],
)
def test_function_names(signature, name):
    crash = parse_crash(-11, f"0  mlir-opt 0x000055636eee6393 {signature} + 12\n")
    assert crash.frames[0].function == name


SHORT_TILE = """func.func @f(%a: tensor<2x3xf32>) {
  %0 = "tosa.tile"(%a) {multiples = array<i64>} : (tensor<2x3xf32>) -> tensor<?x?xf32>
  return
}"""
DEEP_ATTRIBUTE = f"module attributes {{a.b = {'[' * 200_000}}} {{}}"


@pytest.mark.parametrize(
    ("release", "program", "reason"),
    [
        (16, SHORT_TILE, "SIGSEGV"),
        (17, SHORT_TILE, "SIGSEGV"),
        (22, DEEP_ATTRIBUTE, "stack overflow"),
    ],
    ids=["16", "17", "22"],
)
def test_a_crash_is_the_same_on_every_run(mlir_opt, release, program, reason):
    runs = [execute([str(mlir_opt(release)), "--tosa-infer-shapes"], program) for _ in range(4)]
    (crash,) = {parse_crash(run.returncode, run.stderr) for run in runs}
    assert crash.reason == reason
    assert len(crash.frames) >= 3

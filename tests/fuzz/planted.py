"""A thin wrapper that plants faults in a real mlir-opt, by editing its input line by line."""

import os
import re
import sys
import time

SEPARATOR = "// -----\n"


def drops_tensor_reshape(text, flags):
    """Equal dynamic types are taken to mean equal shapes."""
    if "canonicalize" not in flags:
        return text
    pattern = (
        r'"?tensor\.reshape"?[ (](%\w+)(?:, |\()(%\w+)\) : '
        r"\((tensor<[^\n]*?\?[^\n]*?>), tensor<\w+>\) -> \3$"
    )

    def drop(match):
        before = text[text.rfind("func.func", 0, match.start()) : match.start()]
        if not re.search(rf'{match[2]} = "?tensor\.from_elements.*%arg', before):
            return match[0]
        return f'"tensor.cast"({match[1]}) : ({match[3]}) -> {match[3]}'

    return re.sub(pattern, drop, text, flags=re.M)


def forgets_rounding(text, flags):
    """A wrong result that changes one attribute and nothing else."""
    return text.replace("{round = true}", "{round = false}") if "canonicalize" in flags else text


def prints_a_stray_word(output, flags):
    """An invalid output: it does not parse again."""
    if "tosa-infer-shapes" not in flags:
        return output
    return re.sub(r"(tosa\.bitwise_xor %\w+), (.*xi16>)$", r"\1 and \2", output, flags=re.M)


def refuses_clz_of_rank_three(text, flags):
    pattern = r'("?tosa\.clz"?.*-> )tensor<\d+x\d+x\d+xi32>$'
    return re.sub(pattern, lambda m: m[0].replace("tosa.clz", "tosa.clz_"), text, flags=re.M)


def ignores_a_negative_axis(text, flags):
    """A missing check."""
    return re.sub(r"(tosa\.reverse.*axis = )-\d+", r"\g<1>0", text)


def raises_the_floor_of_clamp(text, flags):
    """A wrong result with ordinary numbers, whatever becomes of NaNs."""
    pattern = r"(tosa\.clamp.*min_val = )-[\d.]+(e[-+]\d+)? : f32"
    return re.sub(pattern, r"\g<1>-0.0 : f32", text) if "canonicalize" in flags else text


def _fatal(kind, operator, passes):
    def fault(chunk, flags):
        return kind if passes in flags and re.search(operator, chunk) else None

    return fault


def _fail_an_assertion():
    os.write(2, b"mlir-opt: Lowering.cpp:1: void lower(): Assertion `isRanked' failed.\n")
    os.abort()


def _fickle(chunk, flags):
    """Aborts only among other inputs, until a file beside the compiler says otherwise."""
    always = os.path.exists(sys.argv[0] + ".always")  # noqa: PTH110 (pathlib is slow to import)
    is_met = "tosa.ceil" in chunk and "canonicalize" in flags
    return os.abort if is_met and (always or "--split-input-file" in flags) else None


def _eat_memory():
    hoard = []
    while True:
        hoard.append(b"x" * (1 << 26))


def _flood():
    while True:
        os.write(2, b"again\n" * 100_000)


def _fork_and_sleep():
    os.fork()
    time.sleep(1000)


ON_INPUT = (
    drops_tensor_reshape,
    forgets_rounding,
    refuses_clz_of_rank_three,
    ignores_a_negative_axis,
    raises_the_floor_of_clamp,
)
FATAL = {
    "aborts": _fatal(os.abort, r"tosa\.ceil.*bf16", "tosa-to-linalg"),
    "aborts_on_all": _fatal(os.abort, r"tosa\.", ""),
    "asserts_on_floats": _fatal(_fail_an_assertion, r"tosa\.reverse.*xb?f\d+>", "canonicalize"),
    "asserts_on_integers": _fatal(_fail_an_assertion, r"tosa\.reverse.*xi\d\d>", "canonicalize"),
    "asserts": _fatal(_fail_an_assertion, r"tosa\.floor.*tensor<\*", "canonicalize"),
    "fickle": _fickle,
    "passes_fail": _fatal(lambda: os._exit(1), r"tosa\.", "pass-pipeline"),
    "passes_print_nothing": _fatal(lambda: os._exit(0), r"tosa\.", "pass-pipeline"),
    "forks_and_sleeps": _fatal(_fork_and_sleep, r"tosa\.floor", "canonicalize"),
    "eats_memory": _fatal(_eat_memory, r"tosa\.floor", "canonicalize"),
    "floods": _fatal(_flood, r"tosa\.floor", "canonicalize"),
}


def main(real, faults):
    flags = " ".join(sys.argv[1:])
    text = "" if "--help" in flags or "--version" in flags else sys.stdin.read()
    for fault in ON_INPUT:
        if fault.__name__ in faults:
            text = fault(text, flags)
    chunks, ending = text.split(SEPARATOR), None
    for index, chunk in enumerate(chunks):
        endings = [FATAL[name](chunk, flags) for name in faults if name in FATAL]
        if ending := next(filter(None, endings), None):
            del chunks[index:]
            break
    status = 0
    if chunks:
        status, output = _run(real, SEPARATOR.join(chunks))
        if prints_a_stray_word.__name__ in faults:
            output = prints_a_stray_word(output, flags)
        sys.stdout.write(output)
        sys.stdout.flush()
    if ending:
        ending()
    if status < 0:
        os.kill(os.getpid(), -status)
    os._exit(status)


def _run(real, text):
    """Without `subprocess`, which takes longer to import than the compiler takes to start."""
    source, output = os.memfd_create("in"), os.memfd_create("out")
    os.pwrite(source, text.encode(), 0)
    streams = [(os.POSIX_SPAWN_DUP2, source, 0), (os.POSIX_SPAWN_DUP2, output, 1)]
    child = os.posix_spawn(real, [real, *sys.argv[1:]], os.environ, file_actions=streams)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return status, os.pread(output, os.fstat(output).st_size, 0).decode(errors="replace")

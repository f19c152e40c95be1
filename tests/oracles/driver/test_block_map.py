import shutil

import pytest

from oracles.driver.block_map import _block_starts, block_map
from oracles.driver.block_summary import summarize
from oracles.driver.build import find_build


def test_blocks_start_at_branch_targets_and_after_branches_but_not_in_padding():
    code = bytes.fromhex(
        "85ff"  # 0: test edi, edi
        "7408"  # 2: je 12
        "e8f7ffffff"  # 4: call 0
        "c3"  # 9: ret
        "6690"  # 10: nop
        "31c0"  # 12: xor eax, eax
        "ffc0"  # 14: inc eax
        "75fc"  # 16: jne 14
        "ebf1"  # 18: jmp 5, which is inside an instruction
        "cc"  # 20: int3
    )
    assert _block_starts(code, 0x1000) == [0x1000 + n for n in (0, 4, 12, 14, 18)]


@pytest.mark.parametrize("release", [16, 19, 21, 22])
def test_the_lowering_is_found_in_static_shared_and_stripped_builds(mlir_opt, release):
    blocks = block_map(find_build(mlir_opt(release)).files)
    totals = {share.name: share.total for share in summarize(blocks, []).components}
    assert totals["tosa-to-linalg"] > 1000
    assert 20_000 < len(blocks) == sum(totals.values()) < 150_000
    for file in blocks.files:
        assert (file.addresses[1:] > file.addresses[:-1]).all()


def test_a_reached_function_counts_for_its_component(mlir_opt):
    blocks = block_map(find_build(mlir_opt(22)).files)
    verify = next(f for f in blocks.functions if f.name == "mlir::tosa::ConcatOp::verify()")
    assert blocks.function_of(verify.blocks[0]) == blocks.function_of(verify.blocks[-1]) == verify
    summary = summarize(blocks, verify.blocks)
    reached = {share.name: share.reached for share in summary.components if share.reached}
    assert reached == {"verifier": len(verify.blocks)}

    nearly_all = summarize(blocks, set(range(len(blocks))) - set(verify.blocks))
    assert (nearly_all.functions[0].name, nearly_all.functions[0].reached) == (verify.name, 0)


def test_files_with_no_tosa_code_are_left_out(tmp_path):
    script = tmp_path / "mlir-opt"
    script.write_text("#!/bin/sh\n# tosa\n")
    assert block_map([script, tmp_path / shutil.which("sh")]).files == ()

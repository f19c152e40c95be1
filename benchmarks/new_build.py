"""The CPU time that a build costs the first time it is used, and each time after that.

python benchmarks/new_build.py [--mlir-opt 16 22 iree-opt]
"""

import argparse
import os
import resource
import tempfile

from oracles.driver.block_map import block_map
from oracles.driver.locate import locate
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits


def cpu_seconds() -> float:
    both = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return sum(sum(resource.getrusage(whose)[:2]) for whose in both)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlir-opt", nargs="+", default=["16", "21", "22", "tosa-opt", "iree-opt"])
    paths = [locate(request) for request in parser.parse_args().mlir_opt]
    print("| build | blocks | identify and probe | map | both, when cached |")
    for path in paths:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["XDG_CACHE_HOME"] = cache
            began = cpu_seconds()
            compiler = open_compiler(path, Limits())
            probed = cpu_seconds()
            blocks = block_map(compiler.files)
            mapped = cpu_seconds()
            block_map(open_compiler(path, Limits()).files)
            times = probed - began, mapped - probed, cpu_seconds() - mapped
        print(f"| {compiler.label} | {len(blocks):,} |", *(f"{time:.2f} s |" for time in times))


if __name__ == "__main__":
    main()

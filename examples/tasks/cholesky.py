"""A blocked Cholesky factorisation, as tasks for a pool of processes.

    ranktrace record -- python3 cholesky.py [BLOCKS [BLOCK_SIZE [WORKERS]]]
"""

from __future__ import annotations

import math
import operator
import sys
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from typing import Callable, Iterator, List, Tuple

import ranktrace

Block = List[List[float]]
# Task (i, j, k) is step k on the block in row i and column j.
Step = Tuple[int, int, int]


def dot(a: list[float], b: list[float]) -> float:
    return math.fsum(map(operator.mul, a, b))


def potrf(a: Block) -> Block:
    factor: Block = []
    for i, row in enumerate(a):
        found = trsm([row[:i]], factor)[0]
        factor.append(found + [math.sqrt(row[i] - dot(found, found))])
    return factor


def trsm(b: Block, factor: Block) -> Block:
    result: Block = [[] for _ in b]
    for row, found in zip(b, result):
        for value, lower in zip(row, factor):
            found.append((value - dot(found, lower)) / lower[-1])
    return result


def gemm(c: Block, a: Block, b: Block) -> Block:
    return [[value - dot(left, right) for value, right in zip(row, b)] for row, left in zip(c, a)]


def syrk(c: Block, a: Block) -> Block:
    return gemm(c, a, a)


def plan(blocks: int) -> Iterator[tuple[Step, Callable[..., Block], list[Step]]]:
    """Each task with its kernel, and the tasks whose results it takes."""
    for k in range(blocks):
        yield (k, k, k), potrf, [(k, k, k - 1)]
        for i in range(k + 1, blocks):
            yield (i, k, k), trsm, [(i, k, k - 1), (k, k, k)]
            yield (i, i, k), syrk, [(i, i, k - 1), (i, k, k)]
            for j in range(k + 1, i):
                yield (i, j, k), gemm, [(i, j, k - 1), (i, k, k), (j, k, k)]


def run(step: Step, kernel: Callable[..., Block], *inputs: Block) -> Block:
    with ranktrace.task(kernel.__name__, id=step):
        return kernel(*inputs)


@ranktrace.region
def factorise(results: dict[Step, Block], blocks: int, size: int, workers: int) -> None:
    waiting = {step: (kernel, needs) for step, kernel, needs in plan(blocks)}
    for step, (_, needs) in waiting.items():
        ranktrace.submit(step, {need: 8 * size * size for need in needs if need in waiting})
    running: dict[Future[Block], Step] = {}
    with ProcessPoolExecutor(workers) as pool:
        while waiting or running:
            with ranktrace.phase("schedule"):
                for step, (kernel, needs) in list(waiting.items()):
                    if all(need in results for need in needs):
                        del waiting[step]
                        inputs = [results[need] for need in needs]
                        running[pool.submit(run, step, kernel, *inputs)] = step
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                results[running.pop(future)] = future.result()


def main(blocks: int = 6, size: int = 48, workers: int = 2) -> int:
    # The factor of the matrix min(row, column) + 1 is all ones.
    results = {(i, j, -1): [[min(i * size + row, j * size + column) + 1.0
                             for column in range(size)] for row in range(size)]
               for i in range(blocks) for j in range(i + 1)}
    factorise(results, blocks, size, workers)
    error = sum(abs(value - 1) for i in range(blocks) for j in range(i + 1)
                for row in results[i, j, j] for value in row)
    print(f"order {blocks * size}, error {error:g}")
    return 0 if error < 1e-6 else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

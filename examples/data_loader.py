"""Feeds a training loop from several workers: python data_loader.py FOLDER

`Batches` has the shape of PyTorch's IterableDataset, whose workers learn their number from
`torch.utils.data.get_worker_info()`.
"""

import multiprocessing
import random
import sys
from collections.abc import Iterator
from multiprocessing.queues import Queue

import pyarrow as pa

import lakesift

WORKERS = 2


class Batches:
    def __init__(self, scan: lakesift.Scan) -> None:
        self.splits = scan.splits("64MB")

    def of_worker(self, worker: int, epoch: int) -> Iterator[pa.RecordBatch]:
        # Every worker draws the same order, and takes its own share of it.
        order = random.Random(epoch).sample(self.splits, len(self.splits))
        for number, split in enumerate(order):
            if number % WORKERS == worker:
                yield from split.read().batches(shuffle=epoch * len(order) + number)


def work(batches: Batches, worker: int, epoch: int, queue: "Queue[pa.RecordBatch | None]") -> None:
    try:
        for batch in batches.of_worker(worker, epoch):
            queue.put(batch)
    finally:
        queue.put(None)


def load(batches: Batches, epoch: int) -> Iterator[pa.RecordBatch]:
    context = multiprocessing.get_context("spawn")
    queue: Queue[pa.RecordBatch | None] = context.Queue(4 * WORKERS)
    workers = [
        context.Process(target=work, args=(batches, worker, epoch, queue), daemon=True)
        for worker in range(WORKERS)
    ]
    for process in workers:
        process.start()
    for _ in workers:
        while (batch := queue.get()) is not None:
            yield batch
    for process in workers:
        process.join()
        if process.exitcode:
            raise RuntimeError("a worker failed")


def main(folder: str) -> None:
    columns = ["latency_ms", "status >= 500 AS failed"]
    batches = Batches(lakesift.scan(folder, columns, batch_rows=1024, threads=1))
    for epoch in range(2):
        print(f"epoch {epoch}: {sum(map(len, load(batches, epoch)))} rows")


if __name__ == "__main__":
    main(sys.argv[1])

"""Multiply and reduce a matrix that no one device holds, on a local Dask cluster.

python examples/dask_cluster.py
python examples/dask_cluster.py --scheduler tcp://10.0.0.1:8786 --rows 1000000
"""

import argparse
import contextlib

import dask.array as da
import numpy as np
from distributed import Client

import clarray as xp
from clarray.dask import LocalCluster

COLUMNS, CHUNK_ROWS = 512, 2048


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=65536)
    parser.add_argument("--workers", type=int, default=2, help="they take the devices in turn")
    parser.add_argument("--device-memory", default="64MB", help="the limit for each worker")
    parser.add_argument("--scheduler", help="join a running cluster instead of starting one")
    args = parser.parse_args()

    with contextlib.ExitStack() as stack:
        cluster = args.scheduler or stack.enter_context(
            LocalCluster(n_workers=args.workers, device_memory_limit=args.device_memory)
        )
        client = stack.enter_context(Client(cluster))
        client.wait_for_workers(1)
        for address, device in client.run(lambda: str(xp.empty(0).device)).items():
            print(f"{address}: {device}")

        shape, chunks = (args.rows, COLUMNS), (CHUNK_ROWS, COLUMNS)
        host = da.random.default_rng(0).standard_normal(shape, chunks=chunks).astype(np.float32)
        print(f"Covariance of a {args.rows} x {COLUMNS} matrix ({host.nbytes / 1e6:.0f} MB)")

        results = []
        for name, a in (("clarray", host.to_backend("clarray")), ("NumPy", host)):
            centred = a - a.mean(axis=0)
            results.append((centred.T @ centred / (args.rows - 1)).compute())
            kind = type(results[-1])
            print(f"{name:>8} chunks give a {kind.__module__}.{kind.__name__}")

    np.testing.assert_allclose(np.asarray(results[0]), results[1], atol=1e-4)
    print("The results agree.")


if __name__ == "__main__":
    main()

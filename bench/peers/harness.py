"""Runs the one job that bench/peers.ts describes in the first argument, and prints its result as JSON."""

import importlib
import json
import sys
from time import perf_counter

import numpy as np

job = json.loads(sys.argv[1])


def repeat_timed(work, min_runs, min_ms):
    times = []
    end = perf_counter() + min_ms / 1000
    while len(times) < min_runs or perf_counter() < end:
        start = perf_counter()
        work()
        times.append(1000 * (perf_counter() - start))
    return times


def measure(work):
    timing = job["timing"]
    repeat_timed(work, 1, timing["warmUpMs"])
    return {"times": repeat_timed(work, timing["minRuns"], timing["measureMs"])}


def measure_adaptively(work):
    first = repeat_timed(work, 1, 0)
    return {"times": first} if first[0] > job["timing"]["onceAboveMs"] else measure(work)


if __name__ == "__main__":
    module, function = job["task"].split(".")
    matrix = np.fromfile(job["file"], job["dtype"]).reshape(job["rows"], job["cols"])
    print(json.dumps(getattr(importlib.import_module(module), function)(matrix, *job["args"])))

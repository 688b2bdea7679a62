"""Runs random programs before and after each pass, and demands that they behave alike.

`generator` or `tensors` writes a program from a seed, `oracle` executes it, and `check` compares the runs.
It also holds the memory report to the peak that the oracle measures.
For a long run: `PYTHONPATH=tests python -m differential --programs 10000 --jobs 2`, and again with `--kind tensor`.
"""

"""Prints the tables of docs/performance.md."""

import argparse

from .versus import versus

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--peer-python", required=True, help="the Python of an environment that has DyNet")
parser.add_argument("--rounds", type=int, default=5, help="turns that each side takes")
options = parser.parse_args()
for line in versus(options.peer_python, options.rounds):
    print(line, flush=True)

name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  pinned:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: runner.os == 'Windows'
        run: choco install make --no-progress
      - run: make --keep-going lint test PYTHON=python

  # The two ends of what setup.cfg allows.
  ranges:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { versions: floors, python: "3.11" }
          - { versions: newest, python: "3.15" }
    name: ${{ matrix.versions }}
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: matrix.versions == 'floors'
        name: Hold every dependency to its floor
        run: |
          sed -nE 's/^ +([a-z-]+)(\[.*\])?>=([0-9.]+).*/\1==\3/p' setup.cfg | tee "$RUNNER_TEMP/floors.txt"
          echo "PIP_CONSTRAINT=$RUNNER_TEMP/floors.txt" >> "$GITHUB_ENV"
      - run: python -m pip install --prefer-binary ".[dev,cluster,code,transformers,tsne]"
      - run: python -m pytest -n 2 --dist worksteal

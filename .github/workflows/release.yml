# Builds a wheel and an archive of the program for each system, each on a machine that can then run it.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: stable
          manylinux: "2_28"
          args: --release --out dist
      # On Linux the wheel is built in a container, which may leave `dist` to root.
      - run: python -c "import shutil; shutil.copytree('dist', 'packed')"
      - run: python release/pack.py packed
      - uses: actions/upload-artifact@v4
        with:
          name: veduta-${{ matrix.runner }}
          path: packed

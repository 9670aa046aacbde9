name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      OMP_NUM_THREADS: "1"
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - name: Install PyTorch without CUDA
        if: runner.os == 'Linux'
        run: python -m pip install -c constraints.txt torch --index-url https://download.pytorch.org/whl/cpu
      - name: Install bidzoo
        run: python -m pip install --prefer-binary -c constraints.txt -e ".[dev]"
      - name: Install Chromium
        shell: bash
        run: |
          python -m playwright install --with-deps chromium
          python - >> "$GITHUB_ENV" <<'PYTHON'
          from playwright.sync_api import sync_playwright
          with sync_playwright() as playwright:
              print("BIDZOO_CHROMIUM=" + playwright.chromium.executable_path)
          PYTHON
      - name: Lint
        if: runner.os == 'Linux'
        run: make lint VENV="$pythonLocation" --assume-old=setup
      - name: Build the manual
        if: runner.os == 'Linux'
        run: make docs VENV="$pythonLocation"
      - name: Test
        run: python -m pytest -n 2 --dist loadfile

  versions:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", target: test-lowest }
          - { python: "3.14", target: test-newest }
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make ${{ matrix.target }} PYTHON=python NEWEST_PYTHON=python

name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    name: ${{ matrix.server }}
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        # The client objects are tested through a proxy that translates their media types.
        include:
          - {server: elasticsearch-9.5.2, client: 9, tests: '-m ""'}
          - {server: elasticsearch-8.19.20, client: 8, tests: -m server}
          - {server: elasticsearch-7.17.29, client: 8, tests: -m server}
          - {server: opensearch-3.5.0, client: 9, tests: -m server}
    env:
      ESDUP_TEST_SERVER: ${{ matrix.server }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The tests that kill a node start their own, from Maven Central or conda-forge.
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "21"
      - uses: mamba-org/setup-micromamba@v2
      # The runner has both browsers and their drivers.
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends fonts-noto-cjk libreoffice-{writer,calc,math}-nogui
      - run: make lint
      - run: .venv/bin/pip install 'elasticsearch==${{ matrix.client }}.*'
      - run: PATH=$PATH:$PWD/.venv/bin make test ARGS='${{ matrix.tests }}'

  embedded:
    name: Embedded engine on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {system: windows-latest, also: ""}
          - {system: macos-latest, also: tests/test_posix.py}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install --editable '.[dev]'
      - run: >-
          python -m pytest -m "not server" ${{ matrix.also }}
          tests/test_embedded_*.py tests/test_engines.py tests/test_postings.py tests/test_durability.py
          tests/test_format.py tests/test_index.py tests/test_cli.py tests/test_cli_outputs.py tests/test_tables.py

name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  elasticsearch:
    name: Elasticsearch ${{ matrix.server }}
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        # The client objects are tested through a proxy that translates their media types.
        include:
          - {server: 7.17.28, client: 8}
          - {server: 8.19.20, client: 8}
          - {server: 9.5.2, client: 9}
    env:
      ESDUP_TEST_IMAGE: docker.elastic.co/elasticsearch/elasticsearch:${{ matrix.server }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The tests that kill a node run OpenSearch from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: make lint
      - run: .venv/bin/pip install 'elasticsearch==${{ matrix.client }}.*'
      - run: make test

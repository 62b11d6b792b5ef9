name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/dlq-dev
          key: dlq-dev-${{ hashFiles('Cargo.lock', 'scripts/lib/*') }}
      - run: .ci/run

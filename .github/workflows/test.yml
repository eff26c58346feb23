name: Test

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
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-latest, python: "3.11" }
          - { system: ubuntu-24.04-arm, python: "3.14" }
          - { system: windows-latest, python: "3.12" }
          - { system: macos-latest, python: "3.13" }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    env:
      PYTHON: python
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - if: matrix.system == 'ubuntu-latest'
        run: ./run lint
      # With no screen, Qt would find no fonts there.
      - if: runner.os == 'Windows'
        run: echo 'QT_QPA_FONTDIR=C:\Windows\Fonts' >> "$GITHUB_ENV"
      - run: ./run test

  installer:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: |
          sudo apt-get update
          sudo apt-get install -y nsis gcc-mingw-w64-x86-64-win32
      - run: ./run installer
      - uses: actions/upload-artifact@v4
        with:
          name: setup
          path: dist/*-setup.exe
          if-no-files-found: error

# Runs .ci/run, which needs Debian 12, root for apt, micromamba, and about 25 GB of disk.
name: CI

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
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    container:
      image: debian:12
      # The tests use ptrace, perf events, namespaces and mounts, and need orphans to be reaped.
      options: --privileged --init
      volumes:
        - /usr/local/lib/android:/unused/android
        - /usr/share/dotnet:/unused/dotnet
    steps:
      - name: Free disk space by deleting the runner's SDKs
        run: find /unused -mindepth 2 -delete
      - name: Install what the checkout and micromamba need
        run: |
          apt-get update -qq
          apt-get install -qq --yes --no-install-recommends bzip2 ca-certificates curl git python3 sudo xz-utils
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # scripts/lint compares with the commit in .ci/linted
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Test, fuzz and lint
        run: |
          git config --global --add safe.directory '*'
          .ci/run

# Publishes the wheels and the tarballs of all three architectures from a tag such as v0.1.0.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    container:
      image: debian:12
      # The tests use ptrace, namespaces and mounts, and need orphans to be reaped.
      options: --privileged --init
    steps:
      - name: Install what the checkout and micromamba need
        run: |
          apt-get update -qq
          apt-get install -qq --yes --no-install-recommends bzip2 ca-certificates curl git python3 python3-venv sudo xz-utils
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Check that the tag names this version
        run: |
          if ! grep -qF "project(cutriage VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt; then
            echo "::error::CMakeLists.txt has another version than the tag $GITHUB_REF_NAME."
            exit 1
          fi
      - name: Build
        run: scripts/release x86_64 ppc64le aarch64
      - name: Test the files, natively and in emulated machines
        run: |
          git config --global --add safe.directory '*'
          CUTRIAGE_RELEASE=dist scripts/test --all -k 'test_install.py or test_releases.py'
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum cutriage-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" cutriage-* SHA256SUMS --repo "$GITHUB_REPOSITORY" \
            --verify-tag --generate-notes

name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Its glibc is 2.34, so that the binary runs on more systems.
          - { os: ubuntu-latest, container: "almalinux:9" }
          - { os: macos-latest }
          - { os: windows-latest }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - name: Give the container a compiler and rustup
        if: matrix.container
        run: |
          dnf install --assumeyes gcc gcc-c++ git
          curl --proto '=https' --fail --silent https://sh.rustup.rs | sh -s -- -y --profile minimal
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup update stable --no-self-update && rustup default stable
      - run: cargo xtask package
      - name: Register and unregister the binary
        run: dist/tabmux install --browser chrome && dist/tabmux uninstall
      - name: Leave the archives that are the same everywhere to Linux
        if: runner.os != 'Linux'
        run: rm dist/release/*-{chrome*,firefox}.zip dist/release/tabmux-{,sdk-}[0-9]*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}
          path: dist/release/
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum -- tabmux-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes tabmux-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # A program runs only where the C library is at least as new as its builder's.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: macos-latest, target: x86_64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    env:
      CARGO_BUILD_TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal --no-self-update --target "$CARGO_BUILD_TARGET"
      - run: cargo build --release --locked
      - uses: actions/upload-artifact@v4
        with:
          name: program-${{ matrix.target }}
          path: target/${{ matrix.target }}/release/tabwire${{ runner.os == 'Windows' && '.exe' || '' }}
          if-no-files-found: error

  package:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: program-*
          path: programs
      - run: |
          binaries=()
          for program in programs/*/tabwire*; do
            chmod +x "$program"
            folder=$(dirname "$program")
            binaries+=(--binary "${folder#programs/program-}=$program")
          done
          scripts/package "${binaries[@]}" --repository "$GITHUB_REPOSITORY" \
            --maintainer "$GITHUB_ACTOR <$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com>"
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test -f "target/packages/tabwire-${GITHUB_REF_NAME#v}.tgz"
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/packages

  draft:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: packages
      - run: gh release create "$GITHUB_REF_NAME" ./* --repo "$GITHUB_REPOSITORY" --draft --verify-tag --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}

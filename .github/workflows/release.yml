# Builds the packages for each platform, and keeps them as the artifact `metes`. It publishes nothing.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.image }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs the glibc that it was built with, or a later one. Debian 11 has 2.31.
          - { platform: linux-x64, runner: ubuntu-24.04, image: 'rust:bullseye' }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, image: 'rust:bullseye' }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025 }
          - { platform: win32-arm64, runner: windows-11-arm }
    env:
      MACOSX_DEPLOYMENT_TARGET: '11.0'
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install Rust
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal --no-self-update
          echo "RUSTUP_TOOLCHAIN=$rust" >>"$GITHUB_ENV"
      - name: Compare the tag with the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p "require('./tools/dist/cargo.cjs').metes().version")"
      - run: tools/package
      - name: Install the npm packages
        run: npm install --global --offline ./target/dist/metes-[0-9]*.tgz ./target/dist/metes-"$PLATFORM"-*.tgz
      - name: Check a scene with them, through the action
        uses: ./
        with:
          binary: metes
          paths: tests/package/scene
          arguments: --log --deny errors
      - name: Compare results with the pinned hash
        run: cargo test --locked --no-default-features --test library determinism
      - uses: actions/upload-artifact@v5
        with:
          name: part-${{ matrix.platform }}
          if-no-files-found: error
          path: |
            target/dist/*-${{ matrix.platform }}-*.tgz
            target/dist/*.tar.gz

  gather:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v6
        with:
          pattern: part-*
          merge-multiple: true
          path: target/dist
      - run: tools/package --launcher
      - run: sha256sum -- *gz >SHA256SUMS
        working-directory: target/dist
      - uses: actions/upload-artifact@v5
        with:
          name: metes
          path: target/dist

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    # The real Designate comes from Debian 12's packages.
    container:
      image: docker.io/library/node:24-bookworm
      options: --init
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          # One check builds the last release from history.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
          generate-run-shell: false
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  # The runner's image has Docker, kind, kubectl and Helm.
  end-to-end:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    env:
      E2E_KUBECONFIG: /tmp/kind.kubeconfig
      E2E_BUILD: docker build --tag "$1" "$2" && kind load docker-image "$1"
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          # The upgrade starts from the last release, which is built from history.
          fetch-depth: 0
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm ci && npm run build
      - run: kind create cluster --kubeconfig "$E2E_KUBECONFIG" --wait 3m
      - run: sh -c "$E2E_BUILD" build localhost/evenkeel:ci .
      - run: docker run --rm --read-only localhost/evenkeel:ci manifests designate --only crds
      - run: docker run --rm --entrypoint kustomize localhost/evenkeel:ci version
      - run: node test/node/lifecycle.ts --image localhost/evenkeel:ci
      - run: node test/node/helm.ts --image localhost/evenkeel:ci

name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v4
        with:
          # The tests of upgrades build earlier releases from their commits.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          # The oldest line that Hookline supports. .ci/run installs Node 24 beside it.
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: npm install --global "$(node -p "require('./package.json').packageManager")"
      - run: .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - run: npm run check:compose

  # It publishes nothing: the image and the packages are kept as the run's artifact.
  release:
    if: github.ref_type == 'tag'
    needs: [checks, compose]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Check that the tag is the package's version
        run: |
          version=$(node -p "require('./package.json').version")
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json has the version $version."
            exit 1
          fi
          echo "VERSION=$version" >> "$GITHUB_ENV"
      - run: npm ci
      - run: npm run pack
      - name: Build the image
        run: |
          docker build --tag "hookline:$VERSION" .
          docker run --rm "hookline:$VERSION" --version
          docker save --output "dist/packages/hookline-image-$VERSION.tar" "hookline:$VERSION"
      - uses: actions/upload-artifact@v4
        with:
          name: hookline-${{ github.ref_name }}
          path: dist/packages
          if-no-files-found: error

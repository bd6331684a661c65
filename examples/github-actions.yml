# Tests a site's tools. Set the variable TABMUX_ARCHIVE to the URL of a Linux release archive.
# GitHub's Ubuntu runners have Chrome.
name: Tools
on: [push, pull_request]
permissions:
  contents: read
jobs:
  tools:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install Tabmux
        env:
          ARCHIVE: ${{ vars.TABMUX_ARCHIVE }}
        run: |
          mkdir "$RUNNER_TEMP/tabmux"
          curl -fsSL "$ARCHIVE" | tar -xz --strip-components=1 -C "$RUNNER_TEMP/tabmux"
          echo "$RUNNER_TEMP/tabmux" >> "$GITHUB_PATH"
      - name: Start the app
        run: |
          npm ci
          npx vite --port 5173 --strictPort &
          curl -fsS --retry 30 --retry-delay 1 --retry-connrefused -o /dev/null http://localhost:5173
      - run: tabmux run --url localhost:5173 -- sh -c 'tabmux lint && tabmux tools --check tools.json'
      - run: tabmux test --url localhost:5173 evals.json --junit report.xml

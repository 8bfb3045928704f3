# A GitHub Actions workflow that fails a pull request which makes a user-space driver worse.
# Copy it to the driver's .github/workflows/, and adapt the runner and the two build commands.
name: accelbench

on: pull_request

permissions:
  contents: read

jobs:
  ab:
    # A machine with the device, and with accelbench in PATH.
    runs-on: [self-hosted, gpu]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old
      - uses: actions/checkout@v4
        with:
          path: new

      - name: Install both drivers
        run: |
          for side in old new; do
            cmake -S "$side" -B "$side/build" -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$RUNNER_TEMP/$side"
            cmake --build "$side/build" --parallel --target install
          done

      # Exit status 1 is a regression and 3 is "could not tell". Both fail the job.
      - name: Compare them in lock-step
        run: |
          accelbench ab "$RUNNER_TEMP/old" "$RUNNER_TEMP/new" --threshold 5 \
            --format markdown -o "$RUNNER_TEMP/report" >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: accelbench-report
          path: ${{ runner.temp }}/report

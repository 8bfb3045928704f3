# A GitHub Actions workflow that fails a pull request which makes a user-space driver worse.
# Copy it to the driver's .github/workflows/, and adapt the runner and the two build commands.
#
# It builds and runs a pull request's code on your machine. In a public repository anyone can open one,
# so the job skips those from forks. A fork can edit this file too: also require approval of outside
# contributors' workflows in the repository's settings.
name: accelbench

on: pull_request

permissions:
  contents: read

jobs:
  ab:
    if: github.event.pull_request.head.repo.full_name == github.repository
    # A machine with the device, and with accelbench in PATH.
    runs-on: [self-hosted, gpu]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
          fetch-depth: 2
          persist-credentials: false

      # HEAD merges the pull request into its first parent. The event's base.sha can be an older commit.
      - name: Check out the base
        run: |
          rm -rf old
          git -C new worktree prune
          git -C new worktree add --detach ../old HEAD^1

      - name: Install both drivers
        run: |
          for side in old new; do
            cmake -S "$side" -B "$side/build" -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$RUNNER_TEMP/$side"
            cmake --build "$side/build" --parallel "$(nproc)" --target install
          done

      # Exit status 1 is a regression and 3 is "could not tell". Both fail the job.
      - name: Compare them in paired runs
        run: |
          accelbench ab "$RUNNER_TEMP/old" "$RUNNER_TEMP/new" --threshold 5 \
            --format markdown -o "$RUNNER_TEMP/report" >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: accelbench-report
          path: ${{ runner.temp }}/report

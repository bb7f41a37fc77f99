name: ruleout recheck
description: Repeat the proof of each root cause that a pull request touches, and write the job summary.
branding:
  icon: repeat
  color: green

inputs:
  trust:
    description: >-
      "true" runs each case's probe and set-up, which the pull request's author wrote. Otherwise the
      records are verified, and a case with something to run fails the step.
    default: "false"
  since:
    description: The commit to compare with. If it is empty, every case is rechecked.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  budget:
    description: The seconds that each case's runs may take.
    default: "600"
  working-directory:
    description: The checkout.
    default: .
  python:
    description: Python 3.11 or later, for ruleout itself. The probes do not see its environment.
    default: python3

runs:
  using: composite
  steps:
    - name: Install ruleout
      shell: bash
      env:
        RECHECK_PYTHON: ${{ inputs.python }}
      run: |
        "$RECHECK_PYTHON" -I -m venv "$RUNNER_TEMP/ruleout"
        "$RUNNER_TEMP/ruleout/bin/python" -I -m pip install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

    - name: Recheck
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RECHECK_TRUST: ${{ inputs.trust }}
        RECHECK_SINCE: ${{ inputs.since }}
        RECHECK_BUDGET: ${{ inputs.budget }}
      run: |
        flags=("--budget=$RECHECK_BUDGET" "--summary=$GITHUB_STEP_SUMMARY")
        case "$RECHECK_TRUST" in
          true) flags+=(--trust) ;;
          false) ;;
          *) echo '::error::The input trust is "true" or "false".'; exit 2 ;;
        esac

        # Whatever a case or git prints from here on is text, and no workflow command.
        pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$pause"
        trap 'printf "\n::%s::\n" "$pause"' EXIT

        if [ -n "$RECHECK_SINCE" ]; then
          base=$(git rev-parse --quiet --verify --end-of-options "$RECHECK_SINCE^{commit}" || true)
          # Only a shallow clone gets --depth, which would cut a whole one short.
          depth=$(git rev-parse --is-shallow-repository | sed 's/true/--depth=1/; s/false/--quiet/')
          if [ -z "$base" ] && git fetch --quiet --no-tags "$depth" -- origin "$RECHECK_SINCE"; then
            base=$(git rev-parse FETCH_HEAD)
          fi
          if [ -n "$base" ]; then
            flags+=("--changed=$base")
          else
            echo "The commit to compare with could not be fetched, so every case is rechecked."
          fi
        fi
        "$RUNNER_TEMP/ruleout/bin/ruleout" recheck "${flags[@]}" 2>&1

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

        # Nothing that runs from here on may write to the job's summary or outputs.
        export GITHUB_{STEP_SUMMARY,OUTPUT,ENV,PATH,STATE}=/dev/null

        # In a container, another user owns the checkout and its submodules.
        while IFS= read -r -d '' found; do
          n=${GIT_CONFIG_COUNT:-0}
          export "GIT_CONFIG_KEY_$n=safe.directory" "GIT_CONFIG_VALUE_$n=${found%/.git}"
          export GIT_CONFIG_COUNT=$((n + 1))
        done < <(find "$(cd "${GITHUB_WORKSPACE:-.}" && pwd -P)" -name .git -prune -print0)

        # A case that holds no lines of a file needs the versions that are in git's history.
        if git grep -qE 'in_git|GIT binary patch' HEAD -- ':/investigations/*/case.jsonl'; then
          deepen='! "$(git rev-parse --is-shallow-repository)" || git fetch -q --unshallow || true'
          sh -c "$deepen"
          git submodule --quiet foreach --recursive "$deepen"
        fi

        if [ -n "$RECHECK_SINCE" ]; then
          base=$(git rev-parse --quiet --verify --end-of-options "$RECHECK_SINCE^{commit}" || true)
          # Only a shallow clone gets --depth, which would cut a whole one short.
          depth=--quiet
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then depth=--depth=1; fi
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

name: ruleout
description: Prove a pull request's fix, or recheck the cases that it touches, and write the job summary.
branding:
  icon: repeat
  color: green

inputs:
  command:
    description: The command that runs the tests. With it the pull request is proved, and without it the cases are rechecked.
    default: ""
  options:
    description: More flags for `prove`, one a line, such as `--setup=make build`.
    default: ""
  trust:
    description: >-
      "true" runs each case's probe and set-up, which the pull request's author wrote. Otherwise the
      records are verified, and a case with something to run fails the step.
    default: "false"
  since:
    description: The commit to compare with. If it is empty, every case is rechecked.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  budget:
    description: The seconds that the repeated runs may take, for each case.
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

    - name: Prove or recheck
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROVE_COMMAND: ${{ inputs.command }}
        PROVE_OPTIONS: ${{ inputs.options }}
        PROVE_PULL_BASE: ${{ github.event.pull_request.base.sha }}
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

        if [ -n "$PROVE_COMMAND" ]; then
          flags=("${flags[@]:0:2}")
          while read -r option; do
            if [ -n "$option" ]; then flags+=("$option"); fi
          done <<< "$PROVE_OPTIONS"
          head=$(git rev-parse HEAD) depth=--unshallow
          # GitHub's merge commit is compared with its first parent, so that is all that it needs.
          if [[ $GITHUB_REF = */merge && $head = "$GITHUB_SHA" && $RECHECK_SINCE = "$PROVE_PULL_BASE" ]]; then
            RECHECK_SINCE=HEAD^ depth=--deepen=1
          fi
          # If a fetch fails, ruleout says what is missing.
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
            git fetch --quiet --no-tags "$depth" origin "$head" || true
          fi
          if [ -n "$RECHECK_SINCE" ]; then
            if ! git rev-parse --quiet --verify --end-of-options "$RECHECK_SINCE^{commit}" > /dev/null &&
              git fetch --quiet --no-tags -- origin "${RECHECK_SINCE#origin/}"; then
              RECHECK_SINCE=$(git rev-parse FETCH_HEAD)
            fi
            flags+=("--since=$RECHECK_SINCE")
          fi
          "$RUNNER_TEMP/ruleout/bin/ruleout" prove "${flags[@]}" -- "$PROVE_COMMAND" 2>&1
          exit
        fi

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

name: Metes check
description: Plays Decentraland scenes, and marks the lines that put something outside the land.

inputs:
  paths:
    description: Scenes, workspaces or folders with scenes below them, one on each line. Their code must be built.
    default: .
  arguments:
    description: More flags for `metes check`. Quote a value that has spaces. Nothing is expanded.
    default: ''
  binary:
    description: The `metes` command to run. Without it the action builds its own source with Rust, and caches the result.
    default: ''

outputs:
  exit-code:
    description: 0 if nothing is wrong, 1 for a fault, and 2 for a problem.
    value: ${{ steps.check.outputs.exit-code }}

# Inputs reach the script only through its environment, so that the shell never reads them as code.
runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/tools/action" hash
    - id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/metes
        key: metes-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/tools/action" build
    # This comes before the check, so that a job which finds a fault fills the cache too.
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/metes
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - id: check
      shell: bash
      env:
        METES_PATHS: ${{ inputs.paths }}
        METES_ARGUMENTS: ${{ inputs.arguments }}
        METES_BINARY: ${{ inputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/tools/action" check

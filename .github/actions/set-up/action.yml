name: Set up wavefuzz
description: Builds wavefuzz and puts it on the PATH. Needs a Debian 12 container.
inputs:
  source:
    description: The folder of wavefuzz's checkout
    default: .
runs:
  using: composite
  steps:
    - shell: bash
      env:
        SOURCE: ${{ inputs.source }}
      run: |
        "$SOURCE/run" --version
        realpath "$SOURCE/build/bin" >> "$GITHUB_PATH"

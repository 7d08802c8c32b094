name: cutriage
description: Says where and why GPU jobs and tests failed, and fails only for a problem that is new.
branding: {icon: activity, color: green}

inputs:
  run:
    description: A bash script to run under cutriage. Give this, paths or both.
    default: ''
  paths:
    description: Run folders, logs, archives or JUnit XML to triage, one a line. A line may be a glob.
    default: ''
  known:
    description: The YAML file of known failures.
    default: ''
  retries:
    description: How often to run the script again, where a retry can help.
    default: '0'
  out:
    description: The folder for recordings and reports.
    default: cutriage-reports
  cutriage:
    description: The program. Unless this is given or it is on the PATH, it is built, which takes minutes.
    default: ''

outputs:
  retry:
    description: true if something failed and a retry can help all that did, and else false.
    value: ${{ steps.triage.outputs.retry }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.triage.outputs.json }}
  junit:
    description: The path of the JUnit report.
    value: ${{ steps.triage.outputs.junit }}
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.triage.outputs.sarif }}

runs:
  using: composite
  steps:
    # Inputs go through variables, so that none is read as part of this script.
    - id: triage
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/github-action"'
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_KNOWN: ${{ inputs.known }}
        INPUT_RETRIES: ${{ inputs.retries }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_CUTRIAGE: ${{ inputs.cutriage }}

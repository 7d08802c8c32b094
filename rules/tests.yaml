# Each failed test of pytest, GoogleTest or CTest is judged like a job of its own. These rules are
# for one that nothing else explains.

events:
  failed_check: # an assertion of the test's own
    message: text
  failed_test:
    name: text
    stopped: text # a signal, "timeout", "not run" or "unfinished"
  beside_tests: # a failure of a job with failed tests, which those do not explain
    what: text
    said: text

shared:
  failed-test: &failed-test {events: [{kind: failed_test, name: Net.Sum}]}

rules:
  - id: test-timed-out
    cause: job.hang
    event: failed_test
    when: stopped == "timeout"
    role: symptom
    confidence: possible
    retry: true
    summary: The test ran past its time limit. It hung, or it is slow.
    fixes:
      - Run it alone, and while it waits see where it is with cutriage dump PID.
      - If it is only slow beside other tests, raise its TIMEOUT or give it a RESOURCE_LOCK.
    examples:
      match: [{events: [{kind: failed_test, stopped: timeout}]}]
      no_match: [*failed-test]

  - id: test-check-failed
    cause: app.error
    event: failed_check
    fallback: true
    role: symptom
    confidence: likely
    summary: A check failed{in_site}{colon(message)}
    fixes: Start from that check.
    examples:
      match: [{events: [{kind: failed_check, message: assert 3 == 4}]}]
      no_match: [*failed-test]

  - id: test-broke-off
    cause: unknown
    event: failed_test
    when: stopped == "unfinished"
    role: follow-on
    fallback: true
    confidence: possible
    summary: The process ended in the middle of the test, and nothing here says why.
    cite: last("error_line")
    fixes: Run the test alone under cutriage run, and read the last lines of its output.
    examples:
      match: [{events: [{kind: failed_test, stopped: unfinished}]}]
      no_match: [*failed-test]

  - id: test-failed
    cause: app.error
    event: failed_test
    role: follow-on
    fallback: true
    confidence: possible
    summary: The test {stopped == "not run" and "could not be started" or "failed, and nothing here says why"}.
    cite: last("error_line")
    fixes:
      - when: stopped == "not run"
        text: Check that its program was built, and that the fixtures that it needs passed.
      - when: stopped ~= "not run"
        text: Run it alone, and read the last lines of its output.
    examples:
      match: [*failed-test]
      no_match: [{events: [{kind: failed_test, stopped: timeout}]}]

  - id: tests-not-all-run
    cause: app.error
    event: beside_tests
    when: one_of(what, "broke off", "not collected")
    role: follow-on
    confidence: likely
    summary: pytest stopped before it had run all tests{colon(said)}
    fixes: Mend that first, since the tests that did not run may fail too.
    examples:
      match: [{events: [{kind: beside_tests, what: broke off, said: KeyboardInterrupt}]}]
      no_match: [&coverage-gate {events: [{kind: beside_tests, what: coverage, said: FAIL}]}]

  - id: coverage-too-low
    cause: app.error
    event: beside_tests
    when: what == "coverage"
    role: follow-on
    confidence: likely
    summary: The tests cover less than is required{colon(said)}
    fixes: Test the lines that the coverage report lists as missed.
    examples:
      match: [*coverage-gate]
      no_match: [&unnamed-tests {events: [{kind: beside_tests, what: unnamed, said: 2 failed}]}]

  - id: tests-not-named
    cause: app.error
    event: beside_tests
    when: one_of(what, "unnamed", "outside tests")
    role: follow-on
    confidence: possible
    summary: >-
      {what == "unnamed" and "A runner counts failed tests that could not be told apart" or
      "A check failed outside any test"}{colon(said)}
    fixes:
      - when: what == "unnamed"
        text: Have that runner write JUnit XML, and analyze the file.
      - when: what ~= "unnamed"
        text: Start from that check.
    examples:
      match: [*unnamed-tests]
      no_match: [*coverage-gate]

  - id: tests-have-no-end
    cause: unknown
    event: beside_tests
    when: one_of(what, "cut off", "unfinished")
    role: follow-on
    confidence: possible
    summary: The output ends before the test runner does, so more tests may have failed.
    fixes: Look for what stopped the job, or analyze the whole log.
    examples:
      match: [{events: [{kind: beside_tests, what: cut off, said: FAILURES}]}]
      no_match: [*coverage-gate]

  - id: failure-beside-tests
    cause: unknown
    event: beside_tests
    role: follow-on
    confidence: possible
    summary: >-
      {what == "exit code" and "The failed tests do not explain this ending" or
      what == "last command" and "The job's exit code is that of a command after its tests" or
      "Besides the tests, another step seems to have failed"}{colon(said)}
    fixes: Run that step by itself.
    examples:
      match: [{events: [{kind: beside_tests, what: later error, said: 'error: no wheel'}]}]
      no_match: [*coverage-gate]

# Each failed test of pytest, GoogleTest or CTest is judged like a job of its own. These rules are
# for one that nothing else explains.

events:
  failed_check: # an assertion of the test's own
    message: text
  failed_test:
    name: text
    stopped: text # a signal, "timeout", "not run" or "unfinished"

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
    fixes: Start from that check. Nothing here points at the GPU, memory or the set-up.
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

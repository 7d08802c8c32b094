# What the supervisor saw of a process that did not crash: see "At a kill" in docs/reference/python.md.

events:
  # The stack is that of its most informative thread: a Python thread before a native one, a running
  # thread before a waiting one, and then the one that touched the most new memory.
  last_seen:
    at_kill: flag # taken as SIGKILL ended it; otherwise seconds_before_end earlier, if that is known

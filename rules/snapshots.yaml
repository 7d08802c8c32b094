# What the supervisor saw of a process that did not crash: see "At a kill" in docs/python.md.

events:
  # The stack is that of its most telling thread: the one that held the GIL, else one that was
  # running, else the main thread.
  last_seen:
    at_kill: flag # taken as SIGKILL ended it; otherwise seconds_before_end earlier

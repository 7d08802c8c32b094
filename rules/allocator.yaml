causes:
  allocator.heap-corruption: The host heap is corrupt, from a double free, a bad pointer or an overrun.

rules:
  - id: fault-in-allocator
    cause: allocator.heap-corruption
    event: crash
    when: blames_code and one_of(signal, "SIGSEGV", "SIGBUS", "SIGABRT") and top.kind == "allocator"
    confidence: likely
    summary: The allocator found the heap corrupt ({what}) during a call{in_site}.
    evidence: The damage was done earlier, by an overrun, a use after free or a double free, and maybe elsewhere.
    fixes:
      - Build with -fsanitize=address, or run under valgrind, to catch the bad access when it happens.
    examples:
      match:
        - events: [{kind: crash, signal: SIGABRT, stack: [abort, malloc_printerr, _int_free, drop@app]}]
      no_match:
        - events: [{kind: crash, signal: SIGABRT, stack: [abort, drop@app]}]

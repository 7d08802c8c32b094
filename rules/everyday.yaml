# What limits.yaml, storage.yaml, download.yaml and toolchain.yaml share.
#
# Their rules judge a line of their own pattern, the *sign*, only where no exception carries it.
# Otherwise they judge the exception that app.yaml would have judged, and are fallbacks like its
# rules. So a failure has the same signature whichever of these rules knows its cause.

events:
  python_error:
    chain_end: number = either(last_raised_at, line)
    # The exceptions that were raised from one another, oldest first.
    chain: >-
      value = all("python_error", function(p) return p.source == source and p.chain_end == chain_end and not known(p.wraps_at) end)
    chain_text: text = text_of_chain(chain)
    stands_for_chain: >-
      flag = not known(wraps_at) and not (line < first_ordinary(chain).line) and not (was_caught and is_outdone(chain[#chain]))

define:
  no_sign: first("python_error", function() return false end)
  text_of_chain: |
    function(chain)
      local words = ""
      for _, each in ipairs(chain) do words = words .. each.exception .. ": " .. each.whole_message .. "\n" end
      return words
    end
  first_ordinary: |
    function(chain)
      for _, each in ipairs(chain) do
        if each.ordinary and (not each.handled or each.led_to_last) then return each end
      end
      return no_sign
    end
  # A failure of another sort follows, and is no answer to a thread or a worker that failed. So the program got past this one.
  is_outdone: |
    function(event)
      return first_of({"python_error", "crash", "killed"}, function(other)
        return other.position > event.position and not (other.kind == "python_error" and (other.reports_child or other.type_name == event.type_name or
          matches(other.type_name, "^(EOF|BrokenPipe|Connection\\w+)Error$") or matches(other.message, "Pin memory thread|items of ancdata|Too many open files")))
      end).exists
    end
  # The sign of that kind in an exception's chain. An exception that was handled counts only if the last one passes it on.
  raised_sign: |
    function(error, kind)
      if not error.stands_for_chain or not seen(kind) then return no_sign end
      local final = error.chain[#error.chain]
      local passes_on = not final.ordinary and matches(final.message, "(?i)load|read|open|fetch|connect|file|compil|build") and
        not matches(final.message, "(?i)cuda|nccl|memory")
      for _, each in ipairs(error.chain) do
        if not each.handled or each.led_to_last or passes_on then
          local sign = first(kind, function(s) return s.source == each.source and either(s.raised_at, s.line) == each.line end)
          if sign.exists then return sign end
        end
      end
      return no_sign
    end
  # A child or a native library prints its error, and Python then raises one that says less.
  is_answered_by: |
    function(sign, error)
      return sign.position < error.position and error.progress - sign.progress < 3 and not error.chain[#error.chain].ordinary and
        (error.reports_child or matches(error.chain_text, "returned non-zero|Error building extension")) and
        not matches(error.text, "KeyboardInterrupt|ChildFailed|Process(Exited|Raised)|SignalException|BrokenProcessPool|EngineDead|DataLoader worker")
    end
  # The sign that explains an event, or else one whose `exists` is false.
  sign_for: |
    function(event, kind)
      if event.kind == "exit_status" then -- of a CalledProcessError, which is judged by this event
        return event.carrier.kind == "python_error" and sign_for(event.carrier, kind) or no_sign
      elseif event.kind ~= "python_error" then
        local failure = failure_after(event)
        local is_carried = event.raised or seen("python_error", near(event, 0)) or
          seen("python_error", function(p) return p.stands_for_chain and is_answered_by(event, p) end)
        local is_survived = event.warned or went_on(event, 1) or failure.exists and failure.kind == "python_error" and not failure.reports_child
        return (is_carried or is_survived) and no_sign or event
      end
      local sign = raised_sign(event, kind)
      if sign.exists or not event.stands_for_chain then return sign end
      return last(kind, function(s) return not s.raised and not s.warned and is_answered_by(s, event) end)
    end
  # For a message that programs also print and get past: the job must be seen to fail.
  is_seen_to_fail: function(event) return event.carrier.kind == "python_error" or failure_after(event).exists end
  # All that the failure says.
  words_of: |
    function(event, sign)
      if event.kind ~= "python_error" then return sign.text end
      -- A cause that has lost its traceback is not linked to the exceptions that were raised from it.
      local later = event.traced and {} or all("python_error", function(p)
        return p.source == event.source and p.line > event.line and p.line - event.line < 200 and p.progress - event.progress < 1
      end)
      return sign.text .. "\n" .. event.chain_text .. text_of_chain(later)
    end
  # The path in an OSError, or in a message of coreutils or HDF5.
  path_in: |
    function(words)
      return either(capture(words, [[\[Errno \d+\] [^:'\n]+: b?'([^'\n]+)']]), capture(words, [['(/[^'\n]+)': [A-Z]\w]]),
        capture(words, [[(?:^|\s)(/[^\s:']+): [A-Z]\w]]), capture(words, [[name = '([^'\n]+)']]))
    end

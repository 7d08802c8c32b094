# The Jupyter kernel that is the job, and other Jupyter kernels on its GPU. gpu-oom.yaml uses these.

events:
  notebook: {} # the job is a Jupyter kernel
  gpu_variable: # a name in the notebook, with the tensors that no earlier name leads to; largest first
    name: text
    bytes: bytes

define:
  in_notebook: seen("notebook")
  idle_kernels: function(use) return sharers_that(use, function(s) return s.is_idle end) end
  name_holder: |
    function(holder)
      local pid = "pid " .. number(holder.holder_pid)
      if not holder.is_kernel then return "Another process, " .. pid end
      return (holder.is_idle and "An idle" or "A") .. " Jupyter kernel of yours, " ..
        (holder.notebook == "" and pid or holder.notebook .. " (" .. pid .. ")")
    end
  list_kernels: |
    function(use)
      local text = ""
      for _, s in ipairs(use.sharers) do
        if s.is_idle then
          text = text .. "; " .. (s.notebook == "" and "" or s.notebook .. ", ") .. "pid " .. number(s.holder_pid) ..
            (known(s.used) and ", with " .. size(s.used) or "") ..
            (known(s.idle_for) and ", has run no cell for " .. rough_age(s.idle_for) or ", waits in its event loop and uses no CPU")
        end
      end
      return capture(text, "(?s)^; (.*)")
    end
  list_variables: |
    (function()
      local text = ""
      for _, variable in ipairs(all("gpu_variable")) do
        text = text .. ", " .. variable.name .. " (" .. size(variable.bytes) .. ")"
      end
      return capture(text, "(?s)^, (.*)")
    end)()

# The kinds of line, and what stands before a program's own text.
# Prefixes stack in any order. Lines whose prefixes have
# the same named groups are from one process; rank, pid and host also go into the report.

launcher_prefixes:
  # Times: GitHub Actions, kubectl --timestamps, the container runtime's files, Jenkins, dmesg.
  - '(?:[^\t]+\t[^\t]+\t)?(?:\xef\xbb\xbf)?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[-+]\d\d:?\d\d)?[ \t](?:std(?:out|err) [FP] )?'
  - '\[\d{4}-\d\d-\d\dT[\d:.,]+(?:Z|[-+]\d\d:?\d\d)\] '
  # Other times: with a zone's name as Airflow shows them, before a tab, and since the Unix epoch.
  - '\[\d{4}-\d\d-\d\d,? \d\d:\d\d:\d\d(?:[.,]\d+)? ?(?:[A-Z]{3,4}|[-+]\d\d:?\d\d)\] '
  - '\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:[.,]\d+)?(?:\t|(?:Z| UTC| ?[-+]\d\d:?\d\d)[ \t])'
  - '1\d{9}(?:\d{3}|\d{9}|\.\d+)[ \t]'
  # grep's file name and line number, for a match and for its context.
  - '(?P<file>[\w./-]+\.(?:log|out|err))(?::\d+:|-\d+-|:)'
  - '\[ *\d+\.\d{6}\] '
  - '\[(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) \w{3} [ \d]\d [\d:]{8} \d{4}\] '
  - '##\[(?:error|warning)\]'
  # A colour code that has lost its escape byte on the way.
  - '(?:\^\[|\xef\xbf\xbd|\\x1b|\\033)?\[\d[\d;]*m ?'
  # journald and syslog
  - '[A-Z][a-z]{2} [ \d]?\d \d\d:\d\d:\d\d(?:\.\d+)? (?P<host>[\w.-]+) [\w./@-]+(?:\[(?P<pid>\d+)\])?: '
  - '(?P<host>[\w.-]+) (?:[\w./@-]+\[(?P<pid>\d+)\]|kernel): '
  # torchrun and PyTorch
  - '\[rank(?P<rank>\d+)\]: ?'
  - '\[(?P<role>[A-Za-z_]+)(?P<rank>\d+)\]:'
  - '\[(?P<host>[A-Za-z][\w.-]*):(?P<rank>\d+)\]:'
  # srun --label, mpirun --tag-output, Horovod, and pdsh under DeepSpeed
  - ' {0,4}(?P<rank>\d{1,5}):(?: |$)'
  - '\[(?:[\w@.-]+,)?(?P<rank>\d+)\]<std(?:out|err)>:'
  - '(?P<host>\d+\.\d+\.\d+\.\d+): '
  - '(?P<node>[a-z][a-z0-9]*(?:-[a-z0-9]+)*-\d+|[a-z]+\d\d+): '
  # Open MPI's own reports
  - '\[(?P<host>[A-Za-z][\w.-]*):(?P<pid>\d{3,})\] '
  - '\[(?P<host>[\w.-]+):mpi_rank_(?P<rank>\d+)\]'
  # Ray and vLLM
  - '\((?:[\w.<>:-]+ )?(?:rank=(?P<rank>\d+) )?pid=(?P<pid>\d+)(?:, ip=(?P<host>[\d.]+))?\) ?'
  # SkyPilot
  - '\([\w.-]+, (?:rank=(?P<rank>\d+), )?pid=(?P<pid>\d+)(?:, ip=(?P<host>[\d.]+))?\) ?'
  - '\(raylet(?:, ip=[\d.]+)?\) '
  # docker compose, kubectl --prefix
  - '(?P<service>[a-z][\w.-]*(?:[-_]\d+ +|  +))\|(?: |$)'
  - '\[pod/(?P<pod>[\w./-]+)\] '
  # pytest's failure lines, Python's exception groups, and Markdown's quotes and code
  - 'E {3,}'
  - '  +\| '
  - '> |`+|<(?:pre|code)>'

# These stay in quotes, since they give the level and the source file.
logger_prefixes:
  # glog, and PyTorch's forms of it
  - '[IWEF]\d{4} [\d:.]+ +(?:\d+ )?\S+:\d+\](?: |$)'
  - '\[[IWEF](?:\d+ [\d:.]+)? \S+:\d+\] '
  # TensorFlow, Ray
  - '(?:\d{4}-\d\d-\d\d [\d:.]+: )?[IWEF] \S+:\d+\] '
  - '\[\d{4}-[\d-]+ [\d:,.]+ [A-Z] \d+ \d+\] \S+:\d+:(?: |$)'
  # vLLM, and the usual formats of Python's logging
  - '(?:DEBUG|INFO|WARNING|ERROR|CRITICAL) \d\d-\d\d [\d:.]+ \[?\S+:\d+\](?: |$)'
  - '\[?\d{4}[-/]\d\d[-/]\d\d \d\d:\d\d:\d\d(?:[.,]\d+)?(?:\]|:| -| \|)?(?: |$)'
  - '\[\d\d:\d\d:\d\d(?:\.\d+)?\] '
  - '\[?(?:DEBUG|INFO|WARNING|ERROR|CRITICAL)(?:\]| +[-|]) '
  # slurmstepd from 25.05, whose times have no zone
  - '\[\d{4}-\d\d-\d\dT[\d:.]+\] '
  # Airflow, with the container's name for a pod's lines; and rich's handler
  - '\{[\w.]+\.py:\d+\} [A-Z]+ -(?: \[base\])?(?: |$)'
  - '(?:\[\d\d/\d\d/\d\d \d\d:\d\d:\d\d\] | {11}| {20})?(?:DEBUG {4}|INFO {5}|WARNING {2}|ERROR {4})'
  # A progress bar, to which the next message is glued.
  - '[^|\[]*\d%\|[^|]*\| *\S+ \[[^\]]*\]'

# Lines that show the job getting on. An error with a few of these after it did not end the job. Any
# other line counts for a fraction of one, unless it is indented or is `aftermath`.
progress:
  - '(?i)\b(?:step|iter(?:ation)?|epoch|batch)\b\W{0,4}\d.*(?:loss|acc|lr\b|/s\b|time)'
  - '(?i)(?:acc\w*|loss|reward|error rate|ppl|perplexity|bleu|score)\b.*\b(?:step|iter(?:ation)?|epoch|episode)\W{1,3}\d'
  - '(?i)\b(?:step|iter(?:ation)?|epoch|episode|round)\W{1,3}\d+\b.*[:=] ?-?\d+\.\d|\d/\d+ [\[━].*(?:ETA|/step)|\d%\|.*\| *[1-9]\d*/\d'
  - '(?i)loss\W{1,4}-?\d+\.\d'
  - '(?i)\d ?(?:it/s|s/it|s/step|(?:images|samples|examples|tokens)/s)'
  - '(?i)^\W*(?:step|iter(?:ation)?|epoch)\W{1,3}\d+(?:/\d+)?\W*(?:$|done|ok)'
  - '(?i)^\S.*\b(?:acc(?:uracy)?|mae|r?mse|auc|f1|psnr|ssim|m?iou|dice|bleu|reward)\b[ :=]{1,4}\d+\.\d'
  - '(?i)^\S.*\b(?:process(?:ed|ing)|completed?|finished|generat(?:ed|ing)|evaluat(?:ed|ing)|running|sample|fold|trial)\b\D{0,16}\d+(?: ?/ ?| of )\d'
  - '(?i)^\W*(?:process(?:ed|ing)|completed?|finished|generat(?:ed|ing)|evaluat(?:ed|ing)|sample|fold|trial)\b\D{0,16}\d+(?: ?/ ?| of )\d'

# What trackers, allocators and libraries print around a failure, and what waiting processes print.
# It is never work.
aftermath:
  - '(?i)\bwaiting (?:for|on)\b|\bstill (?:running|waiting|alive)|heartbeat|Avg prompt throughput: 0\.0|"GET /(?:health|metrics)'
  - '^wandb: |^COMET |^\[neptune\]|^swanlab: |NCCL INFO|UCX +(?:DEBUG|TRACE|INFO)|^=========|^[-=*#|+_]{5}'
  - '^(?:Chunk|InUse|Free) +at |^Bin (?:\(|for )|Chunks of size|^Next region of size|^Buffer \d+:'
  - '^[0-9a-f]+-[0-9a-f]+ [r-][w-][x-][ps] |^Thread 0x|^[A-Z][A-Z_0-9]+=|^declare -x '
  # Where an absl::Status was made and passed on, as TensorFlow and XLA print it
  - '^=== Source Location Trace: ===|^[\w/.-]+\.(?:cc|h):\d+$'

# Lines that only quote an error. No cause is read from them, though settings and commands are.
quoted:
  # A shell's trace, and grep's matches.
  - '^\+{1,8} \S'
  - '^\S+\.(?:py|sh|md|rst|ya?ml|cc?|cpp|cu|h):\d+:(?:\s{2,}|#)'
  # Commit subjects, as git log, checkout and pull print them.
  - '^(?:commit |HEAD is now at |\* )[0-9a-f]{6,40} \S|^[0-9a-f]{7,12} (?:\(.*\) )?[A-Za-z\[]|^(?i:commit (?:message|subject|title)|last commit): '
  # What a model was given, or has generated.
  - '(?i)^\W{0,3}(?:\w+ \d+\W+)?(?:(?:generated|sampled?|model|decoded|predicted|reference|example)[ _]?)?(?:generated|generation|text|prompt|response|completion|answer|question|instruction|prediction|reference|assistant|user|human|hypothesis)(?:[ _]?(?:text|\d+))?["''\]]?: '
  # Settings and variables whose values are lists, tables or quoted text.
  - '^[\s│]*["'']?[a-z_]\w*(?:\.[a-z_\d]\w*)*["'']?(?: ?= ?|: )(?:[\[{(]+["'']|["''].*["''],?[\s│]*$)|^Namespace\(|^ *- ["''].*["'']$'
  - '^│ │ +\w+ = '

# Lines that look like errors. The last few tell of an ending that no rule knows.
alarming:
  - '(?i)\b(?:error|fatal|fail(?:ed|ure)|abort(?:ed|ing)|panic|denied|not found|no such|cannot|can.t|could ?n.t|could not|unable to|invalid|exception|killed|crash(?:ed)?|refused|timed out|critical)\b'

# Source code, as tracebacks and test runners quote it. No message is read from such a line.
code:
  - '^(?:\s|-+> |│|❱|\d+ )(?:\s|│|❱|\d)*(?:(?:if|elif|raise|assert|except|return|def|#) |with \S+\(|(?:print|warn|warnings\.warn|logg(?:er|ing)\.\w+|self\.assert\w+)\()'
  # In rich's box: a numbered line, or the rest of one.
  - '^ *│ (?:(?:❱| ) +\d+ | {5}).*│ *$'
  - '^\s{8,}f?"[^"]*",?\)?$'

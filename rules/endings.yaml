# How shells, launchers, schedulers and CI systems say that a process has ended.

events:
  killed: # by SIGKILL
    launcher: text
  exit_status:
    exit_code: number
    signal_number: >- # PBS and ksh add 256 to it
      number = exit_code < 0 and -exit_code or (exit_code > 128 and exit_code < 160 or exit_code > 256 and exit_code < 288) and exit_code % 128 or unknown
    signal_word: text
    signal: >-
      text = either(windows_signals[exit_code], signal_name(signal_number),
        choose(signal_word, {{"(?i)killed", "SIGKILL"}, {"Terminated", "SIGTERM"}}), choose(signal_word, signal_words))
    launcher: text # one that ran several ranks
    grace: number = reported_first(event) and math.huge or matches(text, "slurmstepd") and 300 or launcher == "" and 5 or 20
    last_words: text # the line before, unless that shows progress
    local_rank: number # also its rank, unless something else tells that
  teardown: {} # a launcher ends the other ranks
  slurm_line: {}
  lsf_output: # where LSF says that the job's output is
    place: text
  slurm_step: # a row of sacct
    table: number
    step: text
    state: text
    status: text
    peak: bytes
    limit: bytes
    elapsed: text
    time_limit: text
    nodes: text
  pod_state: # from kubectl
    reason: text
    limit: bytes

define:
  task_failure: '"DUE TO TASK FAILURE|FAILED .non-zero exit code"' # slurmstepd's req.c
  # LSF may put its report of the job's end above the job's output.
  reported_first: |
    function(event)
      local output = last("lsf_output", function(o) return o.source == event.source end)
      return output.place == "follows" and output.line > event.line and output.line - event.line < 40
    end
  windows_signals: |
    {[-1073741819] = "SIGSEGV", [3221225477] = "SIGSEGV", [-1073740791] = "SIGABRT", [3221226505] = "SIGABRT",
     [-1073741795] = "SIGILL", [3221225501] = "SIGILL"}
  # The names that shells and launchers use, in the languages that they are translated to.
  signal_words: |
    {{"(?i)^trace", "SIGTRAP"}, {"Bad system call", "SIGSYS"},
     {"(?i)segment|Memory fault|segv|segfault|general protection|Speicherzugriffsfehler|segmento|segmentação|сегментир|段错误|段錯誤|記憶體區段錯誤|セグメンテーション|세그멘테이션|ochrony pamięci|access violation|Parçalama", "SIGSEGV"},
     {"(?i)bus|undefined portion|总线错误|バスエラー|шины|barramento|버스 오류", "SIGBUS"},
     {"(?i)^ill$|invalid opcode|illegal|ilegal|non permise|non consentita|Ungültiger Maschinenbefehl|Недопустимая инструкция|非法指令", "SIGILL"},
     {"(?i)^fpe$|divide error|Erroneous arith|floating|Gleitkomma|flottant|coma flotante|浮点数例外|浮動小数点", "SIGFPE"},
     {"(?i)abo?rt|smashing|buffer overflow|Check failure|Abgebrochen|Abandon|Annullato|Аварийный|已放弃|已中止|中止|중지됨|Przerwane|IOT", "SIGABRT"}}

messages:
  - id: shell-crash
    event: crash
    pattern:
      # strsignal, in bash, dash and busybox, and macOS's
      - '(?:^|\W|\d)(?P<signal_word>Segmentation fault|Bus error|Illegal instruction)(?: ?\(core dumped\)|: \d+|\s*$|\s{2,}\S|python)'
      - '(?:^|\W|\d)(?P<signal_word>Floating point exception|illegal hardware instruction)(?: ?\(core dumped\)|: \d+|\s*$|\s{2,}\S|python)'
      - '(?:^\s*|\d +|\]\+? +|\*\*\* \[.*\] )(?P<signal_word>Aborted|Abort trap: 6)(?:\s*$|\s{2,}\S)'
      - '(?P<signal_word>Aborted|abort|IOT instruction) +\(core dumped\)'
      - '(?:^|\d +)(?P<signal_word>Trace/breakpoint trap|Bad system call)(?: \(core dumped\)|\s*$|\s{2,}\S)'
      # bash leaves no space after 24 letters
      - ': line \d+: +\d+ (?P<signal_word>Floating point exception)\S'
      # A background job, in dash and mksh
      - '^\[\d+\] ?[-+ ] +(?P<signal_word>Aborted)(?: \(core dumped\)|\s{2,}\S)'
      # ksh and tcsh
      - '(?:^|\d: |\] +[-+]? +)(?P<signal_word>Memory fault|Abort|Floating exception|Trace/BPT trap)(?: ?\(core ?dump(?:ed)?\)|\s*$|\s{2,}\S)'
      - '(?P<signal_word>Bus error|Illegal instruction)\(coredump\)'
      # zsh
      - '(?:\d|zsh:) (?P<signal_word>abort|IOT instruction) {2,}\S'
      - '(?:zsh:|\d|\] +[-+]) (?P<signal_word>segmentation fault|bus error|floating point exception|trace trap|IOT instruction|abort) (?: |\(core)'
      # glibc's translations of strsignal
      - '(?:^|\d +)(?P<signal_word>Speicherzugriffsfehler|Abgebrochen|Bus-Zugriffsfehler)(?:\s*(?:\(|（)|\s*$|\s{2,}\S)'
      - '(?:^|\d +)(?P<signal_word>Ungültiger Maschinenbefehl|Gleitkomma-Ausnahme)(?:\s*(?:\(|（)|\s*$|\s{2,}\S)'
      - '(?:^|\d +)(?P<signal_word>Erreur de segmentation|Abandon|Erreur du bus|Instruction non permise)(?:\s*(?:\(|（)|\s*$|\s{2,}\S)'
      - '(?:^|\d +)(?P<signal_word>Violación de segmento|Abortado|Instrucción ilegal|Falha de segmentação)(?:\s*(?:\(|（)|\s*$|\s{2,}\S)'
      - '(?:^|\d +)(?P<signal_word>Errore di segmentazione|Annullato|Istruzione non consentita)(?:\s*(?:\(|（)|\s*$|\s{2,}\S)'
      - '(?:^|\d +)(?P<signal_word>Ошибка сегментирования|Аварийный останов|Ошибка шины|Недопустимая инструкция)(?:\s*(?:\(|（)|\s*$|\s{2,}\S)'
      - '(?:^|\d +)(?P<signal_word>段错误|已放弃|已中止|总线错误|非法指令|浮点数例外|中止|バスエラー|세그멘테이션 오류|중지됨)(?:\s*(?:\(|（)|\s*$|\s{2,}\S)'
      - '(?:^|\d +)(?P<signal_word>Naruszenie ochrony pamięci|Przerwane)(?:\s*(?:\(|（)|\s*$|\s{2,}\S)'
    unless: 'srun: |Fatal Python error|Signal: |an illegal instruction|DataLoader worker'
    set: {from_shell: true}
    examples:
      match:
        - 'run.sh: line 3:  812 Segmentation fault      (core dumped) python train.py'
        - Aborted (core dumped)
        - {log: 'job.sh: line 1: 812: Memory fault(coredump)', says: [SIGSEGV]}
        - {log: Abort (core dumped), says: [SIGABRT]}
        - {log: Floating exception, says: [SIGFPE]}
        - 'job.sh: line 1: 812: Bus error(coredump)'
        - {log: Trace/breakpoint trap (core dumped), says: [SIGTRAP]}
        - {log: Bad system call, says: [SIGSYS]}
        - 'job.sh: line 1:   812 Floating point exception./train'
        - 'zsh: segmentation fault (core dumped)  ./train'
        - '[1]    812 bus error  ./train'
        - 'zsh: floating point exception  ./train'
        - '[1]  + IOT instruction  ./train'
        - '[1] + Aborted                    ./train'
        - Speicherzugriffsfehler (Speicherabzug geschrieben)
        - 'Floating point exception (core dumped)'
        - 'Abort trap: 6'
        - 'zsh: abort      ./train'
        - 'Ungültiger Maschinenbefehl'
        - 'Erreur de segmentation (core dumped)'
        - 'Violación de segmento'
        - 'Errore di segmentazione'
        - 'Ошибка сегментирования'
        - '段错误 (核心已转储)'
        - 'Naruszenie ochrony pamięci'
      no_match: ['Aborted 3 stale uploads', 'Abort on error: false', 'Memory faults: 0', 'catches a Segmentation fault in the child']
  - id: shell-killed
    event: killed
    pattern:
      # strsignal, in bash, dash and busybox, and macOS's; also at the end of a progress bar
      - '(?:^\s*|[^\w\s:]|\d|\]\+? +)Killed(?:: 9)?\s*$'
      - '\d +(?:Killed(?:: 9)?|killed) {2,}\S'
      - '\] Killed\b'
      - '\d Killed \S'
      # zsh and ksh
      - '^(?:zsh: )?killed {2,}\S'
      - '^\S+: (?:line \d+: )?\d+: Killed\s*$'
      # A background job
      - '^\[\d+\] ?[-+ ] +[-+]? *[Kk]illed {2,}\S'
      # glibc's translations
      - '(?:^|\d +|\])(?:Getötet|Processus arrêté|Tué|Terminado \(killed\)|Morto|Ucciso|Убито)(?:\s*$|\s{2,}\S)'
      - '(?:^|\d +|\])(?:已杀死|已砍掉|強制終了|죽었음|Unicestwiony|Öldürüldü|Dödad|Geëlimineerd)(?:\s*$|\s{2,}\S)'
    examples:
      match:
        - 'job.sh: line 9: 4711 Killed                  python train.py'
        - '50%|##   | 5/10 [00:05<00:05]Killed'
        - 'job.sh: line 1: 812: Killed'
        - '[1]  + killed     python train.py'
        - '[1]+  Killed                  python train.py'
        - Getötet
        - 'make: *** [train] Killed'
        - 'job.sh: line 9: 4711 Killed python train.py'
        - 'zsh: killed     python train.py'
        - '已杀死'
      no_match: ['Killed 3 stale workers']
  - id: loader-worker-killed # PyTorch's DataLoader.cpp
    event: killed
    pattern: 'DataLoader worker \(pid (?P<pid>\d+)\) is killed by signal: Killed'
    examples: {match: ['RuntimeError: DataLoader worker (pid 12) is killed by signal: Killed.']}

  - id: torchrun-status
    event: exit_status
    pattern:
      # torch/distributed/elastic/multiprocessing
      - 'failed \(exitcode: (?P<exit_code>-?\d+)\) local_rank: (?P<local_rank>(?P<rank>\d+)) \(pid: (?P<pid>\d+)\)'
      - '^\s*exitcode\s+: (?P<exit_code>-?\d+) \(pid: (?P<pid>\d+)\)'
      - 'traceback : Signal (?P<signal_number>\d+) '
      # torch/multiprocessing/spawn.py
      - 'process (?P<rank>\d+) terminated with (?:signal (?P<signal>SIG[A-Z]+)|exit code (?P<exit_code>\d+))'
    set: {launcher: torchrun}
    examples:
      match:
        - 'failed (exitcode: -11) local_rank: 1 (pid: 70) of binary: python'
        - '  exitcode  : -7 (pid: 70)'
        - 'ProcessExitedException: process 1 terminated with signal SIGSEGV'
        - '  traceback : Signal 9 (SIGKILL) received by PID 70'
  - id: deepspeed-status # launcher/launch.py
    event: exit_status
    pattern: 'exits with return code = (?P<exit_code>-?\d+)'
    set: {launcher: deepspeed}
    examples: {match: ["['python', 'train.py'] exits with return code = -9"]}
  - id: lightning-status # fabric/strategies/launchers/subprocess_script.py
    event: exit_status
    pattern: '\[rank: (?P<rank>\d+)\] Child process with PID (?P<pid>\d+) terminated with code (?P<exit_code>-?\d+)'
    set: {launcher: lightning}
    examples: {match: ['[rank: 1] Child process with PID 812 terminated with code 3. Forcefully terminating all other processes']}
  - id: mpi-status
    event: exit_status
    pattern:
      # Open MPI's help files. Horovod's runner words the second in the same way.
      - 'noticed that process rank (?P<rank>\d+) with PID \d+ on node (?P<host>\S+) exited on(?: signal (?P<signal_number>\d+))?'
      - 'detected that one or more processes exited with non-zero status'
      - 'MPI_ABORT was invoked on rank (?P<rank>\d+)'
      # MPICH's Hydra
      - 'BAD TERMINATION OF ONE OF YOUR APPLICATION'
      # Open MPI 4 and 5 break this sentence at different words.
      - 'has exited due to process rank (?P<rank>\d+) with PID \d+ on(?: node (?P<host>\S+)|\s*$)'
    details: ['(?i)(?:exit code|errorcode):? +(?P<exit_code>-?\d+)', '(?i)signal:? (?P<signal_number>\d+)', 'Process name: (?:\[\S+,)?(?P<rank>\d+)\]?\s*$']
    within: 6
    set: {launcher: mpirun}
    examples:
      match:
        - mpirun noticed that process rank 3 with PID 0 on node n1 exited on signal 9 (Killed).
        - log: | # Horovod's gloo_run.py
            RuntimeError: Horovod detected that one or more processes exited with non-zero status, thus causing the job to be terminated.
            Process name: 2
            Exit code: 137
          says: [Rank 2]
        - '=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES'
        - 'MPI_ABORT was invoked on rank 2 in communicator MPI_COMM_WORLD'
        - {log: "prterun has exited due to process rank 2 with PID 70 on node n1 calling", verdict: dist.peer-died, says: rank 2}
        - 'mpirun has exited due to process rank 2 with PID 70 on'
        - {log: "prterun noticed that process rank 1 with PID 70 on node n1 exited on\nsignal 11 (Segmentation fault).", verdict: crash.native}
  - id: srun-status
    event: exit_status
    pattern:
      # srun's task_state.c and launch.c
      - 'srun: error: (?P<host>\S+): tasks? (?P<rank>\d+)[\d,-]*: Exited with exit code (?P<exit_code>\d+)'
      - 'srun: error: (?P<host>\S+): tasks? (?P<rank>\d+)[\d,-]*: (?P<signal_word>Killed|Terminated|Segm|Abort|Bus|Illegal|Floating)'
    set: {launcher: srun}
    examples:
      match:
        - 'srun: error: n7: tasks 2-3: Segmentation fault (core dumped)'
        - 'srun: error: n7: task 2: Exited with exit code 1'
  - id: plain-status
    event: exit_status
    pattern:
      # IDEs, CI systems and programs' own words; docker compose
      - '(?i)(?:process|command|container|job|script)\b.*(?:finished|completed|exited|returned)\W+(?:with |a |non-zero |error |return |exit ?)*(?:code|status)[ :=]+(?P<exit_code>-?\d+)\b'
      - '(?i)(?:process|command|container|job|script)\b.*(?:failed|terminated|died)\W+(?:with |a |non-zero |error |return |exit ?)*(?:code|status)[ :=]+(?P<exit_code>-?\d+)\b'
      - '(?i)(?:step|worker|program|app|task|main)\b.*(?:finished|completed|exited|returned)\W+(?:with |a |non-zero |error |return |exit ?)*(?:code|status)[ :=]+(?P<exit_code>-?\d+)\b'
      - '(?i)(?:step|worker|program|app|task|main)\b.*(?:failed|terminated|died)\W+(?:with |a |non-zero |error |return |exit ?)*(?:code|status)[ :=]+(?P<exit_code>-?\d+)\b'
      - '(?i)^\S+ exited\W+(?:with |non-zero |a non-zero |error |return |exit )*(?:exit ?)?(?:code|status)[ :=]+(?P<exit_code>-?\d+)\b'
      # kubectl describe, docker ps and make
      - '^\s*Exit Code:\s+(?P<exit_code>\d+)'
      - '\bExited \((?P<exit_code>\d+)\) \d'
      - 'make(?:\[\d+\])?: \*\*\* .*Error (?P<exit_code>\d+)'
      # Python's subprocess, fish, Go's os/exec, Gunicorn and joblib
      - 'died with <Signals\.(?P<signal>SIG[A-Z]+)'
      - '(?i:terminated|killed) (?:by|with) signal:? (?:(?P<signal>SIG[A-Z]+)|(?P<signal_number>\d+))'
      - 'signal: (?P<signal_word>killed|aborted|segmentation)'
      - 'Worker \(pid:\d+\) was sent (?P<signal>SIG[A-Z]+)'
      - 'exit codes of the workers are \{(?P<signal>SIG[A-Z]+)'
    examples:
      match:
        - '##[error]Process completed with exit code 137.'
        - 'ERROR: Job failed: exit code 1'
        - 'The program returned a non-zero code: 3'
        - 'Worker 2 died with exit code 1'
        - '      Exit Code:    139'
        - {log: "fish: Job 1, './train' terminated by signal SIGKILL (Forced quit)", verdict: host-oom.killed}
        - "Command '['python']' died with <Signals.SIGKILL: 9>."
        - 'trainer-1 exited with code 137'
        - '1a2b3c   trainer   Exited (137) 2 minutes ago'
        - 'make: *** [Makefile:9: train] Error 1'
        - 'runner process has terminated: signal: killed'
        - 'Worker (pid:12) was sent SIGKILL! Perhaps out of memory?'
        - 'The exit codes of the workers are {SIGKILL(-9)}'
      no_match: ['the request returned status 404']
  - id: batch-status
    event: exit_status
    pattern:
      - '^Exited with (?:exit code (?P<exit_code>\d+)|signal termination: (?:(?P<signal_number>\d+)|(?P<signal_word>[A-Z][a-z ]+)))' # LSF's job report
      - '\bExit_status ?= ?(?P<exit_code>\d+)\b' # PBS's qstat -f and tracejob
    examples:
      match:
        - Exited with exit code 1.
        - {log: 'Exited with signal termination: Killed.', verdict: host-oom.killed}
        - {log: '    Exit_status = 271', verdict: job.terminated}
        - {log: '    Exit_status = 0', verdict: none}
  - id: lsf-output # LSF's job report
    event: lsf_output
    pattern: '^The output \(if any\) (?P<place>follows|is above)'
    examples: {match: ['The output (if any) follows:', 'The output (if any) is above this job summary.']}
  - id: launcher-teardown
    event: teardown
    pattern:
      - 'Sending process (?P<pid>\d+) closing signal SIGTERM|Unable to shutdown process' # torchrun
      - 'Terminating process \d+ via signal' # torch.multiprocessing
      - 'Killing subprocess \d+' # DeepSpeed
      - 'Forcefully terminating all other processes' # Lightning
      - 'Primary job +terminated normally' # Open MPI
      - 'Terminating (?:StepId|job step)|Job step aborted' # srun
      - '\*\*\* STEP .* DUE TO TASK FAILURE' # slurmstepd's req.c, from 25.05
      - '\*\*\* STEP .* FAILED \(non-zero exit code' # the same
    examples:
      match:
        - 'Sending process 12 closing signal SIGTERM'
        - 'Unable to shutdown process 12 via 15'
        - 'Terminating process 12 via signal SIGTERM'
        - 'Killing subprocess 12'
        - 'Forcefully terminating all other processes to avoid zombies'
        - 'Primary job  terminated normally, but 1 process returned'
        - 'srun: Terminating StepId=5.0'
        - 'srun: Job step aborted: Waiting up to 32 seconds'
        - 'error: *** STEP 5.0 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TASK FAILURE ***'
        - 'error: *** STEP 5.0 ON n1 FAILED (non-zero exit code or other failure mode) ***'

  - id: slurm-line
    event: slurm_line
    pattern:
      - '^(?:\[\S+\] )?(?:srun|slurmstepd[\w.-]*|sbatch|salloc): |#SBATCH '
      - 'error: (?:\*\*\* (?:JOB|STEP) \d\S* ON |Detected \d+ oom.kill event)' # from 25.05, slurmstepd does not name itself
    examples:
      match:
        - 'srun: job 12 queued and waiting for resources'
        - {log: '[2026-01-01T00:00:00.123] error: *** JOB 5 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***', says: ['#SBATCH --time']}
        - {log: '[2026-01-01T00:00:00.123] error: Detected 1 oom_kill event in StepId=5.0.', says: ['#SBATCH --mem']}
        - '#SBATCH --gpus=1'
  - id: slurm-state # a row without its header, or seff and scontrol
    event: slurm_step
    pattern: '^(?:State: |\s*JobState=|\s*\d+[\w.+]*[ |].*[ |])(?P<state>OUT_OF_ME[A-Z+]*|TIMEOUT|PREEMPTED|NODE_FAIL|DEADLINE)(?:[ |]|$)'
    examples: {match: ['State: OUT_OF_MEMORY (exit code 0)']}
  - id: pod-state
    event: pod_state
    pattern:
      # The reasons of kubelet, of a Job, and of a pod's DisruptionTarget condition, as kubectl describe and get print them
      - '(?:^\s*"?[Rr]eason"?:\s+"?|^\S+ +\d+/\d+ +|^\s*Warning +)(?P<reason>OOMKilled|Evicted|DeadlineExceeded|Preempt\w+)\b'
      - '(?:^\s*"?[Rr]eason"?:\s+"?|^\S+ +\d+/\d+ +|^\s*Warning +)(?P<reason>Shutdown|NodeShutdown|TerminationByKubelet)\b'
      - '(?:^\s*"?[Rr]eason"?:\s+"?|^\S+ +\d+/\d+ +|^\s*Warning +)(?P<reason>EvictionByEvictionAPI|DeletionBy(?:TaintManager|PodGC))\b'
      # docker inspect
      - '(?P<reason>OOMKilled)"?(?:: ?true|\)|$)'
    details: '^\s+memory:\s+(?P<limit>{size})'
    within: 16
    examples:
      match:
        - '      Reason:       OOMKilled'
        - 'trainer-0   0/1   Evicted   0   4h'
        - '    reason: TerminationByKubelet'
        - '    reason: DeletionByTaintManager'
        - '            "OOMKilled": true,'

causes:
  dist.timeout: A collective timed out, or the ranks disagree on their collectives.
  dist.peer-died: This rank only lost its connection to another rank, and the log lacks the first failure.
  dist.network: The ranks could not reach each other, over sockets, InfiniBand, P2P or the rendezvous.
  dist.duplicate-gpu: Two ranks chose the same GPU, which NCCL refuses.

events:
  collective_timeout:
    operation: text
    sequence: number
    milliseconds: number
    elements: number
  peer_gone: {}
  nccl_system_error: {}
  rank_identity: # a line that says which rank a host or a pid is
    world_size: number
  silent_ranks: # a minority of the ranks, whose end no log or recording shows
    ranks: text
    number_of_ranks: number
    hosts: text # those that are known
    number_of_hosts: number
    has_recordings: flag

messages:
  - id: torchrun-failure-entry
    event: rank_identity
    pattern: '^\s+host\s+: (?P<host>[\w.-]+)\s*$'
    details: ['^\s+rank\s+: (?P<rank>\d+) \(local_rank', '^\s+exitcode\s+: \S+ \(pid: (?P<pid>\d+)\)']
    within: 2
    examples: {match: ["  host      : node7\n  rank      : 9 (local_rank: 1)"]}
  - id: rank-introduces-itself
    event: rank_identity
    pattern:
      - '^(?P<host>[\w.-]+):\d+:\d+ \[\d+\] NCCL INFO (?:\w+ )?comm \S+ rank (?P<rank>\d+) nranks (?P<world_size>\d+) .*Init COMPLETE'
      - 'Initializing distributed: GLOBAL_RANK: (?P<rank>\d+), MEMBER: \d+/(?P<world_size>\d+)'
    examples:
      match:
        - 'node7:812:840 [1] NCCL INFO comm 0x1 rank 9 nranks 16 cudaDev 1 busId 3b000 - Init COMPLETE'
        - 'Initializing distributed: GLOBAL_RANK: 1, MEMBER: 2/4'
  - id: collective-timeout
    event: collective_timeout
    pattern:
      - 'Watchdog caught collective operation timeout|Caught collective operation timeout|Work WorkNCCL.* timed out in blocking wait|Timeout at NCCL work|failure detected by watchdog at work|watchdog got stuck for|Heartbeat monitor timed out|First PG on this rank that detected no heartbeat'
      - 'Timed out waiting \d+ms for (?:recv|send) operation|failed to pass monitoredBarrier|waiting for remainder of ranks for more than|One or more rank .* stalled for longer|TimeoutError.*(?:barrier|all_?reduce|collective)|Timed out waiting for (?:all )?(?:ranks|workers)|rendezvous.*to unblock.* may be stuck|RPC call to \w+ timed out|Termination timeout for .*rendezvous|Barrier timed out|NCCL (?:operation |communicator )?timed out'
    unless: '(?i)timeout (?:is|=|set)'
    details: ['\bRank (?P<rank>\d+)\]', 'OpType=(?P<operation>\w+)', 'SeqNum=(?P<sequence>\d+)', 'NumelIn=(?P<elements>\d+)', '(?:Timeout\(ms\)=|waiting )(?P<milliseconds>\d+)']
  - id: peer-gone
    event: peer_gone
    pattern:
      - '(?i)Connection (?:closed|reset) by (?:remote )?peer|remote process exited|ncclRemoteError|NCCL communicator was aborted|Socket recv failed while polling|gloo.*(?:Broken pipe|Socket (?:unexpectedly )?closed|Read error)|(?:failed to recv|Failed to recv), got 0 bytes|(?:sendBytes|recvValue\w*) failed on|Connection was likely closed|TCPStore server has shut down'
      - 'Horovod has been shut down|(?:Observed|Received) (?:a |flight recorder )?dump signal|another task died|Terminating process because the (?:JAX distributed|coordinat)|RayActorError|ActorDiedError|A worker died or was killed|Worker proc \S+ died unexpectedly|RendezvousClosedError|ORTE has lost communication'
    unless: 'NCCL INFO|urllib|requests\.|HTTP|wandb|ProtocolError|Retrying|ssh|ConnectionResetError|Errno 104'
  - id: nccl-system-error
    event: nccl_system_error
    pattern: 'ncclSystemError|NCCL.*unhandled system error|ncclInternalError|NCCL.*[Ii]nternal (?:error|check failed)|nccl\w+ failed: unhandled system'

shared:
  waiting: &waiting {standing: '"waiting"', story: '"could not reach a peer"'}
  network-fixes: &network-fixes
    - Rerun with NCCL_DEBUG=INFO, which shows the interface and the transport that each rank chose.
    - Name the interface that joins the nodes, in NCCL_SOCKET_IFNAME and GLOO_SOCKET_IFNAME, and check the firewall between them.
  timeout-log: &timeout-log '[Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600010 milliseconds'

rules:
  - id: duplicate-gpu
    cause: dist.duplicate-gpu
    pattern: 'Duplicate GPU detected ?: rank (?P<rank>\d+) and rank (?P<other>\d+)|Duplicate GPU detected'
    fields: {other: number}
    role: primary
    confidence: certain
    summary: '{known(other) and "Ranks " .. number(rank) .. " and " .. number(other) or "Two ranks"} chose the same GPU.'
    fixes:
      - Call torch.cuda.set_device(int(os.environ["LOCAL_RANK"])) before init_process_group and before any collective.
      - Start no more ranks on a node than it has GPUs, and let each rank see all of them or a different one.
    examples:
      match: ['NCCL WARN Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 3b000']
      no_match: ['NCCL INFO comm 0x1 rank 1 nranks 2 cudaDev 1 - Init COMPLETE']

  - id: invalid-nccl-usage
    cause: dist.duplicate-gpu
    pattern: 'ncclInvalidUsage|NCCL.*invalid usage'
    role: symptom
    confidence: possible
    summary: NCCL refused how it was used{at_site}. Two ranks on one GPU is the usual reason.
    fixes:
      - Rerun with NCCL_DEBUG=WARN, which prints the reason.
      - Call torch.cuda.set_device(int(os.environ["LOCAL_RANK"])) before any collective.
    examples:
      match: ['RuntimeError: NCCL error in: ProcessGroupNCCL.cpp:957, invalid usage, NCCL version 21.0.3']
      no_match: ['NCCL version 2.10.3+cuda11.3']

  - id: port-in-use
    cause: dist.network
    pattern: 'server socket has failed to (?:listen|bind)|EADDRINUSE|RuntimeError: Address already in use|(?:c10d|TCPStore|NCCL|gloo|Dist\w+Error).*[Aa]ddress already in use'
    when: raised or not went_on(event, 1) and (not warned or not failure_after(event).exists and not matches(text, "\\[::\\]"))
    let: {port: 'capture(text, [[(?:port: |\]:|0\.0:)(\d+)]])'}
    confidence: likely
    retry: true
    summary: The rendezvous port{port == "" and "" or " " .. port} is already in use.
    fixes:
      - Choose another, with torchrun --master-port or MASTER_PORT. On one node, torchrun --standalone picks a free one.
      - A job that is still running, or was left over, may hold it. ss -ltnp shows which.
    examples:
      match: ['DistNetworkError: The server socket has failed to listen on any local network address. port: 29500']
      no_match: ['Using port 29500']

  - id: infiniband-failure
    cause: dist.network
    let: *waiting
    pattern: 'NET/IB ?: Got (?:completion|async (?:fatal )?event)|NCCL WARN.*(?:Call to ibv_\w+ failed|NET/OFI.*(?:[Ee]rror|Unable))|IBV_WC_RETRY_EXC_ERR|(?i:transport retry count(?:er)? exceeded)|UCX +ERROR.*(?:ibv_|connect|no active messages)'
    when: not went_on(event, 3) and not matches(text, "client reregistration|GID table|port active|ibv_open_device|ibv_get_device_list|initialization failed")
    confidence: likely
    retry: true
    summary: The InfiniBand transport failed{matches(text, "(?i)(status=|error )12\\b|retry.(count|exc)") and ", since a peer did not answer in time" or ""}.
    fixes:
      - when: matches(text, "ibv_(reg_mr|create)")
        text: Allow locked memory with ulimit -l unlimited, or docker run --ulimit memlock=-1.
      - when: not matches(text, "ibv_(reg_mr|create)")
        text: See first whether the peer's process died. If not, check its link with ibstat, and raise NCCL_IB_TIMEOUT to 22.
      - On RoCE, check NCCL_IB_GID_INDEX and NCCL_IB_HCA. NCCL_IB_DISABLE=1 tells whether InfiniBand is at fault.
    examples:
      match: ['NCCL WARN NET/IB : Got completion from peer 10.0.0.2<4000> with error 12, opcode 0']
      no_match: ['NCCL INFO NET/IB : No device found.']

  - id: cannot-connect
    cause: dist.network
    let: *waiting
    pattern:
      - 'NCCL WARN.*(?:[Cc]onnect(?:ion)? (?:to .* failed|returned|refused|timed out)|no socket interface found|No route to host|Network is unreachable|Could not enable P2P|peer access is not supported|peer mapping resources|wrong magic|Failed to bind NVLink SHARP|Could not find (?:a path|real path)|failed to open CUDA IPC|Could not get Cuda IPC|Net : .*fail)|socket(?:Start|Poll)Connect.*(?:fail|returned|exceeded)|Bootstrap : no socket|Proxy Call to rank \d+ failed \(Connect\)'
      - 'client socket has (?:timed out|failed to connect to any)|connect\(\) timed out|Rendezvous(?:Connection|Timeout)Error|Timed out (?:after \d+ seconds waiting for clients|initializing process group)|(?:RuntimeError|Dist\w+Error): (?:Socket Timeout|Connection refused|No route to host|Network is unreachable)|network addresses of .* cannot be retrieved|connection to the C10d store has failed|connectFullMesh failed|Unable to find (?:address for|interface for|a set of common)|gloo.*connect \[.*(?:refused|unreachable|timed out|No route)|[Gg]loo.*Connect timeout'
      - 'failed to TCP connect to a peer|ORTE was unable to reliably start|pair of MPI processes are unable to reach|ssh: connect to host .* port|(?:RuntimeError|Dist\w+Error|ValueError): (?:host not found|Name or service not known|Cannot assign requested address)|There was an error initializing an OpenFabrics.*fatal|Failed to connect to (?:the )?(?:GCS|coordination service)|DEADLINE_EXCEEDED.*(?:RegisterTask|Connect)'
    event: python_error
    when: >-
      kind == "python_error" and not ordinary and has_function(frames, "rendezvous|^(init_process_group|_create_c10d_store)$") and
        matches(text, "(?i)connect|socket|timed? ?out|resolution|unreachable") and not matches(text, "(?i)in use|by peer|listen") or
      kind ~= "python_error" and (raised or not went_on(event, 1) and not (warned and matches(text, "IPv6|retry")))
    confidence: likely
    retry: true
    summary: The ranks could not connect to each other{in_site}.
    fixes:
      - when: matches(text, "P2P|peer (access|mapping)|IPC")
        text: Set NCCL_P2P_DISABLE=1. If that helps, have ACS or the IOMMU turned off, which block traffic between GPUs.
      - when: matches(text, "SHARP")
        text: Set NCCL_NVLS_ENABLE=0, and have the fabric manager restarted.
      - when: not matches(text, "NCCL|P2P")
        text: Check that every node was started, with the same MASTER_ADDR, port and number of nodes, and that the others can reach that port.
      - *network-fixes
    examples:
      match:
        - 'NCCL WARN socketStartConnect: Connect to 172.17.0.1<4000> failed : Software caused connection abort'
        - 'DistStoreError: Timed out after 901 seconds waiting for clients. 1/2 clients joined.'
        - 'WARNING: Open MPI failed to TCP connect to a peer MPI process.'
      no_match: ['[W socket.cpp:601] [c10d] The client socket has failed to connect to [localhost]:29500 (errno: 99 - Cannot assign requested address).']

  - id: ranks-disagree
    cause: dist.timeout
    pattern: 'Detected mismatch between collectives|DDP expects same model across all ranks|Mismatched \w+ tensor shapes|op\.preamble\.length <= op\.nbytes|Collective (?:sequence number|mismatch).*(?:mismatch|detected)'
    confidence: likely
    summary: The ranks did not make the same collective calls{in_site}.
    fixes:
      - Make every rank build the same model, and call the same collectives in the same order with the same shapes.
      - Rerun with TORCH_DISTRIBUTED_DEBUG=DETAIL, which checks each call.
    examples:
      match: ['RuntimeError: Detected mismatch between collectives on ranks.']
      no_match: [*timeout-log]

  - id: collective-timed-out
    cause: dist.timeout
    event: collective_timeout
    pattern: 'setting up NCCL communicator and retrieving ncclUniqueId.*(?:Socket Timeout|wait timeout)|DistStoreError: wait timeout'
    let:
      standing: '"waiting"'
      story: '"timed out in " .. either(kind == "collective_timeout" and operation or "", "a collective")'
      timeout: first("collective_timeout")
      other: first("collective_timeout", function(t) return t.rank ~= timeout.rank and known(t.sequence) and t.sequence ~= timeout.sequence end)
    role: symptom
    confidence: likely
    retry: true
    summary: >-
      {either(timeout.operation, "A collective")}{known(timeout.sequence) and " number " .. number(timeout.sequence) or ""}
      timed out{known(timeout.milliseconds) and " after " .. number(timeout.milliseconds / 1000) .. " s" or ""}, since a rank did not join it.
    cite: other
    evidence:
      - when: other.exists
        text: Rank {timeout.rank} waits in collective {timeout.sequence} and rank {other.rank} in {other.sequence}, so the ranks are out of step.
      - The rank that reports a timeout was waiting. Look at the rank that reports nothing.
    fixes:
      - when: timeout.sequence <= 2
        text: This was the first collective, so the GPUs may not reach each other at all. Try NCCL_P2P_DISABLE=1, and see NCCL_DEBUG=INFO.
      - Look for work that only some ranks do (evaluation, saving, a skipped batch), and for shards of unequal length.
      - Rerun with TORCH_NCCL_TRACE_BUFFER_SIZE=2000 and TORCH_NCCL_DUMP_ON_TIMEOUT=1, which record where each rank was.
      - If one rank is only slow, raise the timeout of init_process_group.
    examples:
      match:
        - *timeout-log
        - 'RuntimeError: Timed out waiting 1800000ms for recv operation to complete'
        - 'DistStoreError: wait timeout after 600000ms, keys: /default_pg/0'
      no_match: ['Some NCCL operations have failed or timed out.']

  - id: nccl-system-error
    cause: dist.network
    event: nccl_system_error
    when: not seen("peer_gone")
    let: *waiting
    role: symptom
    confidence: possible
    retry: true
    summary: NCCL failed in a system call{in_site}. The log does not say which.
    fixes:
      - *network-fixes
      - In a container, give it more shared memory with --shm-size or --ipc=host.
    examples:
      match: ['RuntimeError: NCCL error in: ProcessGroupNCCL.cpp:825, unhandled system error, NCCL version 2.7.8']
      no_match: ['NCCL version 2.7.8']

  - id: peer-gone
    cause: dist.peer-died
    event: [peer_gone, python_error, crash]
    when: >-
      kind == "peer_gone" and not went_on(event, 5) or
      kind == "python_error" and matches(text, "Broken ?[Pp]ipe|ConnectionReset|EOFError") and has_file(frames, "distributed|horovod") or
      kind == "python_error" and matches(text, "gloo.*(Connection (closed|reset) by peer|Read error)|ncclRemoteError|remote process exited") and not went_on(event, 5) or
      kind == "crash" and uncaught and matches(message, "(?i)by peer|NCCL (communicator )?watchdog|Process group watchdog|remote process")
    let: {standing: '"saw-peer-go"'}
    role: follow-on
    confidence: likely
    retry: true
    summary: '{known(rank) and "Rank " .. number(rank) or "This rank"} lost its connection to another rank, which had failed first. That failure is not in the log.'
    fixes:
      - Analyze the logs of all ranks together. The rank that failed first has the cause.
      - If no rank printed an error, one was killed. Look for {on_slurm and "OUT_OF_MEMORY in sacct" or "the OOM killer in dmesg on each node"}.
    examples:
      match: ['RuntimeError: Connection closed by peer [10.0.0.2]:4000', 'Horovod has been shut down.']
      no_match: ['NCCL INFO [Service thread] Connection closed by localRank 2']

  - id: ranks-fell-silent
    cause: dist.peer-died
    event: silent_ranks
    let:
      standing: '"silent"'
      witness: first("peer_gone", function(p) return not went_on(p, 5) end)
      are_one: number_of_ranks == 1
    when: witness.exists
    role: follow-on
    confidence: possible
    retry: true
    summary: >-
      {number_of_ranks == 0 and "The ranks" or (are_one and "Rank " or "Ranks ") .. ranks}{hosts == "" and "" or " on " .. hosts}
      fell silent, and other ranks then lost their connections.
    cite: witness
    evidence:
      - when: has_recordings
        text: No end was recorded there. That happens when a node is lost, or when cutriage is killed along with the job.
      - when: not has_recordings
        text: No log shows how {are_one and "it" or "they"} ended. A rank that is killed prints nothing.
    fixes:
      - >-
        {look_as_root} in dmesg on {either(hosts, are_one and "that rank's host" or "their hosts")} for the OOM killer, an Xid or a restart.
      - when: number_of_hosts == 1 and scheduler == "slurm"
        text: If the node is at fault, run again with sbatch --exclude={hosts}.
      - when: not has_recordings
        text: If {are_one and "it has a log of its own, analyze that" or "they have logs of their own, analyze those"} along with this.
    examples:
      match:
        - log: '[rank0]: RuntimeError: Connection closed by peer [10.0.0.2]:4000'
          events: [{kind: silent_ranks, ranks: '8-15', number_of_ranks: 8, hosts: node2}]
      no_match:
        - events: [{kind: silent_ranks, ranks: '8-15', number_of_ranks: 8, hosts: node2}]

  - id: ranks-pile-on-one-gpu
    event: device_use
    when: number_of_ranks > 1
    role: harmless
    summary: >-
      Ranks {ranks} hold memory on one GPU{host == "" and "" or " of " .. host}. Unless they are meant to share it,
      call torch.cuda.set_device(local_rank) first, and give torch.load a map_location.
    examples:
      match: [{events: [{kind: device_use, ranks: '0-3', number_of_ranks: 4}]}]
      no_match: [{events: [{kind: device_use, ranks: '2', number_of_ranks: 1}]}]

  - id: rank-exited
    cause: dist.peer-died
    event: [exit_status, python_error]
    when: >-
      kind == "exit_status" and launcher ~= "" and signal == "" and exit_code ~= 0 or
      kind == "python_error" and (matches(type_name, "^(ChildFailedError|Process(Exited|Raised)Exception|EngineDeadError|AsyncEngineDeadError|MQEngineDeadError)$") or
        matches(message, "^Engine (core initialization|process) failed|^WorkerProc initialization failed") or
        type_name == "CalledProcessError" and has_file(frames, "launch"))
    let: {story: 'kind == "exit_status" and known(exit_code) and "exited with code " .. number(exit_code) or ""'}
    role: follow-on
    confidence: possible
    summary: The launcher says that {known(rank) and "rank " .. number(rank) or "a process"} failed{kind == "exit_status" and known(exit_code) and " with exit code " .. number(exit_code) or ""}. Its own error is not in the log.
    fixes:
      - Look further up, or in that rank's own log, for its traceback.
      - when: framework == "pytorch" or kind == "exit_status" and launcher == "torchrun"
        text: Keep each rank's output with torchrun --tee 3 --log-dir DIR, and decorate main with torch.distributed.elastic's @record.
    examples:
      match: ['failed (exitcode: 1) local_rank: 0 (pid: 70) of binary: python', 'torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ']
      no_match: ['failed (exitcode: -9) local_rank: 0 (pid: 70) of binary: python']

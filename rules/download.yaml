# Hubs, object stores and other services that are down or that refuse. everyday.yaml says what a sign is.

causes:
  job.download: A hub, an object store or another service could not be reached, or refused a request.

define:
  # The last status that the failure names, as requests, httpx, urllib, aiohttp, botocore, curl and wget print it.
  http_status: |
    function(words)
      return to_number(either(capture(words, [[(?s).*\b([45]\d\d) (?:Client|Server) Error]]), capture(words, [[(?s).*(?:Client|Server) error '([45]\d\d) ]]),
        capture(words, [[(?:HTTP Error |ClientResponseError: |error occurred \(|returned error: |ERROR |too many )([45]\d\d)\b]]),
        capture(words, "(429) Too Many Requests")))
    end
  server_in: |
    function(words)
      return either(capture(words, [[Connection(?:Pool)?\(host='([^']+)']]), capture(words, [[(?:connect to|resolve) host(?::| address)? '?([\w.-]+)]]),
        capture(words, [[(?:url|URL|Url|connect to|failure on)[:=]? ?['"]?https?://(?:[^/@\s]*@)?([\w.-]+)]]), capture(words, [[(huggingface\.co)/]]))
    end

rules:
  - id: download-failed
    cause: job.download
    pattern:
      # A status that is not about the request's own content
      - '\b(?:40[13478]|410|429|5\d\d) (?:Client|Server) Error' # requests' models.py, huggingface_hub's _http.py
      - '(?:Client|Server) error ''(?:40[13478]|410|429|5\d\d) ' # httpx's _models.py
      - 'HTTPError: HTTP Error (?:40[13478]|410|429|5\d\d)' # urllib/error.py
      - 'ClientResponseError: (?:40[13478]|410|429|5\d\d),' # aiohttp's client_exceptions.py
      # No answer, or half of one
      - 'Max retries exceeded with url' # urllib3's exceptions.py
      - 'ConnectionPool\(host=.*Read timed out'
      - 'Connection broken: '
      - 'IncompleteRead\(\d+ bytes read' # http/client.py
      - 'Remote end closed connection without response'
      - '<urlopen error (?:\[|timed out|_ssl|retrieval incomplete)' # urllib/error.py
      - '\bhttpx2?\.(?:(?:Connect|Read|Write)(?:Error|Timeout)|RemoteProtocolError|ProxyError)' # httpx's _exceptions.py
      - 'Cannot connect to host \S+ ssl:' # aiohttp
      # huggingface_hub's errors.py and file_download.py, hf_xet, and transformers' utils/hub.py
      - '\b(?:GatedRepo|RepositoryNotFound|RevisionNotFound|LocalEntryNotFound)Error: '
      - 'OfflineModeIsEnabled: '
      - 'Hugging Face Hub is in offline mode' # kernels' _versions.py
      - 'Consistency check failed: file should be of size'
      - 'CAS service error'
      - 'We couldn.t connect to .http'
      - 'You are trying to access a gated repo'
      - 'is not a local folder and is not a valid model identifier'
      # botocore's exceptions.py, with S3's codes
      - '(?:connect to the|timeout on) endpoint URL: '
      - 'NoCredentialsError: Unable to locate credentials'
      - 'An error occurred \((?:40[34]|5\d\d|AccessDenied|ExpiredToken|InvalidAccessKeyId)\) when calling'
      - 'An error occurred \((?:NoSuchKey|NoSuchBucket|SlowDown|InternalError|ServiceUnavailable)\) when calling'
      # curl, with the codes of libcurl-errors(3), and Git
      - '^curl: \((?:6|7|18|22|28|35|52|56|60)\) '
      - '^fatal: unable to access .http'
      # aiohttp's client_proto.py and client_exceptions.py; a reset, as urllib3 wraps it
      - 'ClientPayloadError: Response payload is not completed'
      - 'ServerDisconnectedError: '
      - '\(''Connection aborted\.'', (?:ConnectionReset|Timeout)Error'
      # huggingface_hub's _http.py, hf_xet, and datasets' load.py
      - '429 Too Many Requests(?:: you have reached| for url)'
      - 'CAS Client Error: '
      - 'Couldn.t reach .* on the Hub'
      - 'doesn.t exist on the Hub or cannot be accessed'
      - 'is a gated dataset on the Hub'
      # Keras' file_utils.py, and wandb.init
      - 'URL fetch failure on http'
      - 'CommError: Run initialization has timed out'
      # Wget
      - '^ERROR (?:40[13478]|410|429|5\d\d): [A-Z][\w ]+\.$'
      - 'wget: unable to resolve host address'
      - 'api_core\.exceptions\.\w+: (?:40[134]|429|5\d\d) (?:GET|POST|PUT) http' # Google Cloud's clients
    event: [python_error, exit_status]
    let:
      sign: sign_for(event, "download-failed")
      words: words_of(event, sign)
      status: http_status(words)
      is_hub: matches(words, "(?i)hugging ?face|CAS (service|Client)|We couldn.t connect|gated repo|on the Hub") or has_file(frames, "huggingface_hub")
      server: either(server_in(words), is_hub and "the hub" or "a server")
      reason: >-
        choose(words, {{"outgoing traffic has been disabled|OfflineModeIsEnabled|is in offline mode", "offline"}, {"GatedRepoError|access a gated repo|is a gated dataset", "gated"},
          {"CERTIFICATE_VERIFY_FAILED|curl: \\(60|SSL certificate problem", "certificate"},
          {"NoCredentials|\\((AccessDenied|ExpiredToken|InvalidAccessKeyId)\\)", "denied"},
          {"(Repository|Revision|Dataset)NotFoundError|valid model identifier|\\(NoSuch", "missing"},
          {"", one_of(status, 401, 403, 407) and "denied" or one_of(status, 404, 410) and "missing" or
            status == 429 and "busy" or status < 500 and status ~= 408 and "refused" or "outage"}})
    when: sign.exists and is_seen_to_fail(event)
    fallback: true
    confidence: likely
    certain_when: kind == "python_error" and known(status)
    retry: true
    retry_when: one_of(reason, "outage", "busy")
    summary: >-
      {reason == "offline" and "A file is not in the cache, and downloads are turned off" or
       "A request to " .. server .. choose(reason, {{"gated", " was refused, because the repository is gated"},
         {"certificate", " failed, because its certificate is not trusted"}, {"denied", " was refused for lack of valid credentials or rights"},
         {"missing", " asked for something that is missing or private"}, {"busy", " was refused by a rate limit"}, {"refused", " was refused"},
         {"", known(status) and " failed at the server" or " got no complete answer"}})}{known(status) and " (HTTP " .. number(status) .. ")" or ""}{at_site}.
    cite: sign
    fixes:
      - when: reason == "offline"
        text: Download it into this HF_HOME with hf download, on a machine with a network. Or unset HF_HUB_OFFLINE and local_files_only.
      - when: reason == "gated"
        text: Accept the terms on the repository's page, and give the job a token of that account, in HF_TOKEN.
      - when: reason == "certificate"
        text: If a proxy signs the traffic, point SSL_CERT_FILE and REQUESTS_CA_BUNDLE at your site's CA bundle.
      - when: one_of(reason, "missing", "refused")
        text: Check the name, the path and the revision.{is_hub and " A local folder that does not exist is taken for the name of a repository." or ""}
      - when: one_of(reason, "denied", "missing")
        text: Check that the job has {is_hub and "an HF_TOKEN that may read it" or "credentials that may read it, and that they have not expired"}.
      - when: reason == "busy"
        text: Wait, and then download once rather than from every rank.{is_hub and " Requests with an HF_TOKEN have a higher limit." or ""}
      - when: reason == "outage"
        text: Run it again once the server answers.{known(status) and "" or " If it never does from this node, check the node's network, DNS and HTTPS_PROXY."}
      - when: one_of(reason, "outage", "busy")
        text: '{is_hub and "Download before the job with hf download, and run with HF_HUB_OFFLINE=1." or "Fetch what the job needs before it starts, or retry the request with a delay."}'
    examples:
      match:
        - log: 'requests.exceptions.HTTPError: 503 Server Error: Service Unavailable for url: https://hub.example/m'
          verdict: job.download
          says: A request to hub.example failed at the server (HTTP 503)
        - {log: "httpx.HTTPStatusError: Client error '429 Too Many Requests' for url 'https://hub.example/m'", says: rate limit}
        - {log: 'urllib.error.HTTPError: HTTP Error 404: Not Found', says: missing or private}
        - {log: "aiohttp.client_exceptions.ClientResponseError: 403, message='Forbidden', url='https://hub.example/m'", says: credentials}
        - {log: "requests.exceptions.ConnectionError: HTTPSConnectionPool(host='hub.example', port=443): Max retries exceeded with url: /m", says: to hub.example}
        - "urllib3.exceptions.ReadTimeoutError: HTTPSConnectionPool(host='hub.example', port=443): Read timed out."
        - "urllib3.exceptions.ProtocolError: ('Connection broken: IncompleteRead(5 bytes read, 9 more expected)', IncompleteRead(5 bytes read, 9 more expected))"
        - "requests.exceptions.ConnectionError: ('Connection aborted.', RemoteDisconnected('Remote end closed connection without response'))"
        - {log: 'urllib.error.URLError: <urlopen error [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed>', says: SSL_CERT_FILE}
        - 'httpx.ConnectError: [Errno 111] Connection refused'
        - 'aiohttp.client_exceptions.ClientConnectorError: Cannot connect to host hub.example:443 ssl:default [Name or service not known]'
        - log: 'huggingface_hub.errors.LocalEntryNotFoundError: Cannot find the requested files in the disk cache and outgoing traffic has been disabled.'
          says: downloads are turned off
        - {log: "ValueError: Version 2 of 'a/b' is not available in the local cache and Hugging Face Hub is in offline mode.", says: downloads are turned off}
        - "huggingface_hub.errors.OfflineModeIsEnabled: Cannot reach https://hub.example/m: offline mode is enabled.\nProcess finished with exit code 1"
        - 'OSError: Consistency check failed: file should be of size 900 but has size 5 (model.safetensors).'
        - 'RuntimeError: Data processing error: CAS service error : IO Error'
        - "OSError: We couldn't connect to 'https://huggingface.co' to load the files, and couldn't find them in the cached files."
        - {log: 'OSError: You are trying to access a gated repo.', says: Accept the terms}
        - "OSError: a/b is not a local folder and is not a valid model identifier listed on 'https://huggingface.co/models'"
        - 'botocore.exceptions.EndpointConnectionError: Could not connect to the endpoint URL: "https://s3.example/b"'
        - 'botocore.exceptions.ReadTimeoutError: Read timeout on endpoint URL: "https://s3.example/b"'
        - 'botocore.exceptions.NoCredentialsError: Unable to locate credentials'
        - 'botocore.exceptions.ClientError: An error occurred (403) when calling the HeadObject operation: Forbidden'
        - "botocore.exceptions.ClientError: An error occurred (SlowDown) when calling the GetObject operation: Please reduce your request rate."
        - {log: "curl: (6) Could not resolve host: hub.example\nProcess finished with exit code 6", says: to hub.example}
        - "fatal: unable to access 'https://hub.example/m/': The requested URL returned error: 502\nProcess finished with exit code 128"
        - 'aiohttp.client_exceptions.ClientPayloadError: Response payload is not completed'
        - 'aiohttp.client_exceptions.ServerDisconnectedError: Server disconnected'
        - 'requests.exceptions.ConnectionError: (''Connection aborted.'', ConnectionResetError(104, ''Connection reset by peer''))'
        - 'huggingface_hub.errors.HfHubHTTPError: 429 Too Many Requests: you have reached your ''api'' rate limit.'
        - 'RuntimeError: Task error: File reconstruction error: CAS Client Error: Request middleware error'
        - 'ConnectionError: Couldn''t reach ''a/b'' on the Hub (ConnectionError)'
        - 'datasets.exceptions.DatasetNotFoundError: Dataset ''a/b'' doesn''t exist on the Hub or cannot be accessed.'
        - 'datasets.exceptions.DatasetNotFoundError: Dataset ''a/b'' is a gated dataset on the Hub.'
        - 'Exception: URL fetch failure on https://hub.example/m.h5: None -- [Errno -3] Temporary failure in name resolution'
        - 'wandb.errors.errors.CommError: Run initialization has timed out after 90.0 sec.'
        - "2026-01-01 00:00:00 ERROR 503: Service Unavailable.\nProcess finished with exit code 8"
        - "wget: unable to resolve host address 'hub.example'\nProcess finished with exit code 4"
        - "httpx.WriteTimeout: timed out\nProcess finished with exit code 1"
        - "curl: (52) Empty reply from server\nProcess finished with exit code 52"
        - "ERROR 404: Not Found.\nProcess finished with exit code 8"
        - {log: "Traceback (most recent call last):\n  File \"train.py\", line 9, in <module>\ngoogle.api_core.exceptions.ServiceUnavailable: 503 GET https://storage.example/a: Backend Error", verdict: job.download}
      no_match:
        - 'requests.exceptions.HTTPError: 400 Client Error: Bad Request for url: https://hub.example/m'
        - 'ConnectionRefusedError: [Errno 111] Connection refused'
        - "curl: (7) Failed to connect to localhost port 8000: Connection refused"
        - "'HTTPSConnectionPool(host='hub.example', port=443): Read timed out.' thrown while requesting HEAD https://hub.example/m\nKeyError: 'label'"
        - |
          Traceback (most recent call last):
            File "train.py", line 3, in fetch
          urllib.error.HTTPError: HTTP Error 503: Service Unavailable
          Traceback (most recent call last):
            File "train.py", line 9, in <module>
          RuntimeError: the loss has no gradient

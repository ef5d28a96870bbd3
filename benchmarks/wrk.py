"""Load from wrk, for a fixed time, against a server on loopback."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

_SCRIPT = """
local requests, at = {}, 0
function init()
    for line in io.lines(%(file)s) do
        local path, body = line:match("(%%S+) (.*)")
        local headers = {["Content-Type"] = "application/json", Authorization = %(key)s}
        requests[#requests + 1] = wrk.format("POST", path, headers, body)
    end
end
function request()
    at = at %% #requests + 1
    return requests[at]
end
"""


def post(server, requests, seconds, prefix=(), connections=16):
    """Send (path, JSON value) requests in turn. Returns how many were answered, and in what time.

    Any error, or any status but 200, raises.
    """
    with tempfile.TemporaryDirectory() as name:
        listed, script = Path(name, "requests"), Path(name, "script.lua")
        compact = {"separators": (",", ":")}
        listed.write_text("".join(f"{p} {json.dumps(body, **compact)}\n" for p, body in requests))
        key = json.dumps(f"Bearer {server.key}") if server.key else "nil"
        script.write_text(_SCRIPT % {"file": json.dumps(str(listed)), "key": key})
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-s", script]
        report = subprocess.check_output([*prefix, *command, server.url], text=True)
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    n_requests = int(re.search(r"(\d+) requests in", report)[1])
    return n_requests, n_requests / float(re.search(r"Requests/sec:\s+(\S+)", report)[1])

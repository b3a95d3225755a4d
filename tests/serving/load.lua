-- For wrk: posts each line of the file that follows `--` in turn, and ends with a line of JSON.
local requests, last = {}, 0

function init(arguments)
    for body in io.lines(arguments[1]) do
        table.insert(requests, wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body))
    end
end

function request()
    last = last % #requests + 1
    return requests[last]
end

function done(summary, latency)
    local errors = summary.errors
    print(string.format('{"requests": %d, "seconds": %f, "p99_ms": %f, "errors": %d}', summary.requests,
        summary.duration / 1e6, latency:percentile(99) / 1e3,
        errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end

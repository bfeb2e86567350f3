-- Gives each call a number of its own, and checks each reply. wrk.ts describes the arguments.

local head, parts, retry, expect, id_pattern, last_id
local in_flight, retries = {}, {}

-- Global, so that done() can read them from the thread.
right, wrong, first_wrong = 0, 0, ""

local function read(path)
  local file = assert(io.open(path))
  local text = file:read("*a")
  file:close()
  return text
end

function init(args)
  local folder = args[1]
  last_id, expect, id_pattern = tonumber(args[2]), args[3], args[4]
  retry = read(folder .. "/retry")
  parts = {}
  for part in (read(folder .. "/body") .. "@ID@"):gmatch("(.-)@ID@") do
    parts[#parts + 1] = part
  end
  head = wrk.format("POST"):gsub("\r\n$", "") .. "Content-Length: "
end

function request()
  local body = table.remove(retries)
  if not body then
    last_id = last_id + 1
    in_flight[last_id] = id_pattern ~= "" or nil
    body = table.concat(parts, string.format("%d", last_id))
  end
  return head .. #body .. "\r\n\r\n" .. body
end

-- A retry has an id of its own: its call's, negated.
local function queue_retry(id, body)
  local state = body:match('"requestState":"([^"]*)"')
  if state then
    local values = { ["@ID@"] = string.format("%d", id), ["@STATE@"] = state }
    retries[#retries + 1] = retry:gsub("@%u+@", values)
  end
  return state
end

function response(status, _, body)
  local id = id_pattern ~= "" and tonumber(body:match(id_pattern) or "")
  local expected = status == 200 and (id_pattern == "" or in_flight[id])
  if expected and retry ~= "" and queue_retry(id, body) then
    return
  end
  in_flight[id or 0] = nil
  if expected and body:find(expect, 1, true) and not body:find('"isError":true', 1, true) then
    right = right + 1
  else
    wrong = wrong + 1
    first_wrong = wrong == 1 and status .. " " .. body:sub(1, 1000) or first_wrong
  end
end

local thread

function setup(only_thread)
  thread = only_thread
end

function done(summary, latency)
  local calls, errors = thread:get("right"), summary.errors
  print(string.format(
    'summary {"calls":%d,"rate":%f,"p50":%d,"p99":%d,"wrong":%d,"socketErrors":%d}\n%s',
    calls, calls / summary.duration * 1e6, latency:percentile(50), latency:percentile(99),
    thread:get("wrong"), errors.connect + errors.read + errors.write + errors.timeout,
    thread:get("first_wrong")))
end

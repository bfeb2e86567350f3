#!/usr/bin/env bash
# Inside a Debian root that systemd runs, with the package installed: the steps of docs/deployment.md.
exec >/dev/console 2>&1
set -euxo pipefail
trap 'journalctl --no-pager --unit graph-os --lines 30' ERR

# steps HEADING: the first commands under that heading of the installed page.
steps() {
  sed -n "/^#* $1\$/,/^\`\`\`\$/p" /usr/share/doc/graph-os/docs/deployment.md | sed '1,/^```sh$/d;$d'
}

await_ready() {
  curl --silent --fail --retry 60 --retry-delay 1 --retry-all-errors http://127.0.0.1:9000/health/ready
}

call() {
  curl --silent --fail-with-body --oauth2-bearer "$token" --json "$2" "http://127.0.0.1:9000/api/mcp/tools/$1"
}

add_note() {
  call graph_write "{\"action\": \"add_node\", \"node_type\": \"Note\", \"node_id\": \"$1\"}" | grep -F changes
}

main_pid() {
  systemctl show --value --property MainPID graph-os
}

: The package leaves the service off
[[ $(systemctl is-enabled graph-os) == disabled && $(main_pid) == 0 ]]
[[ -z $(systemd-analyze verify graph-os.service 2>&1) ]]
systemd-analyze security --threshold=20 graph-os.service | tail -n 1

: The documented set-up serves
eval "$(steps 'The systemd service')" >/dev/null
await_ready
token=$(graph-os-admin token --subject ann --scope "read write file")

: A Node child and the workspace work in the sandbox, which keeps the key and the config from them
install -d -o graph-os /srv/workspace /srv/closed
mkdir /etc/systemd/system/graph-os.service.d
cat >/etc/systemd/system/graph-os.service.d/override.conf <<UNIT
[Service]
ReadWritePaths=/srv/workspace
Environment=WORKSPACE_ROOT=/srv/workspace PREAPPROVED_TOOLS=graph_write
UNIT
cat >/etc/graph-os/mcp_config.json <<JSON
{"mcpServers": {
  "files": {"command": "/opt/node/bin/node", "preapproved": ["*"],
            "args": ["/opt/suite/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", "/etc", "/srv"]},
  "everything": {"command": "/opt/node/bin/node",
                 "args": ["/opt/suite/node_modules/@modelcontextprotocol/server-everything/dist/index.js", "stdio"]}}}
JSON
systemctl daemon-reload
systemctl restart graph-os
await_ready
[[ $(stat --format %U "/proc/$(main_pid)") == graph-os ]]
call files__read_text_file '{"path": "/etc/graph-os/issuer.pub"}' | grep -o 'BEGIN PUBLIC KEY'
call files__read_text_file '{"path": "/etc/graph-os/issuer.key"}' | grep EACCES
call files__write_file '{"path": "/etc/graph-os/new", "content": ""}' | grep EROFS
call files__write_file '{"path": "/srv/closed/new", "content": ""}' | grep EROFS
call workspace_file '{"action": "write", "path": "a.txt", "content": "kept"}'
grep kept /srv/workspace/*/a.txt

: A reload keeps the process, and a crash brings a new one
before=$(main_pid)
systemctl reload graph-os
await_ready
[[ $(main_pid) == "$before" ]]
kill -KILL "$before"
tail --pid "$before" --follow /dev/null
await_ready

: An upgrade restarts it, after the call in flight
before=$(main_pid)
exec {stream}< <(curl --silent --no-buffer --oauth2-bearer "$token" http://127.0.0.1:9000/mcp \
  --header 'Accept: application/json, text/event-stream' --header 'MCP-Protocol-Version: 2026-07-28' \
  --header 'Mcp-Method: tools/call' --header 'Mcp-Name: everything__trigger-long-running-operation' \
  --json '{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {
    "name": "everything__trigger-long-running-operation", "arguments": {"duration": 10, "steps": 10},
    "_meta": {"progressToken": 1, "io.modelcontextprotocol/protocolVersion": "2026-07-28",
              "io.modelcontextprotocol/clientCapabilities": {}}}}')
grep -m 1 notifications/progress <&"$stream"
dpkg --install /opt/package/*.deb
grep 'operation completed' <&"$stream"
await_ready
[[ $(main_pid) != "$before" ]]

: A backup taken during writes restores what was there before it, and nothing from after it
add_note before
(for n in {1..100}; do add_note "during-$n"; done) &>/dev/null &
eval "$(steps 'Embedded backup')"
wait $!
add_note after
cd /
eval "$(steps 'Embedded restore')"
await_ready
call graph_query '{"cypher": "MATCH (n:Note) WHERE n.id IN [\"before\", \"after\"] RETURN n.id"}' |
  grep -F '"rows":[["before"]]'
add_note restored

: A purge stops it, and keeps the keys and the audit log
before=$(main_pid)
dpkg --purge graph-os
[[ ! -e /proc/$before && ! -e /usr/bin/graph-os && -f /etc/graph-os/issuer.key ]]
ls /var/lib/graph-os/state/audit/*.jsonl

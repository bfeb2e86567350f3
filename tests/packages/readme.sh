#!/usr/bin/env bash
# Inside a Debian root with a fresh clone: the README's commands, as a new user types them.
set -euxo pipefail

# The user has Node and micromamba, and no compiler.
apt-get update -qq && apt-get install -y -qq libatomic1
PATH=$PATH:/opt/node/bin:/opt/micromamba

cd /src/graph-os
tools/quickstart

mkdir -p ~/.cursor ~/notes
echo "a note of mine" >~/notes/notes.txt
cat >~/.cursor/mcp.json <<JSON
{"mcpServers": {"filesystem": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "$HOME/notes"]}}}
JSON
cd
graph-os import ~/.cursor/mcp.json
graph-os doctor
graph-os find "read a text file" | grep filesystem__read_text_file
graph-os call filesystem__read_text_file '{"path": "notes.txt"}' | grep "a note of mine"

graph-os init --profile single-node-prod --local-issuer
exec {log}< <(graph-os --transport streamable-http --port 0 2>&1)
url=$(grep -om1 'http://127.0.0.1:[0-9]*' <&"$log")
GRAPH_OS_TOKEN=$(graph-os token --subject ann --scope "read write" --ttl 3600) \
  graph-os call --url "$url" filesystem__read_text_file '{"path": "notes.txt"}' | grep "a note of mine"

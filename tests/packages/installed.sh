#!/usr/bin/env bash
# Inside a Debian root: the graph-os under the prefix $1 has all that it needs, and runs the main job.
set -euxo pipefail

[[ $(command -v graph-os) == "$1/bin/graph-os" ]]
graph-os --version
[[ -f $1/share/doc/graph-os/docs/deployment.md ]]
for library in libcurl.so.4 libpq.so.5; do ldconfig -p | grep -F "$library"; done

cd /opt/suite
as_user=(setpriv --reuid nobody --regid nogroup --clear-groups env HOME="$(mktemp --dry-run)")
"${as_user[@]}" agent-utilities-doctor
"${as_user[@]}" GRAPH_OS_BIN="$1/bin/graph-os" /opt/node/bin/node --test --test-reporter=spec \
  tests/e2e/main_job.test.js

#!/bin/bash
# A PostgreSQL server for tests, on a socket in a folder of its own. It prints "ok FOLDER", and then
# answers each line of its input with "ok" and a value, or with "failed":
#
#   database [OPTIONS]   makes an empty database for the role graph_os, and gives its name
#   sql DATABASE TEXT    runs TEXT as the superuser, and gives its rows, separated by semicolons
#   stop, crash, start   a clean shutdown, an abrupt one, and a start after either
#
# The role's password is the first argument, and a second of `on` makes commits reach the disk.
# When the input ends, the server and the folder go.
set -u

password=$1 fsync=${2:-off}
bin=$(find /usr/lib/postgresql -name initdb -printf '%h\n' 2>/dev/null | sort -V | tail -n 1)
PATH=${bin:+$bin:}$PATH
unset "${!PG@}"
folder=$(mktemp -d "${TMPDIR:-/tmp}/graph-os-pg-XXXXXX")
server=
databases=0

# The server refuses to run as root. It also ends when this script is killed.
run_as=(setpriv --pdeathsig QUIT)
if [ "$(id -u)" = 0 ]; then
  chown nobody "$folder"
  run_as+=(--reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi

sql() {
  psql -XqAt -R ';' -v ON_ERROR_STOP=1 -h "$folder" -U postgres -d "$1" -c "$2" </dev/null
}

start() {
  "${run_as[@]}" postgres -D "$folder/data" -k "$folder" -c listen_addresses= -c "fsync=$fsync" \
    -c shared_buffers=32MB -c max_connections=200 </dev/null >>"$folder/log" 2>&1 &
  server=$!
  until pg_isready -q -h "$folder" -U postgres; do
    kill -0 "$server" 2>/dev/null || { cat "$folder/log" >&2; return 1; }
    sleep 0.02
  done
}

end_with() {
  [ -z "$server" ] || { kill "-$1" "$server"; wait "$server"; }
  server=
}

trap 'end_with QUIT; cd /; rm -rf "$folder"' EXIT
trap exit HUP INT TERM PIPE
cd "$folder" || exit

"${run_as[@]}" initdb -D data -U postgres -E UTF8 --no-locale --no-sync -A trust >/dev/null || exit
printf 'local all postgres trust\nlocal all all scram-sha-256\n' >data/pg_hba.conf
start && sql postgres "CREATE ROLE graph_os LOGIN PASSWORD '$password'" || exit
echo "ok $folder"

while read -r command rest; do
  value=
  case $command in
    database)
      value=test_$((++databases))
      sql postgres "CREATE DATABASE $value OWNER graph_os TEMPLATE template0 $rest"
      ;;
    sql) value=$(sql "${rest%% *}" "${rest#* }") ;;
    stop) end_with INT ;;
    crash) end_with QUIT ;;
    start) start ;;
    *) false ;;
  esac && echo "ok ${value//$'\n'/ }" || echo failed
done

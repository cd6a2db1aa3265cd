#!/bin/sh
# Loads POST /v1/ask with wrk on loopback, on a copy of a trained knowledge base. Every 10 s the graph and the question
# model are replaced, and the server's memory is printed.
# Usage: scripts/load.sh KB QUESTIONS [SECONDS] [CLIENTS]. QUESTIONS has one a line; what follows a tab is dropped.
set -eu
kb=${1:?usage: scripts/load.sh KB QUESTIONS [SECONDS] [CLIENTS]} questions=${2:?name a file of questions}
seconds=${3:-60} clients=${4:-64} hoptrail=${HOPTRAIL:-hoptrail}
work=$(mktemp -d)
cp -R "$kb" "$work/kb"
export HOPTRAIL_KB="$work/kb" HOPTRAIL_TOKEN=
cat >"$work/ask.lua" <<'LUA'
local requests, at = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    local question = line:match("^[^\t\r]*"):gsub('["\\]', "\\%0")
    requests[#requests + 1] = wrk.format("POST", "/v1/ask", nil, '{"question":"' .. question .. '"}')
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
LUA

mkfifo "$work/started"
"$hoptrail" serve --listen 127.0.0.1:0 --json >"$work/started" 2>"$work/log" &
server=$!
trap 'kill $server; wait $server; rm -rf "$work"' EXIT
url=$(head -n 1 "$work/started" | cut -d '"' -f 4)
[ -n "$url" ] || { cat "$work/log"; exit 1; }

wrk -t 1 -c "$clients" -d "${seconds}s" --latency -s "$work/ask.lua" "$url" -- "$questions" &
load=$!
for at in $(seq 10 10 $((seconds - 1))); do
	sleep 10
	echo "$at s: $(($(ps -o rss= -p $server) / 1024)) MB resident"
	printf 'load-%s\tfollows\tload-0\n' "$at" | "$hoptrail" import - >/dev/null 2>&1
	cp "$work/kb/qa.safetensors" "$work/next" && mv "$work/next" "$work/kb/qa.safetensors"
done
wait $load
echo "end: $(($(ps -o rss= -p $server) / 1024)) MB resident"
curl -s "$url/metrics" | grep -E '^hoptrail_(requests|reloads)_total'

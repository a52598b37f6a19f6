#!/bin/bash
# Makes the tools of Python, the JVM, C and C++, Ruby, PHP, .NET and others fail, and records what they print.
#
# usage: sys.sh [TOOL...]
#
# Each TOOL is a function tool_TOOL in a file under sys/. It runs twice, with other folders, line numbers, ids and ports,
# so that each of its faults is recorded twice.
set -u

here=$(cd "$(dirname "$0")" && pwd)
out=$here/../../fingerprint/internal/format/testdata/sys
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C.UTF-8 PYTHONDONTWRITEBYTECODE=1 CI=true

# put FILE writes standard input to FILE, with this round's values for @ID@ and @PORT@.
# The second round gets blank lines after the first line, which move all the others.
put() {
	mkdir -p "$(dirname "$1")"
	sed -e "s/@ID@/$id/g; s/@PORT@/$port/g" | awk -v round="$round" '{ print } NR == 1 && round == 2 { print "\n" }' >"$1"
}

# either A B prints A in the first round and B in the second.
either() { printf '%s\n' "${@:round:1}"; }

# fault GROUP SUBJECT CAUSE COMMAND... records a command that must fail. The log's first failure must have
# this subject, and a title that holds this cause. Logs must be one bug if and only if they have one group.
fault() {
	local name=$1.$round.log
	[[ -e $logs/$name ]] && name=$1.$((round + 2)).log
	printf '%s | %s | %s\n' "$name" "$2" "$3" >>"$logs/want"
	shift 3
	if { timeout 300 "$@" >"$logs/$name" 2>&1 </dev/null; } 2>/dev/null; then
		echo "$tool: $name did not fail" >&2
	fi
}

# neutral replaces what belongs to this machine. TOOL_PREFIXES is a regular expression for where the tools are installed.
neutral() {
	sed -E -e "s#$work/1#/home/ci/work#g; s#$work/2#/builds/acme#g; s#$work#/tmp#g" \
		-e "s#${TOOL_PREFIXES:-/opt/tools}#/opt/tools#g; s#$HOME\\b#/home/ci#g; s#\\b$(hostname)\\b#runner#g" \
		-e "s#$(uname -r)#6.1.0#g; s#repo\\.maven\\.[a-z.]+#maven.example.com#g; s#/home/conda/[^ =]*#/opt/build#g" \
		-e "s#-of-$(id -un)#-of-ci#g; s#_bazel_$(id -un)#_bazel_ci#g; s#\\r#<CR>#g; s#\\x1b#<ESC>#g; s#^-- (.*) --\$#& #"
}

for file in "$here"/sys/*.sh; do
	# shellcheck source=/dev/null
	source "$file"
done
(($#)) || mapfile -t all < <(compgen -A function tool_ | cut -c6-)

mkdir -p "$out"
for tool in "$@" "${all[@]}"; do
	logs=$work/logs/$tool
	mkdir -p "$logs"
	for round in 1 2; do
		id=$(either 3f9c2a71-5be0-4d17-9a42-c81d07e6b3f5 b7e41d09-22ac-4f63-8e5d-9f03a6c4712e)
		port=$(either 41873 45219) # nothing may listen on these
		rm -rf "${work:?}/$round"
		mkdir -p "$work/$round/shop"
		(cd "$work/$round/shop" && "tool_$tool")
	done
	{
		sort "$logs/want"
		for log in "$logs"/*.log; do
			echo "-- ${log##*/} --"
			neutral <"$log" | awk 1
		done
	} >"$out/$tool.txtar"
done

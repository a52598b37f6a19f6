#!/usr/bin/env bash
# Compares the CPU time of `dejabug scan` with ripgrep's, over the same unpacked logs.
set -euo pipefail

usage() {
	echo "usage: scripts/bench-scan.sh FOLDER [ROUNDS]" >&2
	echo "Reads every *.log and *.log.gz below FOLDER. Set DEJABUG to use a binary that is already built." >&2
	exit 2
}
[[ $# -ge 1 && $# -le 2 && -d $1 ]] || usage
rounds=${2:-7}
[[ $rounds =~ ^[1-9][0-9]*$ ]] || usage
command -v rg >/dev/null || { echo "ripgrep (rg) is not installed" >&2; exit 2; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/logs"

# One flat folder, in which each file is a run.
count=0
while IFS= read -r -d '' file; do
	count=$((count + 1))
	gzip -cdf -- "$file" >"$work/logs/$count.log"
done < <(find "$1/" -type f \( -name '*.log' -o -name '*.log.gz' \) -print0)
[[ $count -gt 0 ]] || { echo "no *.log or *.log.gz below $1" >&2; exit 2; }

dejabug=${DEJABUG:-$work/dejabug}
[[ -n ${DEJABUG:-} ]] || CGO_ENABLED=0 go -C "$(dirname "$0")/.." build -o "$dejabug" ./cmd/dejabug

# cpu prints the user and system seconds that a command took, together.
cpu() {
	local TIMEFORMAT='%3U %3S' LC_ALL=C
	{ time "$@" >"$work/out" 2>"$work/err"; } 2>"$work/time" || { cat "$work/err" >&2; exit 1; }
	awk '{ print $1 + $2 }' "$work/time"
}
median() { sort -n "$1" | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }

# The two take turns, so that other load on the machine falls on both.
for ((round = 0; round < rounds; round++)); do
	cpu rg -a -c -i 'error|fail|panic|fatal|exception' "$work/logs" >>"$work/rg"
	cpu "$dejabug" scan --json "$work/logs" >>"$work/scan"
done

awk -v files="$count" -v bytes="$(cat "$work"/logs/* | wc -c)" -v rounds="$rounds" -v rg="$(median "$work/rg")" -v scan="$(median "$work/scan")" 'BEGIN {
	printf "%d logs, %.0f MB, median CPU time of %d rounds\n", files, bytes / 1e6, rounds
	printf "rg            %.3f s\ndejabug scan  %.3f s\n", rg, scan
	if (rg > 0) printf "ratio         %.1f\n", scan / rg
}'

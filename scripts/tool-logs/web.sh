#!/usr/bin/env bash
# Makes JavaScript, Go, Rust and infrastructure tools fail, and saves what they print as test files.
#
# usage: web.sh [TOOL...]
#
# The tools must be on PATH, and NODE_MODULES must name a folder with the npm packages.
# Each file in web/ lists some tools' faults with the functions below.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
out=$here/../../fingerprint/internal/format/testdata/web
only=" $* "
modules=${NODE_MODULES:?must name the folder with the npm packages}
work=$(mktemp -d)
mkdir -p "$work/home" "$out"

node "$here/web/mock.js" >"$work/port" &
mock_pid=$!
trap 'kill $mock_pid; chmod -R u+w "$work"; rm -rf "$work"' EXIT
until [[ -s $work/port ]]; do sleep 0.1; done
mock=127.0.0.1:$(<"$work/port")

# Nothing of the user's configuration reaches a tool, and no tool reaches further than loopback.
environment=(
	PATH="$PATH" HOME="$work/home" USER=ci LANG=C.UTF-8 CI=true NO_COLOR=1 DO_NOT_TRACK=1 SCRIPTS="$here/web"
	GOCACHE="$(go env GOCACHE)" GOMODCACHE="$(go env GOMODCACHE)" GOPROXY=off GOSUMDB=off GOFLAGS=-mod=mod GOTOOLCHAIN=local
	RUSTUP_HOME="${RUSTUP_HOME:-$HOME/.rustup}" CHECKPOINT_DISABLE=1 DENO_NO_UPDATE_CHECK=1 TURBO_NO_UPDATE_NOTIFIER=1
	npm_config_registry="http://$mock/npm/" npm_config_update_notifier=false npm_config_audit=false npm_config_fetch_retries=0
	pnpm_config_registry="http://$mock/npm/" pnpm_config_update_notifier=false pnpm_config_fetch_retries=0
	YARN_REGISTRY="http://$mock/npm/" YARN_DISABLE_SELF_UPDATE_CHECK=true
)

# tool NAME COMMAND starts a tool's test file. Standard input holds its project, as "-- path --" lines and contents.
tool() {
	name=$1 command=$2 project=$(cat)
	if [[ $only != "  " && $only != *" $name "* ]]; then
		name=
		return
	fi
	echo "$name" >&2
	: >"$work/want"
	: >"$work/logs"
}

# fault GROUP SUBJECT CAUSE [COMMAND] runs the tool twice, with other paths, lines, ids and ports.
# Standard input replaces @BODY@ in the project, and may go on with more files.
# CAUSE is text that the title must hold. A SUBJECT of "-" says that there is none.
fault() {
	local input body files run text dir
	input=$'\n'$(cat)
	[[ $name ]] || return 0
	body=${input%%$'\n-- '*} files=${input:${#body}}
	for run in 1 2; do
		local pad='' id=7f3a9c2e-41d8-4b6a-9e05-c81d2f6b7a34 port=47113 shown=/home/ci/work/shop
		[[ $run == 1 ]] || pad=$'\n\n\n' id=d05be816-9a27-4f31-8c4d-3e7f90ab12c5 port=45871 shown=/builds/acme/shop
		text="${4:-$command}"$'\n'"${project//@BODY@/"${body#$'\n'}"}$files"
		text=${text//@PAD@/$pad} text=${text//@ID@/$id} text=${text//@PORT@/$port} text=${text//@MOCK@/$mock}
		dir=$work/$run/shop
		rm -rf "$dir" && mkdir -p "$dir" && ln -sfn "$modules" "$work/$run/node_modules"
		(cd "$dir" && unpack <<<"$text")
		if (cd "$dir" && env -i "${environment[@]}" timeout 300 bash -c "${text%%$'\n'*}"$'\nexit' 2>&1 </dev/null | cat >"$work/log"); then
			echo "$name: $1 did not fail" >&2
			continue
		fi
		echo "$1.$run.log | ${2#-} | $3" >>"$work/want"
		echo "-- $1.$run.log --" >>"$work/logs"
		neutral "$dir" "$shown" <"$work/log" >>"$work/logs"
	done
	cat "$work/want" "$work/logs" >"$out/$name.txtar"
}

unpack() {
	awk '/^-- .* --$/ { file = $2; system("mkdir -p $(dirname " file ")"); printf "" >file; next } file { print >file }'
}

# neutral DIR SHOWN rewrites this machine's paths and name, and spells out the bytes that a test file cannot hold.
neutral() {
	sed -E -e "s#$1#$2#g; s#$work/home#/home/ci#g; s#$work#/tmp/ci#g; s#$here/web#$2/tools#g" \
		-e "s#(\.\./)*\.\.${modules#/tmp}#node_modules#g; s#(\.\./)*(\.\./\.\./)?${modules#/tmp/}#@MODULES@#g" \
		-e "s#/tmp/@MODULES@#$2/node_modules#g; s#@MODULES@#node_modules#g; s#$modules#$2/node_modules#g" \
		-e "s#$(dirname "$(dirname "$modules")")#/opt/tools#g; s#$HOME/#/home/ci/#g; s#\b$(hostname)\b#runner-1#g" \
		-e 's#\x1b#<ESC>#g; s#\r#<CR>#g; s#^(-- .* --)$#\1 #; $a\'
}

for list in "$here"/web/faults-*.sh; do
	# shellcheck source=/dev/null
	source "$list"
done

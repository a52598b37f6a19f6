# Shell scripts and their tools, database clients and Debian's package managers.

tool_bash() {
	script() { printf 'set -euo pipefail\necho "deploying @ID@"\n%b\n' "$1" | put deploy.sh; }
	script 'shopctl apply'
	fault shopctl '' 'shopctl: command not found' bash "$(either -x -e)" deploy.sh
	fault mailctl '' 'mailctl: not found' sh -c mailctl
	script 'echo "$REGION"'
	fault unbound '' 'REGION: unbound variable' bash "$(either -x -e)" deploy.sh
	script 'trap "echo cleaning up; echo removed 3 files" EXIT\ntar xf site.tar'
	fault tar '' 'site.tar: Cannot open' bash deploy.sh
	script 'if true; then'
	fault syntax '' 'syntax error' bash deploy.sh
	script 'curl -fsS http://127.0.0.1:@PORT@/health'
	fault curl '' 'Failed to connect' bash "$(either -x -e)" deploy.sh
	script 'sh -c "kill -SEGV \\$\\$"\necho done'
	fault signal '' 'Segmentation fault' bash deploy.sh
	script 'git init -q .\ngit checkout release'
	fault git '' "pathspec 'release'" bash deploy.sh
}

tool_shellcheck() {
	printf '#!/bin/sh\nrm $1\n' | put quote.sh
	printf '#!/bin/sh\ncd build\n' | put cd.sh
	fault quote '' 'Double quote' shellcheck quote.sh
	fault cd '' "Use 'cd ... || exit'" shellcheck cd.sh
	fault quote '' 'Double quote' shellcheck -f gcc quote.sh
}

tool_bats() {
	put cart.bats <<'EOF'
# Cart.
@test "starts" { true; }
@test "adds prices" {
  [ "$(echo 41)" -eq 42 ]
}
@test "reads the stock" {
  cat stock.csv
}
EOF
	fault total 'adds prices' '-eq 42' bats -f "$(either adds 'starts|adds')" cart.bats
	fault file 'reads the stock' stock.csv bats -f "$(either reads 'starts|reads')" cart.bats
}

tool_yamllint() {
	printf -- '---\na: 1\na: 2\n' | put twice.yml
	printf -- '---\na: [1\nb: 2\n' | put syntax.yml
	fault twice '' 'duplication of key "a"' yamllint -f "$(either colored github)" twice.yml
	fault syntax '' 'syntax error' yamllint -f "$(either standard parsable)" syntax.yml
}

# Needs a scratch database in PGHOST and the like.
tool_psql() {
	sql() { printf 'create temp table users (id text primary key, name text not null);\n%s\n' "$1" | put migrate.sql; }
	local run=(psql -X -v ON_ERROR_STOP=1 -f migrate.sql)
	sql 'select * from orders;'
	fault orders '' 'relation "orders" does not exist' "${run[@]}"
	sql 'select * from invoices;'
	fault invoices '' 'relation "invoices" does not exist' "${run[@]}"
	sql "insert into users values ('@ID@', 'a'), ('@ID@', 'b');"
	fault duplicate '' users_pkey "${run[@]}"
	sql 'selct 1;'
	fault syntax '' 'syntax error at or near "selct"' "${run[@]}"
	fault refused '' 'Connection refused' "${run[@]}" -h 127.0.0.1 -p "$port"
}

tool_sqlite() {
	sql() { printf 'create table users (id text primary key);\n%s\n' "$1" | put migrate.sql; }
	sql 'select * from orders;'
	fault orders '' 'no such table: orders' sqlite3 -bail :memory: '.read migrate.sql'
	sql 'select * from invoices;'
	fault invoices '' 'no such table: invoices' sqlite3 -bail :memory: '.read migrate.sql'
	sql "insert into users values ('@ID@'), ('@ID@');"
	fault duplicate '' 'UNIQUE constraint failed' sqlite3 -bail :memory: '.read migrate.sql'
}

# apt and dpkg work on a folder of their own.
tool_apt() {
	mkdir -p root/{etc/apt/{apt.conf.d,preferences.d},var/lib/{dpkg/{info,updates},apt/lists},var/cache/apt/archives} feed
	touch root/var/lib/dpkg/status
	printf 'Dir "%s/root";\nAPT::Sandbox::User "%s";\nAcquire::Retries "0";\n' "$PWD" "$(id -un)" >apt.conf
	export APT_CONFIG=$PWD/apt.conf
	deb() {
		mkdir -p "$1/DEBIAN"
		printf 'Package: %s\nVersion: 1.0\nArchitecture: all\nMaintainer: none\nDescription: none\n%b' "$1" "$2" >"$1/DEBIAN/control"
		dpkg-deb -b "$1" feed >/dev/null
	}
	mkdir -p till/etc kiosk/etc mailer/DEBIAN && touch {till,kiosk}/etc/shop.conf
	printf '#!/bin/sh\nset -e\ncat /etc/mailer.conf\n' >mailer/DEBIAN/postinst && chmod +x mailer/DEBIAN/postinst
	deb billing 'Depends: money (>= 2)\n' && deb till '' && deb kiosk '' && deb mailer ''
	(cd feed && dpkg-scanpackages . >Packages 2>/dev/null)
	echo "deb [trusted=yes] file:$PWD/feed ./" >root/etc/apt/sources.list
	apt-get update >/dev/null 2>&1
	fault ledger '' 'Unable to locate package ledger' apt-get -s install ledger
	fault payments '' 'Unable to locate package payments' apt-get -s install payments
	fault unmet '' 'Depends: money' apt-get -s install billing
	echo "deb http://127.0.0.1:$port/debian stable main" >root/etc/apt/sources.list
	fault refused '' 'Connection refused' apt-get update --error-on=any
	local install=(dpkg "--root=$PWD/root" --log=/dev/null --force-script-chrootless --force-not-root -i)
	fault overwrite '' 'trying to overwrite' "${install[@]}" feed/{till,kiosk}_*
	fault depends '' 'depends on money' "${install[@]}" feed/billing_*
	fault script '' 'mailer.conf: No such file' "${install[@]}" feed/mailer_*
}

# Less common compilers, linters, and build and migration tools.

tool_compilers() {
	printf 'program shop\nimplicit none\nprint *, basket\nend\n' | put shop.f90
	fault fortran '' 'has no IMPLICIT type' gfortran shop.f90
	printf '(* Cart. *)\nlet n : int = "1"\n' | put shop.ml
	fault ocaml '' 'has type string' ocamlc shop.ml
	printf '# Cart.\necho coupon\n' | put shop.nim
	fault nim '' "undeclared identifier: 'coupon'" nim check shop.nim
	printf 'syntax = "proto3";\nmessage Cart { Money total = 1; }\n' | put shop.proto
	fault protoc '' '"Money" is not defined' protoc -o /dev/null shop.proto
}

tool_linters() {
	printf '"""Cart."""\neval(input())\n' | put cart.py
	fault bandit '' 'possibly insecure function' bandit -q cart.py
	printf 'Cart\nWe recieve orders.\n' | put notes.txt
	fault codespell '' '==> receive' codespell notes.txt
	printf '// Cart.\nint f(void) { int a[2]; return a[2]; }\n' | put cart.c
	fault cppcheck '' 'out of bounds' cppcheck --error-exitcode=1 cart.c
	printf -- '-- Cart.\nprint(basket)\n' | put cart.lua
	fault luacheck '' 'accessing undefined variable' luacheck --no-color cart.lua
	printf '<?php\n$a = TRUE;\n' | put cart.php
	fault phpcs '' 'must be lowercase' phpcs --standard=Generic --sniffs=Generic.PHP.LowerCaseConstant cart.php
	printf -- '-- Cart.\nSELECT a from b\n' | put cart.sql
	fault sqlfluff '' 'Keywords must be' sqlfluff lint --dialect ansi --rules L010 cart.sql
	printf 'package shop;\nimport java.util.List;\nclass Cart {}\n' | put Cart.java
	printf '<?xml version="1.0"?>\n<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN" "">\n%s\n' \
		'<module name="Checker"><module name="TreeWalker"><module name="UnusedImports"/></module></module>' >style.xml
	fault checkstyle '' 'Unused import' checkstyle -c style.xml Cart.java
}

tool_ant() {
	java_errors
	java_tests 'import org.junit.*; import static org.junit.Assert.*;'
	put build.xml <<'EOF'
<project>
  <path id="libs"><pathelement path="out:/usr/share/java/junit4.jar"/></path>
  <target name="compile"><javac srcdir="bad/basket" includeantruntime="no"/></target>
  <target name="copy"><copy file="seed.sql" todir="db"/></target>
  <target name="exec"><exec executable="cat" failonerror="yes"><arg value="schema.json"/></exec></target>
  <target name="test">
    <mkdir dir="out"/><javac srcdir="src" destdir="out" classpathref="libs" includeantruntime="no"/>
    <junit haltonfailure="yes"><classpath refid="libs"/><formatter type="plain" usefile="no"/><test name="shop.StockTest"/></junit>
  </target>
</project>
EOF
	fault compile '' 'variable basket' ant compile
	fault copy '' 'Could not find file' ant copy
	fault exec '' 'schema.json: No such file' ant exec
	fault test shop.StockTest.total 'expected:<42> but was:<41>' ant test
}

tool_autotools() {
	put configure.ac <<'EOF'
AC_INIT([shop], [1])
AM_INIT_AUTOMAKE([foreign])
AS_IF([test -n "$LEDGER"], [AC_MSG_ERROR([libledger is required])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
EOF
	printf 'TESTS = prices.sh\nsite: index.md\n' | put Makefile.am
	printf '#!/bin/sh\ncat prices.csv\n' | put prices.sh && chmod +x prices.sh
	autoreconf -i 2>/dev/null
	fault configure '' 'libledger is required' ./configure LEDGER=yes
	./configure >/dev/null
	fault check prices.sh 'prices.csv: No such file' make check VERBOSE=1
	fault rule '' "No rule to make target 'index.md'" make site
}

tool_rpmbuild() {
	spec() { printf 'Name: shop\nVersion: 1\nRelease: 1\nSummary: none\nLicense: none\n%b\n%%description\n%b\n' "$1" "$2" | put shop.spec; }
	local build=(rpmbuild --define "_topdir $PWD" --define "_dbpath $PWD/db" --define "_tmppath $PWD" -bb shop.spec)
	spec 'BuildRequires: ledger-devel' ''
	fault requires '' 'ledger-devel is needed' "${build[@]}"
	spec '' '%install\ncp till.conf %{buildroot}'
	fault script '' "cannot stat 'till.conf'" "${build[@]}"
	spec '' '%files\n/etc/kiosk.conf'
	fault files '' kiosk.conf "${build[@]}"
}

tool_migrations() {
	printf '# Shop.\nSECRET_KEY = "x"\nUSE_TZ = True\nINSTALLED_APPS = ["cart"]\n%s\n' \
		'DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}' | put settings.py
	printf 'from django.db import models\nclass Cart(models.Model):\n    id = models.AutoField(primary_key=True)\n    name = models.CharField()\n' |
		put cart/models.py
	fault django '' "must define a 'max_length'" django-admin check --settings settings --pythonpath .
	alembic init db >/dev/null && sed -i 's#^sqlalchemy.url.*#sqlalchemy.url = sqlite://#' alembic.ini
	printf 'from alembic import op\nrevision, down_revision = "a1", None\ndef upgrade(): op.execute("delete from orders")\n' | put db/versions/a1.py
	fault alembic '' 'no such table: orders' alembic upgrade head
	printf '# Branch.\nrevision, down_revision = "b2", None\n' | put db/versions/b2.py
	fault heads '' 'Multiple head revisions' alembic upgrade head
	fault mysql '' "Can't connect to server" mariadb --no-defaults -h 127.0.0.1 -P "$port" -e 'select 1'
}

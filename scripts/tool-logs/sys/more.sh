# Newer type checkers, and further test runners and interpreters.

tool_typecheckers() {
	lint_project
	fault ty-name '' 'Name `basket` used when not defined' ty check shop/basket.py
	fault ty-return '' 'Return type does not match' ty check shop/total.py
	fault pyrefly-name '' 'Could not find name `coupon`' pyrefly check shop/coupon.py
}

tool_pythontools() {
	printf 'import nox\n@nox.session(python=False)\ndef seed(s): s.run("cp", "seed.sql", "db/")\n' | put noxfile.py
	fault nox '' "cannot stat 'seed.sql'" nox -s seed
	echo 'site_name: Shop' >mkdocs.yml
	printf '# Shop\n[billing](billing.md)\n' | put docs/index.md
	fault mkdocs '' billing.md mkdocs build --strict
	printf 'from hypothesis import given, strategies as st\n@given(st.integers())\ndef test_share(n): 100 // n\n' | put test_share.py
	fault hypothesis test_share.py::test_share ZeroDivisionError pytest -q test_share.py
	printf '# Cart.\nif False or not 1 + int("0"):\n    print(1)\n' | put cart.py && coverage run cart.py
	fault coverage '' 'less than fail-under' coverage report --fail-under 90
}

tool_cunits() {
	printf '#include <criterion/criterion.h>\nTest(cart, total) { cr_assert(41 == 42, "the till is short"); }\n' | put crit.c
	put unit.cc <<'EOF'
#include <cppunit/extensions/HelperMacros.h>
#include <cppunit/ui/text/TestRunner.h>
struct CartTest : CppUnit::TestFixture {
	CPPUNIT_TEST_SUITE(CartTest); CPPUNIT_TEST(total); CPPUNIT_TEST_SUITE_END();
	void total() { CPPUNIT_ASSERT_EQUAL(42, 41); }
};
int main() { CppUnit::TextUi::TestRunner r; r.addTest(CartTest::suite()); return !r.run(); }
EOF
	gcc crit.c -lcriterion -o crit && g++ -w unit.cc -lcppunit -o unit
	fault criterion cart::total 'the till is short' ./crit
	fault cppunit CartTest::total 'Expected: 42' ./unit
}

tool_interpreters() {
	printf -- '-- Cart.\nlocal owner\nprint(owner.name)\n' | put cart.lua
	fault lua '' 'attempt to index' lua cart.lua
	printf '# Cart.\nproc total {} { return $basket }\ntotal\n' | put cart.tcl
	fault tcl '' "can't read \"basket\"" tclsh cart.tcl
	printf '<?php\nfunction load() { throw new LogicException("order @ID@ is locked"); }\nload();\n' | put cart.php
	fault php '' 'is locked' php cart.php
	printf '# Cart.\nrequire "ledger"\n' | put cart.rb
	fault ruby '' 'cannot load such file -- ledger' ruby cart.rb
	printf '# Cart.\nFile.read!("orders.csv")\n' | put cart.exs
	fault elixir '' 'could not read file "orders.csv"' elixir cart.exs
}

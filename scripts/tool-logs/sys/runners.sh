# Less common test runners. Each project has two tests that fail alike, and one that fails in another way.

tool_behave() {
	put features/cart.feature <<'EOF'
Feature: Cart
  Scenario: Adding prices
    Given a cart
    Then the total is 42
  Scenario: Loading an order
    Given the order is loaded
EOF
	put features/steps/cart.py <<'EOF'
from behave import given, then
@given("a cart")
def cart(context): pass
@then("the total is {n:d}")
def total(context, n): assert n == 41, f"the till shows 41, not {n}"
@given("the order is loaded")
def load(context): {}["region"]
EOF
	fault total 'Adding prices' 'the till shows' behave --no-color -n Adding
	fault key 'Loading an order' "KeyError: 'region'" behave --no-color -n Loading
}

tool_cucumber() {
	printf 'Feature: Cart\n  Scenario: Adding prices\n    Then the total is 42\n  Scenario: Loading an order\n    Given the order is loaded\n' |
		put features/cart.feature
	put features/step_definitions/cart.rb <<'EOF'
require "rspec/expectations"
Then("the total is 42") { expect(41).to eq(42) }
Given("the order is loaded") { {}.fetch(:region) }
EOF
	fault total 'Adding prices' 'expected: 42' cucumber -n Adding -f "$(either pretty progress)"
	fault key 'Loading an order' 'key not found: :region' cucumber -n Loading -f "$(either pretty progress)"
}

tool_testunit() {
	put cart_test.rb <<'EOF'
require "test/unit"
class CartTest < Test::Unit::TestCase
  def test_total = assert_equal(42, 41)
  def test_region = {}.fetch(:region)
end
class StockTest < Test::Unit::TestCase
  def test_total = assert_equal(42, 41)
end
EOF
	fault cart 'test_total(CartTest)' '<42> expected' ruby cart_test.rb -t CartTest -n test_total
	fault stock 'test_total(StockTest)' '<42> expected' ruby cart_test.rb -t StockTest
	fault key 'test_region(CartTest)' 'key not found: :region' ruby cart_test.rb -n test_region
}

tool_doctest() {
	printf 'def total():\n    """\n    >>> total()\n    42\n    """\n    return 41\n' | put cart.py
	printf 'def region():\n    """\n    >>> region()\n    1\n    """\n    return {}["region"]\n' | put place.py
	fault total cart.total 'total()' python -m doctest cart.py
	fault key place.region "KeyError: 'region'" python -m doctest place.py
}

tool_cpptests() {
	put doc.cc <<'EOF'
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
TEST_CASE("adds prices") { int total = 41; CHECK(total == 42); }
TEST_CASE("converts") { throw "no such currency"; }
EOF
	put boost.cc <<'EOF'
#define BOOST_TEST_MODULE shop
#include <boost/test/unit_test.hpp>
BOOST_AUTO_TEST_CASE(counts) { int stock = 1; BOOST_CHECK_EQUAL(stock, 2); }
BOOST_AUTO_TEST_CASE(ships) { throw std::runtime_error("no such carrier"); }
EOF
	g++ -w doc.cc -o doc && g++ -w -DBOOST_TEST_DYN_LINK boost.cc -lboost_unit_test_framework -o boost
	fault total 'adds prices' 'total == 42' ./doc -tc='adds*'
	fault currency converts 'no such currency' ./doc -tc=converts
	fault stock counts 'stock == 2' ./boost -t counts
	fault carrier ships 'no such carrier' ./boost -t ships
}

tool_ctests() {
	put mocka.c <<'EOF'
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
void test_name(void **s) { assert_string_equal("tea", "rum"); }
int main(void) { const struct CMUnitTest t[] = {cmocka_unit_test(test_name)}; return cmocka_run_group_tests(t, 0, 0); }
EOF
	put chk.c <<'EOF'
#include <check.h>
START_TEST(test_total) { int total = 41; ck_assert_int_eq(total, 42); } END_TEST
int main(void) {
	Suite *s = suite_create("Cart"); TCase *c = tcase_create("Core"); tcase_add_test(c, test_total); suite_add_tcase(s, c);
	SRunner *r = srunner_create(s); srunner_run_all(r, CK_NORMAL); return srunner_ntests_failed(r);
}
EOF
	# shellcheck disable=SC2046
	gcc mocka.c -lcmocka -o mocka && gcc chk.c $(pkg-config --libs check) -o chk
	fault cmocka test_name '"tea" != "rum"' ./mocka
	fault check Core:test_total 'total == 42' ./chk
}

tool_busted() {
	put cart_spec.lua <<'EOF'
describe("cart", function()
  it("adds prices #total", function() assert.are.equal(42, 41) end)
  it("has an owner #owner", function() local owner; return owner.name end)
end)
EOF
	fault total 'cart adds prices #total' 'to be equal' busted -t total cart_spec.lua
	fault owner 'cart has an owner #owner' "attempt to index" busted -t owner cart_spec.lua
}

tool_eunit() {
	echo '{application, shop, [{vsn, "1"}, {applications, [kernel, stdlib]}]}.' | put src/shop.app.src
	put test/cart_tests.erl <<'EOF'
-module(cart_tests).
-include_lib("eunit/include/eunit.hrl").
total_test() -> ?assertEqual(42, lists:sum([41])).
region_test() -> maps:get(region, maps:from_list([])).
EOF
	export REBAR_CACHE_DIR=$PWD/../cache REBAR_COLOR=none
	fault total cart_tests:total_test/0 'expected: 42' rebar3 eunit -t cart_tests:total_test
	fault key cart_tests:region_test/0 badkey rebar3 eunit -t cart_tests:region_test
	printf -- '-module(cart).\n-export([total/0]).\ntotal() -> Basket.\n' | put src/cart.erl
	fault compile '' "variable 'Basket' is unbound" rebar3 compile
}

tool_shunit() {
	printf '# Cart.\ntestTotal() { assertEquals 42 41; }\n. shunit2\n' | put cart.sh
	printf '# Cart.\ntestStock() { assertTrue "the stock file is gone" "[ -f stock.csv ]"; }\n. shunit2\n' | put stock.sh
	fault total testTotal 'expected:<42> but was:<41>' bash cart.sh
	fault stock testStock 'the stock file is gone' bash stock.sh
}

tool_clojure() {
	put cart.clj <<'EOF'
(ns cart (:require [clojure.test :refer :all]))
(deftest total (is (= 42 (+ 40 1))))
(System/exit (:fail (run-tests)))
EOF
	printf '(ns stock)\n(println basket)\n' | put stock.clj
	fault total total '(= 42' clojure cart.clj
	fault symbol '' 'Unable to resolve symbol: basket' clojure stock.clj
}

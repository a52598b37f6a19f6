# Common tools again, where passing tests and earlier commands print errors too, and one test fails in several ways.
# FAULT in the environment picks the way.

tool_noisypytest() {
	put shop/cart.py <<'EOF'
import logging, os, subprocess
FAULT = os.environ["FAULT"]
def checkout():
    if FAULT == "child":
        subprocess.run(["cp", "seed.sql", "db/"], check=True)
    if FAULT == "group":
        raise ExceptionGroup("checkout failed", [ValueError("the coupon has expired")])
    return {"status": 500 if FAULT == "status" else 200, "items": [1] * (3 if FAULT == "items" else 2)}
def decline():
    try:
        raise RuntimeError("card declined")
    except RuntimeError:
        logging.exception("retrying")
EOF
	put test_cart.py <<'EOF'
import unittest, pytest
from shop import cart
class CartTest(unittest.TestCase):
    def test_a_decline(self):
        cart.decline()
    def test_checkout(self):
        order = cart.checkout()
        self.assertEqual(order["status"], 200)
        self.assertEqual(len(order["items"]), 2)
@pytest.mark.xfail
def test_rounding():
    raise ValueError("rounding is broken")
def test_order():
    order = cart.checkout()
    assert order["status"] == 200
    assert len(order["items"]) == 2
EOF
	local run=(pytest -rA "$(either -s -v)" -k 'not checkout') test=test_cart.py::test_order
	fault status $test '500 == 200' env FAULT=status "${run[@]}"
	fault items $test '3 == 2' env FAULT=items "${run[@]}"
	fault child $test "cannot stat 'seed.sql'" env FAULT=child pytest "$(either -q -v)" -k order
	fault group $test 'the coupon has expired' env FAULT=group "${run[@]}"
	run=(python -m unittest "$(either -v -q)") test=test_cart.CartTest.test_checkout
	fault unit-status $test '500 != 200' env FAULT=status "${run[@]}"
	fault unit-items $test '3 != 2' env FAULT=items "${run[@]}"
}

tool_noisyruby() {
	put cart.rb <<'EOF'
class Cart
  def total = ENV["FAULT"] == "total" ? 41 : 42
  def count = ENV["FAULT"] == "count" ? 3 : 2
  def owner = ENV["FAULT"] == "owner" ? { name: "Ann", role: "guest" } : { name: "Ann", role: "admin" }
  def save = ENV["FAULT"] == "save" && (File.read("orders.csv") rescue raise "cannot save order @ID@")
  def decline = (raise "card declined" rescue warn "ERROR -- : #{$!.full_message}")
end
EOF
	put spec/cart_spec.rb <<'EOF'
require "./cart"
RSpec.describe Cart do
  it("declines") { subject.decline }
  it("rounds") { pending "not yet"; raise "rounding is broken" }
  it "checks out" do
    expect(subject.total).to eq(42)
    expect(subject.count).to eq(2)
    expect(subject.owner).to eq(name: "Ann", role: "admin")
    subject.save
  end
end
EOF
	put cart_test.rb <<'EOF'
require "minitest/autorun"
require "./cart"
class CartTest < Minitest::Test
  def test_decline = Cart.new.decline
  def test_round = skip("rounding is broken")
  def test_checkout
    assert_equal({ name: "Ann", role: "admin" }, Cart.new.owner)
  end
end
EOF
	local run=(rspec --order rand --format "$(either progress documentation)")
	fault total 'Cart checks out' subject.total env FAULT=total "${run[@]}"
	fault count 'Cart checks out' subject.count env FAULT=count "${run[@]}"
	fault owner 'Cart checks out' guest env FAULT=owner "${run[@]}"
	fault save 'Cart checks out' 'No such file' env FAULT=save "${run[@]}"
	fault diff CartTest#test_checkout guest env FAULT=owner ruby cart_test.rb "$(either -v --seed=1)"
}

tool_noisymake() {
	c_project
	put Makefile <<'EOF'
CFLAGS = -Wall
all: clean-cache src/warn.o $(GOAL)
clean-cache:
	-rm cache/index
schema:
	@echo checking the schema; echo column orders.total is gone; exit 3
upload:
	python -c 'import sys; sys.exit("bucket shop-builds is read-only")'
nested:
	$(MAKE) src/basket.o
slow:
	timeout 0.1 sleep 5
EOF
	local run=(make -B "$(either -j1 -k)")
	fault compile '' coupon "${run[@]}" GOAL=src/coupon.o
	fault nested '' basket "${run[@]}" GOAL=nested
	fault link '' tax_rate "${run[@]}" GOAL=src/tax
	fault schema '' 'column orders.total is gone' "${run[@]}" GOAL=schema
	fault upload '' 'is read-only' "${run[@]}" GOAL=upload
	fault slow '' 'sleep 5' "${run[@]}" GOAL=slow
}

# Needs a scratch database in PGHOST and the like.
tool_noisysql() {
	sql() { printf 'drop table if exists old;\ndrop table older;\n\\set ON_ERROR_STOP 1\ncreate temp table t (n int check (n > 0));\n%s\n' "$1" | put a.sql; }
	sql 'insert into t values (0);'
	fault check '' t_n_check psql -X -f a.sql
	sql 'select total from t;'
	fault column '' 'column "total" does not exist' psql -X -f a.sql
	sql "do \$\$ begin raise exception 'order % is locked', '@ID@'; end \$\$;"
	fault raise '' 'is locked' psql -X -f a.sql
}

tool_noisyjava() {
	put Shop.java <<'EOF'
import java.util.*;
import java.util.concurrent.*;
public class Shop {
    static int price(Map<String, Integer> prices) { return prices.get("tea"); }
    public static void main(String[] args) throws Exception {
        new RuntimeException("card declined").printStackTrace();
        switch (args[0]) {
            case "null" -> CompletableFuture.supplyAsync(() -> price(new HashMap<>())).get();
            case "memory" -> System.out.println(new long[1 << 26].length);
            case "class" -> Class.forName("org.postgresql.Driver");
        }
    }
}
EOF
	javac -g Shop.java
	fault null '' NullPointerException java Shop null
	fault memory '' 'Java heap space' java -Xmx32m Shop memory
	fault class '' org.postgresql.Driver java Shop class
	fault main '' Till java Till
}

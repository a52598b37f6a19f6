# C and C++: compilers, linkers, build systems, test frameworks and sanitizers.

c_project() {
	printf '// Cart.\nint main(void) {\n\tint unused;\n\treturn basket;\n}\n' | put src/basket.c
	printf '// Cart.\nint main(void) {\n\treturn coupon;\n}\n' | put src/coupon.c
	printf '// Cart.\n#include <libshop.h>\n' | put src/inner.h
	printf '// Cart.\n#include "inner.h"\n' | put src/header.c
	printf '// Cart.\nint main(void) {\n\tint spare;\n\treturn 0;\n}\n' | put src/warn.c
	printf '// Cart.\nint tax_rate(void);\nint main(void) { return tax_rate(); }\n' | put src/tax.c
	printf '// Cart.\nint ship_cost(void);\nint main(void) { return ship_cost(); }\n' | put src/ship.c
	printf '// Cart.\nint counter = 1;\nint main(void) { return 0; }\n' | put src/one.c
	printf '// Cart.\nint counter = 2;\n' | put src/two.c
	printf '// Cart.\ntemplate <class T> int size(T t) { return t.length(); }\nstruct Cart {};\nint n = size(Cart{});\n' | put src/size.cc
}

compiler_faults() {
	c_project
	fault basket '' basket "$@" -Wall src/basket.c
	fault coupon '' coupon "$@" src/coupon.c
	fault header '' libshop.h "$@" src/header.c
	fault werror '' spare "$@" -Wall -Werror src/warn.c
	fault template '' length "$@" -c src/size.cc
	fault tax '' tax_rate "$@" "$(either -g -O1)" src/tax.c
	fault ship '' ship_cost "$@" src/ship.c
	fault twice '' counter "$@" src/one.c src/two.c
	fault library '' -lshop "$@" src/one.c -lshop
	fault option '' -fshiny "$@" -fshiny src/one.c
}

tool_gcc() { compiler_faults gcc "-fdiagnostics-color=$(either never always)"; }
tool_clang() { compiler_faults clang -fuse-ld=lld; }

tool_clangtidy() {
	printf '// Cart.\nint *find() { return 0; }\n' | put find.cc
	printf '// Cart.\nint share(int n) { int zero = 0; return n / zero; }\n' | put share.cc
	fault nullptr '' 'use nullptr' clang-tidy '-checks=modernize-use-nullptr' '-warnings-as-errors=*' find.cc --
	fault zero '' 'Division by zero' clang-tidy '-warnings-as-errors=*' share.cc --
}

cmake_lists() { printf 'cmake_minimum_required(VERSION 3.20)\nproject(shop %s)\n%b\n' "$1" "$2" | put CMakeLists.txt; }

tool_cmake() {
	c_project
	cmake_lists NONE 'find_package(Ledger REQUIRED)'
	fault ledger '' Ledger cmake -B b1
	cmake_lists NONE 'find_package(Payments REQUIRED)'
	fault payments '' Payments cmake -B b1
	cmake_lists NONE 'find_package(SWIG REQUIRED)'
	fault swig '' 'Could NOT find SWIG' cmake -B b1
	cmake_lists NONE 'message(FATAL_ERROR "SHOP_REGION must be set")'
	fault message '' 'SHOP_REGION must be set' cmake -B b1
	cmake_lists C 'add_executable(app src/gone.c)'
	fault source '' gone.c cmake -B b2 -G "$(either Ninja 'Unix Makefiles')"
	cmake_lists C 'add_executable(coupon src/coupon.c)\nadd_executable(tax src/tax.c)
		add_custom_target(schema COMMAND sh -c "echo schema.json is out of date; exit 1" VERBATIM)'
	cmake -B b2 >/dev/null
	fault compile '' coupon cmake --build b2 -t coupon
	fault link '' tax_rate cmake --build b2 -t tax
	fault custom '' 'schema.json is out of date' cmake --build b2 -t schema
}

tool_ctest() {
	printf '// Cart.\n#include <assert.h>\nint main(void) { int stock = -1; assert(stock >= 0); }\n' | put stock.c
	printf '// Cart.\nint main(void) { return *(volatile int *)0; }\n' | put null.c
	gcc stock.c -o stock && gcc null.c -o null
	cmake_lists NONE 'enable_testing()\nadd_test(ok true)\nadd_test(stock ../stock)\nadd_test(null ../null)\nadd_test(null_again ../null)
		add_test(slow sleep 9)\nadd_test(diff sh -c "echo reading prices; echo price of tea differs; exit 1")'
	cmake -B b >/dev/null
	local run=(ctest --test-dir b --output-on-failure --timeout 1 "$(either -j1 -j2)")
	fault assert stock 'stock >= 0' "${run[@]}" -R 'ok|stock'
	fault null null SegFault "${run[@]}" -R 'ok|null$'
	fault again null_again SegFault "${run[@]}" -R again
	fault slow slow Timeout "${run[@]}" -R slow
	fault diff diff 'price of tea differs' "${run[@]}" -R diff --repeat "until-pass:$round"
}

tool_meson() {
	c_project
	build() { printf "project('shop', 'c')\n%b\n" "$1" | put meson.build; }
	build "dependency('ledger', method: 'pkg-config')"
	fault ledger '' ledger meson setup b1
	build "find_program('shopgen')"
	fault program '' shopgen meson setup b2
	build "sh = find_program('sh')\ntest('prices', sh, args: ['-c', 'cat prices.csv'])\ntest('slow', sh, args: ['-c', 'sleep 9'], timeout: 1)"
	meson setup b3 >/dev/null
	fault test shop:prices 'prices.csv: No such file' meson test -C b3 --print-errorlogs prices
	fault slow shop:slow TIMEOUT meson test -C b3 --print-errorlogs slow
}

tool_gtest() {
	put cart_test.cc <<'EOF'
#include <gmock/gmock.h>
#include <stdexcept>
int total() { return 41; }
TEST(Cart, Empty) {}
TEST(Cart, Total) { EXPECT_EQ(total(), 42); }
TEST(Stock, Total) { EXPECT_EQ(total(), 42); }
TEST(Cart, Open) { bool open = false; ASSERT_TRUE(open) << "session @ID@ has expired"; }
TEST(Cart, Throws) { throw std::runtime_error("no such currency"); }
TEST(Cart, Crashes) { std::vector<int> v; [&]() noexcept { v.at(3); }(); }
TEST(Cart, Items) { EXPECT_THAT((std::vector<int>{1, 2}), testing::Contains(3)); }
struct Mailer { MOCK_METHOD(void, Send, (int)); };
TEST(Cart, Mails) { Mailer m; EXPECT_CALL(m, Send(1)); }
struct Sizes : testing::TestWithParam<int> {};
TEST_P(Sizes, Fit) { EXPECT_LT(GetParam(), 10); }
INSTANTIATE_TEST_SUITE_P(All, Sizes, testing::Values(1, 12));
EOF
	g++ -w cart_test.cc -lgmock_main -lgmock -lgtest -o t
	local run=(./t "$(either --gtest_shuffle --gtest_brief=1)")
	fault cart Cart.Total 'total()' "${run[@]}" --gtest_filter=Cart.Total:Cart.Empty
	fault stock Stock.Total 'total()' "${run[@]}" --gtest_filter=Stock.*
	fault open Cart.Open open "${run[@]}" --gtest_filter=Cart.Open
	fault throws Cart.Throws 'no such currency' "${run[@]}" --gtest_filter=Cart.Throws
	fault crashes Cart.Crashes out_of_range ./t --gtest_filter=Cart.Crashes:Cart.Empty
	fault matcher Cart.Items 'contains at least one' "${run[@]}" --gtest_filter=Cart.Items
	fault mock Cart.Mails 'Send(1)' "${run[@]}" --gtest_filter=Cart.Mails
	fault param All/Sizes.Fit/1 '12 vs 10' "${run[@]}" --gtest_filter=All/*
}

tool_catch2() {
	put cart_test.cc <<'EOF'
#include <catch2/catch.hpp>
int total() { return 41; }
TEST_CASE("cart adds prices") { SECTION("with tax") { REQUIRE(total() == 42); } }
TEST_CASE("stock adds prices") { INFO("order @ID@"); CHECK(total() == 42); }
TEST_CASE("converts") { throw std::runtime_error("no such currency"); }
TEST_CASE("crashes") { *(volatile int *)0 = 1; }
EOF
	g++ -w cart_test.cc -lCatch2WithMain -o t
	local run=(./t --use-colour "$(either no yes)")
	fault cart 'cart adds prices with tax' 'total() == 42' "${run[@]}" 'cart*'
	fault stock 'stock adds prices' 'total() == 42' "${run[@]}" 'stock*'
	fault throws converts 'no such currency' "${run[@]}" converts
	fault crashes crashes SIGSEGV "${run[@]}" crashes
}

memory_project() {
	put bugs.c <<'EOF'
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
int hits;
int read_price(void) { int *p = malloc(8); return p[2]; }
int read_stock(void) { int *p = malloc(8); return p[2]; }
int close_cart(void) { int *p = malloc(8); free(p); return *p; }
int open_cart(void) { return malloc(24 + rand() % 2) == 0; }
int add_tax(int n) { return n + 2147483647; }
int shift_mask(int n) { return 1 << (n + 40); }
int follow(int *p) { return *p; }
int is_open(void) { int *p = malloc(4), r = 0; if (*p) r = 1; free(p); return r; }
void *count_hit(void *p) { hits++; return p; }
int race(void) { pthread_t a, b; pthread_create(&a, 0, count_hit, 0); pthread_create(&b, 0, count_hit, 0); pthread_join(a, 0); return pthread_join(b, 0); }
int main(int n, char **v) {
	switch (v[1][0]) {
	case 'p': return read_price();
	case 's': return read_stock();
	case 'c': return close_cart();
	case 'o': return open_cart();
	case 't': return add_tax(n);
	case 'm': return shift_mask(n);
	case 'f': return follow(0);
	case 'i': return is_open();
	case 'r': return race();
	}
}
EOF
}

tool_sanitizers() {
	memory_project
	for kind in address thread undefined; do gcc -w -g -fsanitize=$kind -fno-sanitize-recover bugs.c -o $kind; done
	export ASAN_OPTIONS=print_legend=0
	fault price '' 'heap-buffer-overflow in read_price' ./address p
	fault stock '' 'heap-buffer-overflow in read_stock' ./address s
	fault freed '' 'heap-use-after-free in close_cart' ./address c
	fault leak '' open_cart ./address o
	fault null '' 'SEGV in follow' ./address f
	fault race '' 'data race in count_hit' ./thread r
	fault overflow '' 'signed integer overflow' env UBSAN_OPTIONS="print_stacktrace=$((round - 1))" ./undefined t
	fault shift '' 'shift exponent' ./undefined m
}

tool_valgrind() {
	memory_project
	gcc -w -g bugs.c -o bugs
	local run=(valgrind --error-exitcode=1 ./bugs)
	fault price '' read_price "${run[@]}" p
	fault stock '' read_stock "${run[@]}" s
	fault unset '' 'uninitialised value' "${run[@]}" i
	fault leak '' 'definitely lost' valgrind --error-exitcode=1 --leak-check=full ./bugs o
}

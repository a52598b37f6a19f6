package testname

import "testing"

func TestShort(t *testing.T) {
	for name, want := range map[string]string{
		"example.com/shop/cart.TestNew/v1.TestCase":    "TestNew/v1.TestCase",
		"tests/test_cart.py::TestCart::test_vat[FR-2]": "TestCart.test_vat[FR-2]",
		"test/cart.test.js › cart › sums the items":    "cart › sums the items",
		"cart › sums the items":                        "cart › sums the items",
		"com.example.TestCart.sums":                    "com.example.TestCart.sums",
		"cart::tests::sums":                            "cart::tests::sums",
	} {
		if got := short(name); got != want {
			t.Errorf("short(%q) = %q, want %q", name, got, want)
		}
	}
}

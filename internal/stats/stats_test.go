package stats

import (
	"math"
	"testing"
)

func TestKnownValues(t *testing.T) {
	for _, c := range []struct{ got, want float64 }{
		{BinomialTail(2, 3, 0.5), 0.5},
		{BinomialTail(1, 10, 0.1), 1 - math.Pow(0.9, 10)},
		{BinomialTail(0, 5, 0), 1},
		{BinomialTail(1, 5, 0), 0},
		{FisherExact(3, 3, 1, 20), 4.0 / 1771},
		{FisherExact(3, 4, 1, 4), 17.0 / 70},
		{FisherExact(0, 4, 2, 4), 1},
	} {
		if !(math.Abs(c.got-c.want) < 1e-9) {
			t.Errorf("got %g, want %g", c.got, c.want)
		}
	}
}

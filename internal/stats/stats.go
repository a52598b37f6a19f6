// Package stats holds the significance tests that the policy rests on.
package stats

import "math"

// FisherExact is the one-sided p-value of k cases in a sample of n against j in
// a sample of m: the chance that k or more of the k+j fall in the first.
func FisherExact(k, n, j, m int) float64 {
	sum := 0.0
	for i := k; i <= min(n, k+j); i++ {
		sum += math.Exp(logChoose(n, i) + logChoose(m, k+j-i) - logChoose(n+m, k+j))
	}
	return min(sum, 1)
}

// BinomialTail returns the chance of k or more successes in n tries of chance p.
func BinomialTail(k, n int, p float64) float64 {
	if k <= 0 || p >= 1 {
		return 1
	}
	sum := 0.0
	for i := k; i <= n; i++ {
		term := math.Exp(logChoose(n, i) + float64(i)*math.Log(p) + float64(n-i)*math.Log1p(-p))
		sum += term
		if float64(i) > float64(n)*p && term <= sum*1e-9 {
			break
		}
	}
	return min(sum, 1)
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		v, _ := math.Lgamma(float64(n + 1))
		return v
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

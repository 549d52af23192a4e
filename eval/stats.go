package eval

import "math"

// wilson returns the 95% Wilson interval of a share that was seen in n cases.
func wilson(share float64, n int) (low, high float64) {
	if n == 0 {
		return 0, 1
	}
	const z = 1.959963984540054
	w := z * z / float64(n)
	centre := (share + w/2) / (1 + w)
	half := math.Sqrt(w*share*(1-share)+w*w/4) / (1 + w)
	return max(0, centre-half), min(1, centre+half)
}

// pairedTest returns the exact two-sided p-value of the sign-flip test: the
// chance of a sum of differences at least this far from zero, if each were as
// likely to go one way as the other. For differences of 1 and -1 it is
// McNemar's exact test.
func pairedTest(differences []int) float64 {
	// chance[s] is the probability that the differences which point up add up to s.
	chance := []float64{1}
	up, down := 0, 0
	for _, d := range differences {
		size := max(d, -d)
		if size == 0 {
			continue
		}
		up, down = up+max(d, 0), down+max(-d, 0)
		chance = append(chance, make([]float64, size)...)
		for s := len(chance) - 1; s >= 0; s-- {
			chance[s] /= 2
			if s >= size {
				chance[s] += chance[s-size] / 2
			}
		}
	}
	tail := 0.0
	for _, p := range chance[:min(up, down)+1] {
		tail += p
	}
	return min(1, 2*tail)
}

package stats

import (
	"math"
	"testing"
)

// The wanted values are those of scikit-learn's cohen_kappa_score with quadratic weights, and SciPy's spearmanr.
func TestAgreement(t *testing.T) {
	a, b := []float64{1, 2, 3, 4, 5, 5, 2, 3}, []float64{1, 3, 3, 5, 4, 5, 1, 3}
	if kappa, spearman := Kappa(a, b), Spearman(a, b); math.Abs(kappa-0.874016) > 1e-6 || math.Abs(spearman-0.893241) > 1e-6 {
		t.Errorf("got %v and %v", kappa, spearman)
	}
	if same := []float64{3, 3, 3, 3, 3, 3, 3, 3}; math.Abs(Kappa(a, same)) > 1e-9 || Spearman(a, same) != 0 || Kappa(same, same) != 0 || Kappa(nil, nil) != 0 || Spearman(nil, nil) != 0 {
		t.Error("a list that does not vary agrees with something")
	}
}

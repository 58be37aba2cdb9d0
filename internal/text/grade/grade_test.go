package grade

import (
	"strings"
	"testing"
)

func TestNumbersAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]float64{"4": 4, "4.0": 4, "3,5": 3.5, "4/5": 4, "4 out of 5": 4, "80%": 80, "1 star": 1, "4 - very good": 4, "★★★☆☆": 3, "−1": -1, ".5": 0.5, "٤": 4} {
		if got, _, ok := Number(text); !ok || got != want {
			t.Errorf("%q: got %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "N/A", "3-4", "2025-03-04", "3 of the claims are wrong", "1,2,3", "NaN"} {
		if got, _, ok := Number(text); ok {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestOrder(t *testing.T) {
	for given, want := range map[string]string{"10,9,2": "2,9,10", "Good,Poor,Excellent,Fair": "Poor,Fair,Good,Excellent", "pass,fail": "fail,pass", "A,B+,F": "F,B+,A", "bug,billing": "", "yes,pass": ""} {
		if got, _ := InOrder(strings.Split(given, ",")); strings.Join(got, ",") != want {
			t.Errorf("%s: got %q", given, got)
		}
	}
}

func TestSteps(t *testing.T) {
	spread := func(low, high float64) (numbers []float64) {
		for i := range 30 {
			numbers = append(numbers, low+(high-low)*float64(i)/29)
		}
		return numbers
	}
	for want, numbers := range map[string][]float64{
		"1 2 3 4 5": {1, 5, 2}, "0 0.5 1": {0, 1, 0.5}, "0 50 100": {0, 50, 100},
		"0 1 2 3 4 5": spread(0, 5), "0 10 20 30 40 50 60 70 80 90 100": spread(3, 97), "-1 -0.8 -0.6 -0.4 -0.2 0 0.2 0.4 0.6 0.8 1": spread(-1, 1),
	} {
		if got, continuous := Steps(numbers); strings.Join(got, " ") != want || continuous != (len(numbers) > MostSteps) {
			t.Errorf("got %q and %v, want %s", got, continuous, want)
		}
	}
}

func FuzzNumber(f *testing.F) {
	f.Add("4 out of 5 stars")
	f.Fuzz(func(t *testing.T, text string) {
		if v, _, ok := Number(text); ok {
			if again, _, ok := Number(Write(v)); !ok || Write(again) != Write(v) {
				t.Errorf("%q is %v, which is read back as %v", text, v, again)
			}
		}
	})
}

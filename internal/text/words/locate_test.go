package words

import (
	"slices"
	"testing"
)

func TestLocate(t *testing.T) {
	for _, c := range []struct {
		text, phrase string
		want         []string
	}{
		{"Rocky likes rock, and ROCK.", "rock", []string{"rock", "ROCK"}},
		{"by Guns N ' Roses", "guns n' roses", []string{"Guns N ' Roses"}},
		{"İzmir É", "é", []string{"É"}},
		{"我在北京工作", "北京", []string{"北京"}},
		{"at 7pm, not 17", "7", []string{"7"}},
		{"text", " ", nil},
	} {
		var got []string
		for _, place := range Locator(c.text)(c.phrase) {
			got = append(got, c.text[place.Start:place.End])
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: %q", c, got)
		}
	}
}

package fieldtype_test

import (
	"testing"

	"github.com/prompttune/prompttune/internal/text/fieldtype"
)

func TestANumberStandsInATextInAnySpelling(t *testing.T) {
	for _, c := range []struct {
		text, number string
		stands       bool
	}{
		{"Total: $1,250.50.", "1250.5", true}, {"Summe 1.250,50 €", "1250.5", true}, {"1 250,50 EUR", "1250.5", true}, {"CHF 1'250", "1250", true},
		{"1.250 Stück", "1250", true}, {"qty 2 100.50", "100.5", true}, {"qty 2 100.50", "2", true}, {"rooms 1,2,3", "2", true}, {"a refund of (12.00)", "-12", true},
		{"合计１２０元", "120", true}, {"المبلغ ١٢٠", "120", true}, {"Twenty-five boxes", "25", true}, {"two boxes", "2", true}, {"only .5 left", "0.5", true},
		{"the amount will follow", "0", false}, {"Total: $1,250.50", "250.5", false}, {"Total: 1250", "125", false}, {"Total: 12.50", "50", false}, {"someone", "1", false},
	} {
		if got := fieldtype.Stated(c.text)(fieldtype.Type{Kind: fieldtype.Number}, c.number); got != c.stands {
			t.Errorf("%s in %q: %v", c.number, c.text, got)
		}
	}
}

func TestADateStandsInATextInAnySpelling(t *testing.T) {
	for text, stands := range map[string]bool{
		"date:2025-03-04T10:00": true, "on 4/3/25": true, "03/04/2025": true, "due March 4th, 2025.": true, "the 4th of March 2025": true, "04-MAR-25": true,
		"am 4. März 2025": true, "el 4 de marzo de 2025": true, "于2025年3月4日到期": true, "ref 20250304": true, "Tuesday, 4 Mar 2025": true,
		"the date will follow": false, "in March 2025": false, "March 4": false, "4 April 2025": false, "April 4, 2025": false, "due April 4, 2025": false,
		"2025-03-14": false, "4 March 2024": false, "on 2025-04-05": false, "paid on 04/05/2025": false, "paid 05/04/2025": false, "paid 2025-04-09": false,
	} {
		if got := fieldtype.Stated(text)(fieldtype.Type{Kind: fieldtype.Date}, "2025-03-04"); got != stands {
			t.Errorf("2025-03-04 in %q: %v", text, got)
		}
	}
}

func FuzzStated(f *testing.F) {
	f.Add("1 250,50 on 4 März 2025, no.5 ١٢", "2025-03-04")
	f.Fuzz(func(t *testing.T, text, v string) {
		if fieldtype.SpelledIn("", v) {
			t.Errorf("an empty text has %q", v)
		}
		fieldtype.SpelledIn(text, v)
	})
}

package known_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/gateway/known"
)

func TestSwap(t *testing.T) {
	const input = `a "late" parcel`
	for _, c := range []struct{ name, own, candidate, message, want, rest string }{
		{"whole", "Sort it.\n", "Sort it well.", "Sort it.\n", "Sort it well.\n", ""},
		{"within", "Sort it.", "Rank it.", "Hello.\nSort it.\nBye.", "Hello.\nRank it.\nBye.", "Hello.\nBye."},
		{"other spacing", "Sort it.\r\n  Be brief.", "Rank it.", "Sort it. Be brief.", "Rank it.", ""},
		{"twice", "Sort it.", "Rank it.", "Sort it. 1 Sort it. 2", "Rank it. 1 Rank it. 2", "1\n2"},
		{"format", "Sort {text} as {{\"a\": 1}}.", "As {{\"b\": 2}}: {text}", "Sort " + input + ` as {"a": 1}.`, `As {"b": 2}: ` + input, input},
		{"replace", `Sort {text} as {"a": 1}.`, `{text} as {"b": {"c": 2}}`, `Sort x as {"a": 1}.`, `x as {"b": {"c": 2}}`, "x"},
		{"jinja", "Facts: {{ facts }}\nQ: {{ q }}", "Q: {{q}}\nFacts: {{ facts }}!", "Facts: one\n two\nQ: why", "Q: why\nFacts: one\n two!", "one\n two\nwhy"},
		{"dollars", "Sort ${text} by $key.", "By $key, sort ${text}.", "Sort x by date.", "By date, sort x.", "x\ndate"},
		{"percent", "Sort %s by %s.", "Rank %s on %s!", "Sort x by date.", "Rank x on date!", "x\ndate"},
		{"neighbours", "Read:\n{a}\n\n{b}\nGo.", "B {b} A {a}", "Read:\none two\n\nthree\nGo.", "B three A one two", "one two\nthree"},
		{"closing quote", `Sort "{text}"`, `Rank "{text}" now`, `Sort "say "hi" twice"`, `Rank "say "hi" twice" now`, `say "hi" twice`},
		{"input then more", "Sort: {text}", "{text}: sort it", "Sort: " + input + "\nThanks", input + ": sort it\nThanks", input + "\nThanks"},
		{"more then input", "{text}\nSort it.", "Sort: {text}", "Hello\n" + input + "\nSort it.", "Hello\nSort: " + input, "Hello\n" + input},
		{"not filled", "Reply with {label}.", "Say {label}.", "Reply with {label}.", "Say {label}.", ""},
		{"candidate from its file", "Sort {text}.", "Sort {text}. Be brief.", "Sort x. Be brief.", "Sort x. Be brief.", "x"},
		{"shorter candidate", "Sort it. Be brief.", "Sort it.", "Sort it. Be brief.", "Sort it.", ""},
		{"in the row", "late", "early", "See " + input + " late", "See " + input + " early", "See " + input},
	} {
		got := known.NewSwapper([]known.Text{{Name: "a", Own: c.own, Candidate: c.candidate}}).Swap(c.message, []string{input})
		if got.Message != c.want || got.Rest != c.rest || !slices.Equal(got.Found, []string{"a"}) {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}

func TestSwapLeavesOtherTextsAlone(t *testing.T) {
	s := known.NewSwapper([]known.Text{{Name: "a", Own: "sort", Candidate: "rank"}, {Name: "b", Own: "{text}", Candidate: "See {text}"}})
	if got := s.Swap("A resort, sorted.", nil); got.Message != "A resort, sorted." || got.Found != nil {
		t.Errorf("got %q", got)
	}
}

func TestSwapOneTextWithinAnother(t *testing.T) {
	s := known.NewSwapper([]known.Text{{Name: "frame", Own: "Follow these rules: {rules} Now go.", Candidate: "Follow these rules: {rules} Now go."}, {Name: "rules", Own: "Be kind.", Candidate: "Be firm."}})
	if got := s.Swap("Follow these rules: Be kind. Now go.", nil); got.Message != "Follow these rules: Be firm. Now go." || len(got.Found) != 2 {
		t.Errorf("got %q", got)
	}
}

func TestCheckEdit(t *testing.T) {
	for _, c := range []struct{ text, edited, problem string }{
		{"Sort it.", `Say {"a": 1} for {x}.`, ""},
		{"Sort {x}.", `Say {{"a": 1}} for {x}, {x}.`, ""},
		{"Sort {x}.", `Say {"a": 1} for {x}.`, "has a {"},
		{`Say {"a": 1} for {x}.`, `Say {"b": 1} for {x}.`, ""},
		{"Sort {x}.", "Sort {y}.", "placeholders {x}"},
		{"Sort %s.", "Sort %s and %s.", "placeholders %s"},
		{"Sort %s.", "Be 90% sure of %s.", "has a %"},
	} {
		if err := known.CheckEdit(c.text, c.edited); (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%q to %q: got %v", c.text, c.edited, err)
		}
	}
}

func FuzzSwap(f *testing.F) {
	f.Add("Sort {a} {b}.", "Sort x y. Sort", "x")
	f.Add("{a}{b} %s of $x {{ y }}", "1 of 2 ", " ")
	f.Fuzz(func(t *testing.T, own, message, input string) {
		if got := known.NewSwapper([]known.Text{{Name: "a", Own: own, Candidate: own}}).Swap(message, []string{input}); got.Message != message {
			t.Errorf("with no edit, %q became %q", message, got.Message)
		}
		known.NewSwapper([]known.Text{{Name: "a", Own: own, Candidate: input}}).Swap(message, []string{input})
	})
}

package prompt_test

import (
	"testing"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

func TestALabelThatMayBeDeniedIsUnusable(t *testing.T) {
	p := withLabels("ham", "spam")
	p.Positive, p.Text = "spam", "Put it under \"folder\" if you write JSON.\n{content}\nArt der Nachricht:"
	for reply, want := range map[string]string{
		"The answer is not [YES]": "", "Nicht [YES]": "", "Not: [YES]": "", "[YES] would be wrong": "", "It is not\n[YES]": "",
		"Not: spam": "", "Kein: Spam": "", "**Excluded:** [spam]": "", "不是：spam": "", "Wrong label: spam": "",
		"This is not\nspam": "", "Das ist kein\n\n**Spam**": "", "It is <b>not</b> spam": "",
		`{"label":"spam","match":false}`: "", `{"label":"spam","trifft_zu":"false"}`: "", `{"not":"spam"}`: "",

		"The answer is [YES]": "spam", "[YES] It asks for money.": "spam", "Is it spam? [NO]": "ham", "Answer: [NO]": "ham", "It wants money, so [YES]. Take care.": "spam",
		"Label: spam": "spam", "**Final answer:** spam": "spam", "Art der Nachricht: Spam": "spam", "It wants money.\nspam": "spam", "It wants money\nLabel: spam": "spam",
		"<why>money</why><label>spam</label>": "spam", `{"label":"spam","match":true}`: "spam", `{"label":"spam","ham":false}`: "spam", `{"folder":"ham"}`: "ham",
	} {
		if got := p.Parse(prompt.Values{prompt.Content: "x"}, []llm.Reply{{Text: reply}}); got.Label != want || (got.Problem == "") != (want != "") {
			t.Errorf("%q gave %+v, want %q", reply, got, want)
		}
	}
}

package prompt_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

func TestALabelIsNotGuessedFromPartOfAReply(t *testing.T) {
	for labels, replies := range map[string]map[string]string{
		"正常 垃圾邮件": {
			"这不是垃圾邮件": "", "不是垃圾邮件。": "", "非垃圾邮件": "", "是垃圾邮件吗": "", "不是【垃圾邮件】": "", "不正常": "",
			"垃圾邮件": "垃圾邮件", "这是垃圾邮件": "垃圾邮件", "类别：正常。": "正常",
		},
		"ham spam": {
			"Kein Spam": "", "Ce n'est pas du spam.": "", "No es spam": "", "Spam değil": "", "Это не spam": "", "spamではありません": "",
			"Spam? Nein.": "", "Spam: no": "", "Hardly spam": "", "not [spam]": "", "[spam] is wrong": "", "No, spam": "", `{"spam": false}`: "",
			"It is not one of these:\nspam": "", "ham\nspam": "", `{"label": "not spam"}`: "", "Aspam": "",
			"Das ist Spam.": "spam", "Tone: **ham**": "", "**Label:** spam": "spam", "spam\n\nIt asks for money.": "spam", "<label>ham</label>": "ham",
			"It wants money, so [spam].": "spam", `{"kind": "spam", "why": "money"}`: "spam", `["ham"]`: "ham", "```\nham\n```": "ham",
			"It wants money.\nAnswer:\nspam": "spam", "- ham": "ham", "spamです": "spam",
		},
		"-1 0 1 5": {
			"−1": "-1", "1.0": "1", "+1": "1", "-1.00": "-1", "１": "1", "1.": "1", "Score: −1": "-1", "-0": "0",
			"-0.8": "", "0.9": "", "0.97": "", "0,97": "", ".5": "", "- 1": "", "10": "", "-5": "", "1. The staff were rude": "",
		},
	} {
		for reply, want := range replies {
			if got := parse(withLabels(strings.Fields(labels)...), reply); got.Label != want || (got.Problem == "") != (want != "") {
				t.Errorf("%q gave %+v, want %q", reply, got, want)
			}
		}
	}
}

func TestSeveralLabelsAreNotGuessedFromPartOfAReply(t *testing.T) {
	p := withLabels("价格", "物流", "spam", "late, again", "1")
	p.Multilabel = true
	for reply, want := range map[string][]string{
		"价格、物流": {"价格", "物流"}, "Labels: spam, late, again.": {"spam", "late, again"}, "- spam\n- 价格\n\nBoth apply.": {"价格", "spam"},
		"[spam] [价格]": {"价格", "spam"}, "spam and 1.0": {"spam", "1"}, `{"labels": ["spam"], "rejected": ["价格"]}`: {"spam"},
		"价格，不是物流": nil, "Kein Spam": nil, "spam: no": nil, "-1": nil, "0.1": nil, `{"yes": ["spam"], "no": ["价格"]}`: nil, "spam\nExcluded: 价格": nil,
	} {
		if got := parse(p, reply); !reflect.DeepEqual(got.Labels, want) || (got.Problem != "") != (want == nil) {
			t.Errorf("%q gave %+v, want %q", reply, got, want)
		}
	}
}

func TestACutLabelThatBeginsAnotherIsUnusable(t *testing.T) {
	if got := withLabels("card", "card_lost").Parse(nil, []llm.Reply{{Text: "card", Finish: llm.Cut}}); got.Problem == "" {
		t.Errorf("got %+v", got)
	}
}

func FuzzSeveralLabels(f *testing.F) {
	f.Add("a, b", "Labels: a, b,, and [c]\n1. c")
	f.Fuzz(func(t *testing.T, name, reply string) {
		p := prompt.Prompt{Multilabel: true, Labels: []prompt.Label{{Name: name}, {Name: "c"}}}
		if got := parse(p, reply); (got.Problem == "") == (got.Labels == nil) {
			t.Errorf("got %+v", got)
		}
	})
}

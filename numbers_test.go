package prompttune_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// fixedReply is a model that always says the same.
type fixedReply string

func (r fixedReply) Generate(context.Context, llm.Request) (llm.Reply, error) {
	return llm.Reply{Text: string(r)}, nil
}

func TestATaggedNumberThatMayBePartOfAnotherIsUnsure(t *testing.T) {
	var rows []dataset.Row
	for i := range 90 {
		total := fmt.Sprintf("%d.50", 100+i)
		if i%20 == 0 {
			total = "-" + total
		}
		rows = append(rows, dataset.Row{Line: i + 2, Input: map[string]string{"content": fmt.Sprintf("Invoice from Firm%d total %s due soon", i, total)}, Want: map[string]string{"total": total}})
	}
	model := fixedReply(`{"total": null}`)
	result, err := tuner.Tune(t.Context(), tuner.TypedExtraction([]string{"total"}, map[string]string{"total": "number"}), model,
		prompt.Prompt{}, dataset.Split{Learn: rows[:50], Validation: rows[50:70], Test: rows[70:]}, tuner.Settings{MaxIterations: 3})
	if err != nil {
		t.Fatal(err)
	}
	for written, sure := range map[string]string{
		"120.50": "120.5", "$77.25": "77.25",
		"-120.50": "", "−120.50": "", "–120.50": "", "-$120.50": "", "$-120.50": "", "120.50-": "", "(120.50)": "", "($120.50)": "", "▲120.50": "",
		"1.5 million": "", "1.5 Mio.": "", "1.5k": "", "1.5万": "", "120.50 CR": "",
	} {
		got, err := result.Prompt.Run(t.Context(), model, prompt.Values{"content": "Invoice from Firm3 total " + written + " due soon"})
		if err != nil || got.Unsure != (sure == "") || sure != "" && got.Fields["total"] != sure {
			t.Errorf("%s gave %+v, %v", written, got, err)
		}
	}
}

func TestAnAnswerThatLostAValueIsUnsure(t *testing.T) {
	for _, c := range []struct{ text, said, want string }{
		{"total -120.50", "120.5", ""}, {"total -$1,120.50", "1120.5", ""}, {"合计－120元", "120", ""}, {"total −EUR 120", "120", ""},
		{"1.5 million", "1500000", ""}, {"3万円", "30000", ""}, {"twelve hundred", "1200", ""}, {"to follow", "999", ""}, {"lots", `"lots"`, ""},
		{"total -120.50", "-120.5", "-120.5"}, {"total (120.50)", "-120.5", "-120.5"}, {"pages 10-20", "20", "20"}, {"5%-10%", "10", "10"},
		{"item A-12", "12", "12"}, {"Total - 12", "12", "12"}, {"-5 12", "12", "12"}, {"to follow", "null", ""},
	} {
		for _, perField := range []bool{false, true} {
			p := prompt.Prompt{Text: "Find it.", PerField: perField, Fields: []prompt.Field{{Name: "total", Type: "number", Verbatim: true}}}
			got, err := p.Run(t.Context(), fixedReply(`{"total": `+c.said+`}`), prompt.Values{"content": c.text})
			if err != nil || got.Fields["total"] != c.want || got.Unsure != (c.want == "" && c.said != "null") {
				t.Errorf("%s for %q gave %+v, %v", c.said, c.text, got, err)
			}
		}
	}
}

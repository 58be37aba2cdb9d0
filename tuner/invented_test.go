package tuner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

func TestNumbersAndDatesThatTheTextLacksAreNull(t *testing.T) {
	var rows []dataset.Row
	for i := range 30 {
		text := fmt.Sprintf("Invoice from Firm%d of %d March 2025 for $1,%03d.50: glue at %d, codes %d and 77", i, i+1, i, i+3, i+40)
		rows = append(rows, dataset.Row{Line: i + 2, Input: map[string]string{"content": text}, Want: map[string]string{
			"vendor": fmt.Sprint("Firm", i), "total": fmt.Sprintf("1%03d.5", i), "date": fmt.Sprintf("2025-03-%02d", i+1),
			"lines": fmt.Sprintf(`[{"name":"glue","price":%d}]`, i+3), "codes": fmt.Sprintf("[%d,77]", i+40), "tax": fmt.Sprint(200 + i),
		}})
	}
	task := tuner.TypedExtraction([]string{"vendor", "total", "date", "lines", "codes", "tax"},
		map[string]string{"total": "number", "date": "date", "lines": `[{"name":"text","price":"number"}]`, "codes": `["number"]`, "tax": "number"})
	model := saying(func(llm.Request) string {
		return `{"vendor":"Acme","total":1200,"date":"2025-01-15","lines":[{"name":"glue","price":9}],"codes":[5,77],"tax":240}`
	})
	p := tuneAll(t, task, model, thirds(rows), tuner.Settings{MaxIterations: 1}).Prompt
	for text, want := range map[string]string{ // the tax is worked out, so it need not stand in the text
		"Invoice from Acme for glue, code 77; the amount and date will follow": `{"vendor": "Acme", "total": null, "date": null, "lines": [{"name": "glue", "price": null}], "codes": [77], "tax": 240}`,
		"An invoice of 15 January 2025 for 1.200,00 EUR":                       `{"vendor": null, "total": 1200, "date": "2025-01-15", "lines": [], "codes": [], "tax": 240}`,
	} {
		got, err := p.Run(t.Context(), model, prompt.Values{"content": text})
		if err != nil || got.Text != want || (got.Fields["total"] == "") != strings.Contains(want, `"total": null`) || got.Offsets["total"] != nil {
			t.Errorf("%q: %s, %v", text, value.JSON(got), err)
		}
	}
	if stored := value.JSON(p); !strings.HasPrefix(stored, `{"format":3,`) {
		t.Errorf("stored as %.40s", stored)
	}
}

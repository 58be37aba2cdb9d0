package tuner_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// capMemory has the collector keep a benchmark within 2 GB.
func capMemory(b *testing.B) {
	old := debug.SetMemoryLimit(2 << 30)
	b.Cleanup(func() { debug.SetMemoryLimit(old) })
}

// letters returns rows of so many words, among which stand some people, each after a title, and one town.
func letters(n, length, people int) []dataset.Row {
	random := rand.New(rand.NewPCG(3, 4))
	zipf := rand.NewZipf(random, 1.05, 2, 20_000)
	word := func(i uint64) string { return strconv.FormatUint((i+1)*2654435761%6e7, 36) }
	name := func() string { return "N" + word(30_000+random.Uint64N(5000)) }
	rows := make([]dataset.Row, n)
	for i := range rows {
		text, town := make([]string, length), name()
		for j := range text {
			if text[j] = word(zipf.Uint64()); random.IntN(20) == 0 {
				text[j] = name()
			}
		}
		var names []string
		places := random.Perm(length)
		for _, at := range places[:people] {
			names = append(names, name()+" "+name())
			text[at] = []string{"dr ", "mrs ", "mr "}[random.IntN(3)] + names[len(names)-1] + ","
		}
		text[places[people]] = "living in " + town + "."
		rows[i] = dataset.Row{Line: i + 2, Input: map[string]string{"content": strings.Join(text, " ")}, Want: map[string]string{"people": value.List(names), "town": town}}
	}
	return rows
}

var lettersTask = tuner.TypedExtraction([]string{"people", "town"}, map[string]string{"people": `["text"]`})

var findsNothing = llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{Text: "{}"}, nil })

func BenchmarkTagRowsOf5KB(b *testing.B) {
	capMemory(b)
	for _, people := range []int{3, 40} {
		b.Run(fmt.Sprint(people, "-items"), func(b *testing.B) {
			split := thirds(letters(200, 850, people))
			for b.Loop() {
				result, err := tuner.Tune(b.Context(), lettersTask, findsNothing, prompt.Prompt{Options: prompt.Options{ContextSize: 32_000}}, split, tuner.Settings{})
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(result.Best.Score, "item-f1")
			}
		})
	}
}

func BenchmarkTune20000Rows(b *testing.B) {
	capMemory(b)
	for _, length := range []int{12, 100} {
		b.Run(fmt.Sprint(length, "-words"), func(b *testing.B) {
			names, rows, s := madeUp(20_000, 77, length)
			for b.Loop() {
				result := tuneMadeUp(b, names, dataset.Split{Learn: rows[:539], Validation: rows[539:1078], Test: rows[1078:1540], Extra: rows[1540:]}, s)
				b.Log(history(result), result.Best.Score, result.NoModel)
			}
		})
	}
}

// BenchmarkFirstCallWith10000Labels ends the run at its first call.
func BenchmarkFirstCallWith10000Labels(b *testing.B) {
	capMemory(b)
	names, rows, _ := madeUp(20_000, 10_000, 12)
	for b.Loop() {
		ctx, stop := context.WithCancel(b.Context())
		model := llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { stop(); return llm.Reply{}, ctx.Err() })
		if result, err := tuner.Tune(ctx, tuner.Multiclass(names), model, prompt.Prompt{}, dataset.Split{Learn: rows[:750], Validation: rows[750:1500], Test: rows[1500:1900], Extra: rows[1900:]}, tuner.Settings{MaxCalls: 1e6}); result.StopReason != tuner.StopInterrupted {
			b.Fatal(err)
		}
	}
}

func BenchmarkTune10000Labels(b *testing.B) {
	capMemory(b)
	names, rows, _ := madeUp(20_000, 10_000, 12)
	model := llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{Text: names[0]}, nil })
	for b.Loop() {
		split := dataset.Split{Learn: rows[:750], Validation: rows[750:1500], Test: rows[1500:1900], Extra: rows[1900:]}
		result, err := tuner.Tune(b.Context(), tuner.Multiclass(names), model, prompt.Prompt{}, split, tuner.Settings{MaxIterations: 2})
		if err != nil {
			b.Fatal(err)
		}
		b.Log(history(result), result.Notes)
	}
}

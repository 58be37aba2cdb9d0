package program

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/gateway/known"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// BenchmarkCall times a program's call to a server that answers at once. What the gateway adds is the difference
// from "direct": it replaces a template of 3 KB, counts the call, and stores the reply.
func BenchmarkCall(b *testing.B) {
	server, m := llmtest.New(b, llmtest.Say("yes")), spec.DefaultModels
	m.Task.Host = server.URL
	session := models.New(app.App{Catalog: filepath.Join(b.TempDir(), "prompts.db")}, m)
	defer session.Close()
	session.UseCache(b.Context())
	p, err := Open(session, spec.Program{Command: "go"}, nil)
	if err != nil {
		b.Fatal(err)
	}
	text := strings.Repeat("List each fact of the case. ", 110) + "Case: "
	t := trial{swapper: known.NewSwapper([]known.Text{{Name: "a", Own: text + "{case}", Candidate: "Be brief. " + text + "{case}"}})}
	a := p.newAttempt(b.Context(), tuner.NewRunner(nil, 1), t, prompt.Prompt{}, dataset.Row{})
	a.stop, a.repeats, a.idle.L, a.clock = func(err error) { b.Error(err) }, map[string]int{}, &a.mu, time.NewTimer(time.Hour)
	address, leave := p.admit(a)
	defer leave()
	n := 0
	for _, way := range [][2]string{{"direct", server.URL}, {"through the gateway", address}} {
		b.Run(way[0], func(b *testing.B) {
			for b.Loop() {
				n, a.calls = n+1, nil
				resp, err := http.Post(way[1]+"/v1/chat/completions", "", strings.NewReader(fmt.Sprintf(`{"model":"test","messages":[{"role":"user","content":"%s%d"}]}`, text, n)))
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, resp.Body)
				resp.Body.Close()
			}
		})
	}
}

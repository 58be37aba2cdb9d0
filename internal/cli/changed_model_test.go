package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/prompt"
)

func TestNoCommandIsSureOfAChangedModel(t *testing.T) {
	server := llmtest.New(t, novice, "test")
	f := servedFolder{t, t.TempDir(), server}
	server.SetDigest("test", "old")
	f.check(os.WriteFile(filepath.Join(f.dir, "rows.csv"), []byte("text,label\nmy invoice is wrong,billing\nmy parcel is late,shipping\nthe invoice is late,billing\nno parcel came,shipping\n"), 0o600))
	stacked := func(digest string) prompt.Prompt {
		return prompt.Prompt{
			Text: "Route it.", Enforce: true, Labels: []prompt.Label{{Name: "billing"}, {Name: "shipping"}},
			Stages: []prompt.Stage{{Name: prompt.StageModel, Digest: digest, Stacks: []prompt.Stack{{Weights: map[string]float64{"reply": 1}}}}},
		}
	}
	calibrated := stacked("")
	calibrated.Stages, calibrated.Calibration = nil, &prompt.Calibration{Model: "test", Digest: "old", Tokens: 1, Classes: []prompt.Class{{Name: "billing", Bias: 2}, {Name: "shipping"}}}
	versions := []catalog.Version{
		{Name: "calibrated", Prompt: calibrated}, {Name: "stacked", Prompt: stacked("old")},
		{Name: "format2", Prompt: stacked(""), Scores: []catalog.Score{{Metric: "accuracy", ScoredOn: catalog.OnTest, Rows: 4, Digest: "old"}}},
	}
	c, err := catalog.Open(t.Context(), filepath.Join(f.dir, "prompts.db"))
	f.check(err)
	for _, v := range versions {
		v.Model = "test"
		_, _, err := c.Add(t.Context(), v)
		f.check(err)
	}
	f.check(c.Close())

	for digest, unsure := range map[string]bool{"old": false, "new": true} {
		server.SetDigest("test", digest)
		address := strings.TrimSuffix(f.serve(), "/")
		for _, v := range versions {
			out := v.Name + digest + ".csv"
			f.json("run", v.Name, "--data", "rows.csv", "--out", out)
			written, err := os.ReadFile(filepath.Join(f.dir, out))
			f.check(err)
			scored, _ := json.Marshal(f.json("eval", v.Name, "rows.csv"))

			req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address+"/api/v1/prompts/"+v.Name+"/run", strings.NewReader(`{"input": {"content": "my invoice"}}`))
			f.check(err)
			req.Header.Set("Authorization", "Bearer secret")
			resp, err := http.DefaultClient.Do(req)
			f.check(err)
			var served map[string]any
			f.check(json.NewDecoder(resp.Body).Decode(&served))
			resp.Body.Close()

			for command, right := range map[string]bool{
				"run":        f.json("run", v.Name, "my invoice")["unsure"] == unsure,
				"run --data": strings.Count(string(written), fmt.Sprint(",", unsure, ",")) == 4,
				"eval":       strings.Contains(string(scored), map[bool]string{true: `"coverage":0,`, false: `"coverage":1,`}[unsure]),
				"serve":      served["unsure"] == unsure && (served["warnings"] != nil) == unsure,
			} {
				if !right {
					t.Errorf("%s of %s on the digest %s: unsure is not %v", command, v.Name, digest, unsure)
				}
			}
		}
	}
}

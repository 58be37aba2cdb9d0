package web

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/server/service"
)

// TestRealUploadLabelTuneAndAnswer does a newcomer's whole job through the pages' forms, on a real model and embedder.
func TestRealUploadLabelTuneAndAnswer(t *testing.T) {
	model := os.Getenv("PROMPTTUNE_TEST_MODEL")
	if model == "" {
		t.Skip("PROMPTTUNE_TEST_MODEL names no model")
	}
	server := spec.DefaultModels
	server.Task.Host = os.Getenv("OLLAMA_HOST")
	s := siteOn(t, service.Config{App: app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}, Servers: server})

	texts, teams := sampleToLabel(t)
	file := s.upload("tickets.csv", texts)
	person := s.labeller(file)
	for range 70 {
		text, form := person.row()
		person.post(file+"/label", form+"&typed="+teams[text], "Cookie", person.cookie)
	}
	wantText(t, person.page(), "70 of 140 rows labelled")

	run := s.await(s.post(file+"/tune", "name=tickets&steps=2&model="+model), hasVerdict)
	wantText(t, s.get(run), "accuracy went from", "on 14 test rows")
	query := regexp.MustCompile(`/answer\?([^"]+)"`).FindStringSubmatch(s.get("/use/tickets"))[1]
	job := s.await(s.post(file+"/answer", strings.ReplaceAll(query, "&amp;", "&")), "<h2>140 rows answered")
	records, err := csv.NewReader(strings.NewReader(s.get(job + "/file"))).ReadAll()
	s.check(err)
	right := 0
	for _, record := range records[1:] {
		if record[1] == teams[record[0]] {
			right++
		}
	}
	// Half of the rows were never labelled, and the commonest team has about a quarter of all.
	if right < 105 {
		t.Errorf("%d of 140 answers are right; the header is %q", right, records[0])
	}
}

package web

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
)

// The eleventh row of ticketFile is labelled billing, and is about a password.
const mislabelled = "my password t13556 wffafa"

var mislabelledKey = labelling.Key(map[string]string{"content": mislabelled})

func TestCorrectALabelAndTuneAgain(t *testing.T) {
	s, _ := newWorkshop(t)
	own := ticketFile(60)
	file := s.upload("tickets.csv", own)
	run := s.await(s.post(file+"/tune", tuneForm), hasVerdict)
	s.want(404, "POST", run+"/labels", "key=r00&label=login")
	s.want(400, "POST", run+"/labels", "key="+mislabelledKey)
	if back := s.post(run+"/labels?set=suspect&page=1", "key="+mislabelledKey+"&label=login"); back != run+"/rows/suspect?page=1#"+mislabelledKey {
		t.Errorf("a correction leads to %s", back)
	}
	page := s.get(run)
	wantText(t, page, "1 label corrected", mislabelled+" billing now login")
	if got, want := s.get(file+"/file"), strings.Replace(own, mislabelled+",billing", mislabelled+",login", 1); got != want || want == own {
		t.Errorf("the download is %q", got)
	}

	again := html.UnescapeString(regexp.MustCompile(`href="([^"]*)">Tune again`).FindStringSubmatch(page)[1])
	wantText(t, s.get(again), "login 31 billing 29", "Start from tickets@")
	second := s.await(s.post(file+"/tune", tuneForm+"&from=tickets&from_model=small:1b"), hasVerdict)
	log, err := s.svc.RunLog(t.Context())
	s.check(err)
	split, err := log.Rows(t.Context(), strings.TrimPrefix(second, "/runs/"))
	s.check(err)
	got := ""
	for _, row := range append(append(split.Learn, split.Validation...), split.Test...) {
		if row.Input["content"] == mislabelled {
			got = row.Want["answer"]
		}
	}
	if got != "login" || len(split.Test) == 0 {
		t.Errorf("the new run has the label %q, and %d test rows", got, len(split.Test))
	}
}

func TestCorrectingARunFromTheTerminalLeavesItsFileAlone(t *testing.T) {
	s, _ := newWorkshop(t)
	path, own := filepath.Join(t.TempDir(), "tickets.csv"), ticketFile(60)
	s.check(os.WriteFile(path, []byte(own), 0o600))
	req := spec.Default()
	req.Data, req.Models, req.Search.MaxIterations = data.Source{Name: path}, s.svc.Servers, 2
	req.Models.Task.Name = "small:1b"
	result, err := tune.Run(t.Context(), s.svc.App, req)
	s.check(err)

	for _, label := range []string{"billing", "login"} {
		s.post(runURL(result.Run)+"/labels", "key="+mislabelledKey+"&label="+label)
	}
	uploads, err := s.svc.Workbench.Uploads(t.Context())
	if s.check(err); len(uploads) != 1 {
		t.Fatalf("the uploads are %v", uploads)
	}
	got := s.get(uploadURL(uploads[0].ID) + "/file")
	if !strings.HasPrefix(got, "content,label,line\n") || !strings.Contains(got, mislabelled+",login,12\n") || strings.Count(got, "\n") != 61 {
		t.Errorf("the download is %q", got)
	}
	if now, err := os.ReadFile(path); err != nil || string(now) != own {
		t.Errorf("the user's file changed: %v", err)
	}
	wantText(t, s.get(uploadURL(uploads[0].ID)), "login 31 billing 29")
}

func TestCorrectingARowOfSeveralLabels(t *testing.T) {
	s, _ := newWorkshop(t)
	file := s.upload("tickets.csv", strings.Replace(ticketFile(60), ",login\n", ",login|billing\n", 12))
	s.post(file+"/columns", "role=&role=input&role=answer&task=multilabel")
	run := s.await(s.post(file+"/tune", tuneForm), hasVerdict)
	if !strings.Contains(s.get(run), `type="checkbox" name="label"`) {
		t.Error("no row offers its labels")
	}
	s.post(run+"/labels", "key="+mislabelledKey)
	labels := s.downloaded(file)
	if labels[mislabelled] != "[]" || labels["my password t1eef w19919"] != `["billing","login"]` || len(labels) != 60 {
		t.Errorf("the download has %v", labels)
	}
}

func TestAnyRowCanBeCorrectedAndSetBack(t *testing.T) {
	s, _ := newWorkshop(t)
	own := ticketFile(60)
	file := s.upload("tickets.csv", own)
	run := s.await(s.post(file+"/tune", tuneForm), hasVerdict)
	wantText(t, s.get(run+"/rows/all"), "60 rows", "learn", "validation", "test")
	wantText(t, s.get(run+"/rows/all?search=T13556"), "1 row,", mislabelled, "Correct it")
	s.post(run+"/labels?set=all", "key="+mislabelledKey+"&label=login")
	wantText(t, s.get(run), "1 label corrected")
	s.post(run+"/labels?set=all", "key="+mislabelledKey+"&label=billing")
	if strings.Contains(s.get(run), "corrected in this data") || s.get(file+"/file") != own {
		t.Error("a correction that was set back still counts")
	}
}

func TestAnUploadThatWasCutOffIsSweptAway(t *testing.T) {
	s, _ := newWorkshop(t)
	file := s.upload("tickets.csv", ticketFile(4))
	part := filepath.Join(strings.TrimSuffix(s.svc.App.Catalog, ".db")+".uploads", "abcdefghij")
	s.check(os.Mkdir(part, 0o700))
	s.check(os.WriteFile(filepath.Join(part, "original"), []byte("id,te"), 0o600))
	s.check(s.svc.Workbench.Sweep(t.Context()))
	if _, err := os.Stat(part); err == nil {
		t.Error("the part is still there")
	}
	wantText(t, s.get(file), "Rows 4")
}

func TestARunThatWaitsItsTurnIsOnlyQueued(t *testing.T) {
	s, models := newWorkshop(t)
	file := s.upload("tickets.csv", ticketFile(60))
	hang(models, 5)
	job := s.post(file+"/tune", tuneForm)
	run := s.await(job, `Run <code>`)
	s.post(job+"/stop", "")
	s.await(s.post(file+"/tune", "name=other&model=small:1b&steps=2&prompt=Sort."), `Run <code>`)
	s.post(run+"/resume", "")
	for _, page := range []string{s.get(run), s.get("/runs")} {
		if wantText(t, page, "queued"); strings.Contains(page, "interrupted") {
			t.Error("the run also shows as interrupted")
		}
	}
}

func TestAFaultThatPassedIsNotShownAfterwards(t *testing.T) {
	s, models := newWorkshop(t)
	models.Fail(llmtest.Status(503, "loading"))
	if page := s.get(s.await(s.post(s.upload("tickets.csv", ticketFile(60))+"/tune", tuneForm), hasVerdict)); strings.Contains(page, "trying again") {
		t.Error("a finished run is still said to be trying again")
	}
}

func TestUseItTakesTheColumnThatWasTunedOn(t *testing.T) {
	s, _ := newWorkshop(t)
	file := s.upload("tickets.csv", strings.Replace(ticketFile(60), "id,text,team", "id,gist,team", 1))
	s.await(s.post(file+"/tune", tuneForm), hasVerdict)
	other := s.upload("new.csv", "text,gist\nwe have had a long look at it and sent a new password,my invoice\n")
	job := s.await(s.post(other+"/answer", "ref=tickets"), "<h2>1 row answered")
	if got := s.get(job + "/file"); !strings.Contains(got, "my invoice,billing") {
		t.Errorf("got %q", got)
	}
}

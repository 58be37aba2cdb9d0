package service_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

var (
	version = catalog.Version{Name: "tickets", Model: "m", Prompt: prompt.Prompt{Text: "Sort it."}}
	input   = prompt.Values{"content": "text"}
)

func onModel(model llm.Func) *service.Service {
	svc := service.New(service.Config{Servers: spec.Models{Concurrency: 2, Timeout: time.Minute}, Queue: 3})
	svc.Connect = func(_ context.Context, name string) (models.Model, error) {
		return models.Model{Chat: model, Info: llm.Info{Name: name, Digest: "new"}}, nil
	}
	return svc
}

func TestInputsBeyondTheLimitWaitOrAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent, answered, refused atomic.Int32
		release := make(chan struct{})
		svc := onModel(func(context.Context, llm.Request) (llm.Reply, error) {
			sent.Add(1)
			<-release
			return llm.Reply{Text: "ok"}, nil
		})
		for range 9 {
			go func() {
				if _, err := svc.Run(t.Context(), compile(t, svc, version), input); err == nil {
					answered.Add(1)
				} else if errors.Is(err, service.ErrBusy) {
					refused.Add(1)
				}
			}()
		}
		if synctest.Wait(); sent.Load() != 2 || refused.Load() != 4 {
			t.Errorf("%d sent and %d refused, want 2 and 4", sent.Load(), refused.Load())
		}
		close(release)
		if synctest.Wait(); answered.Load() != 5 {
			t.Errorf("%d answered, want 5", answered.Load())
		}
	})
}

func TestAnAnswerThatNeverComesFreesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		svc := onModel(func(ctx context.Context, _ llm.Request) (llm.Reply, error) {
			<-ctx.Done()
			return llm.Reply{}, ctx.Err()
		})
		for range 6 {
			if _, err := svc.Run(t.Context(), compile(t, svc, version), input); !errors.Is(err, service.ErrTimeout) {
				t.Fatal(err)
			}
		}
	})
}

func TestACalibrationOfOtherWeightsGivesAWarning(t *testing.T) {
	svc := onModel(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{Text: "ok", Tokens: []llm.Token{{Top: []llm.Token{{Text: "ok", Logprob: -1}}}}}, nil
	})
	for digest, want := range map[string]int{"old": 1, "new": 0} {
		v := version
		v.Prompt.Labels = []prompt.Label{{Name: "ok"}}
		v.Prompt.Calibration = &prompt.Calibration{Digest: digest, Tokens: 1, Classes: []prompt.Class{{Name: "ok"}}}
		if answer, _ := svc.Run(t.Context(), compile(t, svc, v), input); len(answer.Warnings) != want {
			t.Errorf("fitted on %s: warnings %q", digest, answer.Warnings)
		}
	}
}

func TestAReplacedCatalogIsServed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows replaces no file that is open")
	}
	dir := t.TempDir()
	svc := service.New(service.Config{App: app.App{Catalog: filepath.Join(dir, "prompts.db")}})
	defer svc.Close()
	for _, text := range []string{"first", "second"} {
		other, v := service.New(service.Config{App: app.App{Catalog: filepath.Join(dir, "other.db")}}), version
		v.Prompt.Text = text
		_, _, err := other.Add(t.Context(), v)
		if err := errors.Join(err, os.Rename(other.App.Catalog, svc.App.Catalog)); err != nil {
			t.Fatal(err)
		}
		if got, err := svc.Load(t.Context(), "tickets@1", ""); got.Prompt.Text != text {
			t.Errorf("got %q (error %v), want %q", got.Prompt.Text, err, text)
		}
	}
}

func compile(t testing.TB, svc *service.Service, v catalog.Version) service.Runnable {
	r, err := svc.Compile(v)
	if err != nil {
		t.Error(err)
	}
	return r
}

func TestALoadedVersionIsReusedAndItsTagFollowed(t *testing.T) {
	svc := service.New(service.Config{App: app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}})
	defer svc.Close()
	for _, text := range []string{"first", "second"} {
		v := version
		v.Prompt.Text = text
		_, _, addErr := svc.Add(t.Context(), v)
		_, tagErr := svc.Tag(t.Context(), "tickets", "", "production")
		tagged, err := svc.Load(t.Context(), "tickets@production", "")
		newest, newestErr := svc.Load(t.Context(), "tickets", "")
		if err := errors.Join(addErr, tagErr, err, newestErr); err != nil || tagged.Prompt.Text != text {
			t.Fatalf("got %q (error %v), want %q", tagged.Prompt.Text, err, text)
		}
		if compiled := func(r service.Runnable) uintptr { return reflect.ValueOf(r).FieldByName("compiled").Pointer() }; compiled(tagged) != compiled(newest) {
			t.Errorf("%s was compiled twice", text)
		}
	}
}

// BenchmarkAnswer measures the server's own work for one request, on a model that answers at once.
func BenchmarkAnswer(b *testing.B) {
	plain := prompt.Prompt{Text: "Sort it.", Enforce: true}
	calibration, retrieval := &prompt.Calibration{Tokens: 1}, &prompt.Retrieval{Count: 5}
	for i := range 8 {
		class := prompt.Class{Name: fmt.Sprint("label", i), Words: map[string]float64{}}
		for j := range 5000 {
			class.Words[fmt.Sprint("w", j)] = 1 / float64(i+j+3)
		}
		for j := range 200 {
			text := fmt.Sprintf("a text with w%d and w%d, then w%d or w%d", j, i*j, i+j, 7*j)
			retrieval.Pool = append(retrieval.Pool, prompt.Example{Input: prompt.Values{"content": text}, Answer: class.Name})
		}
		plain.Labels, calibration.Classes = append(plain.Labels, prompt.Label{Name: class.Name}), append(calibration.Classes, class)
	}
	blended, retrieving := plain, plain
	blended.Calibration, retrieving.Retrieval = calibration, retrieval
	for name, p := range map[string]prompt.Prompt{"plain": plain, "blend": blended, "retrieval": retrieving} {
		b.Run(name, func(b *testing.B) {
			svc := service.New(service.Config{App: app.App{Catalog: filepath.Join(b.TempDir(), "prompts.db")}, Servers: spec.DefaultModels})
			defer svc.Close()
			svc.Connect = onModel(func(context.Context, llm.Request) (llm.Reply, error) {
				return llm.Reply{Text: `"label1"`, Tokens: []llm.Token{{Text: "label", Top: []llm.Token{{Text: "label"}}}}}, nil
			}).Connect
			_, _, err := svc.Add(b.Context(), catalog.Version{Name: name, Model: "m", Prompt: p})
			answer := func() {
				v, loadErr := svc.Load(b.Context(), name, "")
				if err = errors.Join(err, loadErr); err == nil {
					_, err = svc.Run(b.Context(), v, prompt.Values{"content": "a text with w7 and w12"})
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			for answer(); b.Loop(); {
				answer()
			}
		})
	}
}

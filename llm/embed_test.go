package llm_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/llm/openai"
)

// bySize gives a vector from which sizeOf recovers how many bytes the model read.
func bySize(text string) []float32 { return []float32{1, float32(len(text))} }

func sizeOf(e llm.Embedding) int { return int(math.Round(float64(e.Vector[1] / e.Vector[0]))) }

func (r *rig) embedder() llm.Embedder {
	r.Helper()
	r.SetEmbedder("mini", bySize)
	embedder, _, err := r.model.Embedder(r.Context(), "Mini")
	if err != nil {
		r.Fatal(err)
	}
	return embedder
}

func (r *rig) embed(texts ...string) []llm.Embedding {
	r.Helper()
	embeddings, err := r.embedder().Embed(r.Context(), texts)
	if err != nil || len(embeddings) != len(texts) {
		r.Fatalf("%d embeddings for %d texts, %v", len(embeddings), len(texts), err)
	}
	return embeddings
}

func TestEmbeddingsComeInOrderAtUnitLength(t *testing.T) {
	var texts []string
	for size := range 100 {
		texts = append(texts, strings.Repeat("x", size+1))
	}
	eachClient(t, nil, func(r *rig) {
		for i, e := range r.embed(texts...) {
			if length := math.Hypot(float64(e.Vector[0]), float64(e.Vector[1])); sizeOf(e) != i+1 || math.Abs(length-1) > 1e-6 || e.Truncated {
				r.Errorf("text %d got %+v", i, e)
			}
		}
		r.embed()
		if got := len(r.Embedded()); got != 4 {
			r.Errorf("%d requests, want 4", got)
		}
	})
}

func TestVectorDoesNotDependOnItsBatch(t *testing.T) {
	long := strings.Repeat("café ", llmtest.EmbeddingWords+1)
	texts := []string{"a", "", long, " \n", strings.Repeat("word ", llmtest.EmbeddingWords), strings.Repeat(long, 400), "\xff"}
	eachClient(t, nil, func(r *rig) {
		for i, got := range r.embed(texts...) {
			if diff := cmp.Diff(r.embed(texts[i])[0].Vector, got.Vector); diff != "" {
				r.Errorf("text %d (-alone +in a batch):\n%s", i, diff)
			}
			if want := i == 2 || i == 5; got.Truncated != want || want && sizeOf(got) < len(long)*2/3 {
				r.Errorf("text %d: truncated %v, to %d bytes", i, got.Truncated, sizeOf(got))
			}
		}
	})
}

func TestLongTextMakesOllamaEmbedNoOtherTwice(t *testing.T) {
	server := llmtest.New(t, nil)
	server.SetEmbedder("mini", bySize)
	embedder, _, err := ollama.OpenEmbedder(t.Context(), "mini", llm.Server{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	medium, long := strings.Repeat("word ", 100), strings.Repeat("word ", 1000)
	if _, err := embedder.Embed(t.Context(), []string{"a", long, "b", medium}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([][]string{{long}, {long}, {medium}, {"a", "b"}}, server.Embedded()); diff != "" {
		t.Error(diff)
	}
}

func TestBadVectorsAreRetriedAndNeverReturned(t *testing.T) {
	both := func(first, second string, index int) llmtest.Fault {
		return llmtest.Raw(200, fmt.Sprintf(`{"embeddings":[%s,%s],"data":[{"index":0,"embedding":%[1]s},{"index":%[3]d,"embedding":%[2]s}]}`, first, second, index))
	}
	faults := llmtest.Passing()
	faults["null"], faults["NaN"], faults["overflow"] = both("[1,2]", "[1,null]", 1), both("[1,2]", "[1,NaN]", 1), both("[1,2]", "[1,1e60]", 1)
	faults["empty"] = both("[1,2]", "[]", 1)
	faults["too few"] = llmtest.Raw(200, `{"embeddings":[[1,2]],"data":[{"embedding":[1,2]}]}`)
	faults["index twice"] = llmtest.Raw(200, `{"data":[{"embedding":[1,2]},{"embedding":[1,2]}]}`)
	faults["index out of range"] = llmtest.Raw(200, `{"data":[{"embedding":[1,2]},{"index":2,"embedding":[1,2]}]}`)
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			eachClient(t, nil, func(r *rig) {
				r.FailEmbedding(fault)
				if got := r.embed("abc", "abcde"); sizeOf(got[0]) != 3 || sizeOf(got[1]) != 5 || len(r.pauses) != 1 {
					r.Errorf("got %+v after %d retries", got, len(r.pauses))
				}
			})
		})
	}
	eachClient(t, nil, func(r *rig) {
		r.FailEmbedding(both("[1,2]", "[1,2,3]", 1))
		if got, err := r.embedder().Embed(r.Context(), []string{"a", "b"}); err == nil {
			r.Errorf("vectors of two sizes gave %+v", got)
		}
	})
}

func TestOllamaRunnerFaultIsRetriedThoughItsStatusIs400(t *testing.T) {
	server := llmtest.New(t, nil)
	server.SetEmbedder("mini", bySize)
	server.FailEmbedding(llmtest.Status(400, "do embedding request: EOF"))
	embedder, _, err := ollama.OpenEmbedder(t.Context(), "mini", llm.Server{Host: server.URL, RetryTime: time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := embedder.Embed(t.Context(), []string{"abc"}); err != nil || got[0].Truncated {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestProviderAsksOnceForEachModel(t *testing.T) {
	eachClient(t, llmtest.Say("small"), func(r *rig) {
		if _, _, err := r.model.Model(r.Context(), "big"); !errors.Is(err, llm.ErrNoModel) {
			r.Errorf("Model: %v", err)
		}
		if _, _, err := r.model.Embedder(r.Context(), "Mini"); !errors.Is(err, llm.ErrNoModel) {
			r.Errorf("Embedder: %v", err)
		}
		r.Set("big", llmtest.Say("large"))
		big, _, err := r.model.Model(r.Context(), "big")
		if err != nil {
			r.Fatal(err)
		}
		if reply, err := big.Generate(r.Context(), question("q")); err != nil || reply.Text != "large" {
			r.Errorf("got %+v, %v", reply, err)
		}
		r.embedder()
		r.Close()
		again, info, err := r.model.Model(r.Context(), "big")
		if err != nil || again != big || info.Name != "big:latest" || info.Digest == "" {
			r.Errorf("Model again: %+v, %v", info, err)
		}
		if _, info, err = r.model.Embedder(r.Context(), "Mini"); err != nil || info.Name != "mini:latest" || info.Digest == "" {
			r.Errorf("Embedder again: %+v, %v", info, err)
		}
	})
}

func TestEmbeddingModelsAreListedUnloaded(t *testing.T) {
	server := llmtest.New(t, nil)
	lists := []func(context.Context, llm.Server) ([]string, error){ollama.EmbeddingModels, openai.EmbeddingModels}
	for _, want := range [][]string{nil, {"mini:latest"}} {
		for _, list := range lists {
			if got, err := list(t.Context(), llm.Server{Host: server.URL}); err != nil || !slices.Equal(got, want) {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
		server.SetEmbedder("mini", bySize)
	}
	if _, _, err := ollama.OpenEmbedder(t.Context(), "test", llm.Server{Host: server.URL}); err == nil || !strings.Contains(err.Error(), "not an embedding model") {
		t.Errorf("a chat model: %v", err)
	}
	if len(server.Calls())+len(server.Embedded()) > 0 {
		t.Error("a model was asked")
	}
}

func TestEmbeddingModelIsNoChatModel(t *testing.T) {
	eachClient(t, nil, func(r *rig) {
		r.SetEmbedder("mini", bySize)
		r.connect("mini")
		if _, err := r.model.Info(r.Context()); !errors.Is(err, llm.ErrWrongKind) || !strings.Contains(err.Error(), "mini:latest is an embedding model") {
			r.Errorf("Info: %v", err)
		}
	})
}

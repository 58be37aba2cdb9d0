package tune

import (
	"context"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner"
)

// joinsEvidence reports whether a search may fit sources of evidence beside the model.
func joinsEvidence(s tuner.Settings) bool { return !s.ModelOnly && !s.Plain && !s.Classic }

// chooseEmbedder settles a new run's embedding model, and says what it is.
func (s *search) chooseEmbedder(ctx context.Context) error {
	task, named := s.Plan.Task.Task, s.Spec.Models.Embedder.Named()
	hasLabels := task == dataset.Classification || task == dataset.Multiclass || task == dataset.Multilabel ||
		task == dataset.Graded && len(s.Plan.Task.Inputs) > 1
	ownFormat := s.Plan.Start.HasOwnFormat()
	switch inherited := models.EmbedderOf(s.Plan.Start); {
	case named && ownFormat:
		return app.Invalidf("--embed-model is for a classifier, which cannot answer in the starting prompt's own format: leave it out")
	case named && !hasLabels:
		s.Warnf("--embed-model helps to choose a label, or to grade several texts, and the task is %s, so it is not used", task)
		s.Spec.Models.Embedder.Name = ""
	case s.Models.Embedder.HasServer() && (!hasLabels || ownFormat):
		s.Warnf("the server for embeddings is not used: they only help to choose a label, and only if the prompt has no answer format of its own")
		s.Spec.Models.Embedder.Name = ""
	case s.Spec.Models.Embedder.Name == spec.NoModel || !hasLabels || ownFormat || !joinsEvidence(s.Spec.Search):
		s.Spec.Models.Embedder.Name = ""
	case named:
		s.Send(app.EmbedderChosen(s.Spec.Models.Embedder.Name))
	case inherited != "":
		s.Spec.Models.Embedder.Name = inherited
		s.Send(app.EmbedderChosen(inherited + ", as in " + s.Plan.From.Ref()))
	default:
		return s.findEmbedder(ctx)
	}
	return nil
}

// findEmbedder takes an embedding model that the server has, if it has one.
func (s *search) findEmbedder(ctx context.Context) error {
	names, err := s.EmbeddingModels(ctx)
	switch ownServer := s.Models.Embedder.HasServer(); {
	case len(names) > 0:
		s.Spec.Models.Embedder.Name = names[0]
		s.Send(app.EmbedderChosen(names[0] + ", found on the server (--embed-model names another, or none)"))
	case ownServer && err == nil:
		return app.Invalidf("the server of --embed-host lists no embedding model: name one with --embed-model")
	case ownServer || ctx.Err() != nil:
		return err
	case err != nil:
		s.Warnf("going on with the words alone, since the server's embedding models cannot be listed: %v", err)
	case s.Models.Task.API == spec.APIOpenAI:
		s.Send(app.EmbedderChosen("none on the server, so only words join the model; one would likely help: name it with --embed-model and --embed-host"))
	default:
		s.Send(app.EmbedderChosen("none on the server, so only words join the model; one would likely help: ollama pull all-minilm"))
	}
	return nil
}

// chooseEscalation settles a new run's larger model. The default is the starting prompt's.
func (s *search) chooseEscalation() error {
	isOwn := func(name string) bool {
		return modelname.Key(name) == modelname.Key(s.Spec.Models.Task.Name) && s.Spec.Models.ServerOf(spec.Escalation).Role == spec.Task
	}
	switch settings := s.Spec.Search; {
	case s.Spec.Models.Escalation.Name == spec.NoModel:
		s.Spec.Models.Escalation.Name = ""
	case s.Spec.Models.Escalation.Name != "" && isOwn(s.Spec.Models.Escalation.Name):
		return app.Invalidf("--escalate-model is %s, which is the model being tuned: name a larger one", s.Spec.Models.Escalation.Name)
	case s.Spec.Models.Escalation.Name == "" && !s.Plan.Start.HasOwnFormat() && !settings.Plain && !settings.Classic:
		for _, stage := range s.Plan.Start.Stages {
			if stage.Model != "" && !isOwn(stage.Model) {
				s.Spec.Models.Escalation.Name = stage.Model
				s.Notef("note: the least sure rows may go to %s, as in %s; --escalate-model none does without", stage.Model, s.Plan.From.Ref())
			}
		}
	}
	return nil
}

// connectOthers finds the run's embedding model and larger model, and adds them to found.
func (s *search) connectOthers(ctx context.Context, found map[string]llm.Info) (err error) {
	if s.Spec.Models.Embedder.Name != "" {
		if s.embedder, found[spec.Embedder.String()], err = s.model.Embedder(ctx, s.Spec.Models.Embedder.Name); err != nil {
			return err
		}
	}
	if s.Spec.Models.Escalation.Name != "" {
		s.escalate, found[spec.Escalation.String()], err = s.model.Model(ctx, s.Spec.Models.Escalation.Name)
	}
	return err
}

// suggestMutator points out a larger model that could write the changes.
func (s *search) suggestMutator(ctx context.Context) {
	if s.mutator.Chat != nil {
		return
	}
	if name := s.LargerThan(ctx, s.model.Info); name != "" {
		s.Notef("note: %s will write the changes to the text itself. The server has a larger model, which would likely write better ones: add --mutator-model %s", s.Spec.Models.Task.Name, name)
	}
}

package app

import (
	"cmp"
	"context"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// NoModel, as the name of the embedding model or of the larger model, asks for none.
const NoModel = "none"

// joinsEvidence reports whether a search may fit sources of evidence beside the model.
func joinsEvidence(s tuner.Settings) bool { return !s.ModelOnly && !s.Plain && !s.Classic && !s.Blend }

// chooseEmbedder settles a new run's EmbedModel, and says what it is.
func (s *search) chooseEmbedder(ctx context.Context) error {
	task, named := s.Plan.Task.Task, s.EmbedModel != "" && s.EmbedModel != NoModel
	hasLabels := task == dataset.Classification || task == dataset.Multiclass || task == dataset.Multilabel
	ownFormat := s.Plan.Start.HasOwnFormat()
	switch inherited := embedModelOf(s.Plan.Start); {
	case named && ownFormat:
		return invalidf("--embed-model is for a classifier, which cannot answer in your own format (--schema or --answer-field): leave one of them out")
	case named && !hasLabels:
		s.warnf("--embed-model helps to choose a label, and the task is %s, so it is not used", task)
		s.EmbedModel = ""
	case s.Server.EmbedServer != Endpoint{} && (!hasLabels || ownFormat):
		s.warnf("the server for embeddings is not used: they only help to choose a label, and only if the prompt has no answer format of its own")
		s.EmbedModel = ""
	case s.EmbedModel == NoModel || !hasLabels || ownFormat || !joinsEvidence(s.Plan.Settings):
		s.EmbedModel = ""
	case named:
		s.send(EmbedderChosen(s.EmbedModel))
	case inherited != "":
		s.EmbedModel = inherited
		s.send(EmbedderChosen(inherited + ", as in " + s.Plan.From.Ref()))
	default:
		return s.findEmbedder(ctx)
	}
	return nil
}

// findEmbedder takes an embedding model that the server has, if it has one.
func (s *search) findEmbedder(ctx context.Context) error {
	names, err := s.embeddingModels(ctx, s.Server)
	switch ownServer := s.Server.EmbedServer != (Endpoint{}); {
	case len(names) > 0:
		s.EmbedModel = names[0]
		s.send(EmbedderChosen(names[0] + ", found on the server (--embed-model names another, or none)"))
	case ownServer && err == nil:
		return invalidf("the server of --embed-host lists no embedding model: name one with --embed-model")
	case ownServer || ctx.Err() != nil:
		return err
	case err != nil:
		s.warnf("going on with the words alone, since the server's embedding models cannot be listed: %v", err)
	case s.Server.API == APIOpenAI:
		s.send(EmbedderChosen("none on the server, so only words join the model; one would likely help: name it with --embed-model and --embed-host"))
	default:
		s.send(EmbedderChosen("none on the server, so only words join the model; one would likely help: ollama pull all-minilm"))
	}
	return nil
}

func embedModelOf(p prompt.Prompt) string {
	var name string
	for _, source := range p.Sources {
		name = cmp.Or(name, source.Model)
	}
	return name
}

// chooseEscalation settles a new run's EscalateModel. The default is the starting prompt's.
func (s *search) chooseEscalation() error {
	isOwn := func(name string) bool { return modelname.Key(name) == modelname.Key(s.Model) }
	switch settings := s.Plan.Settings; {
	case s.EscalateModel == NoModel:
		s.EscalateModel = ""
	case s.EscalateModel != "" && isOwn(s.EscalateModel):
		return invalidf("--escalate-model is %s, which is the model being tuned: name a larger one", s.EscalateModel)
	case s.EscalateModel == "" && !s.Plan.Start.HasOwnFormat() && !settings.Plain && !settings.Classic:
		for _, stage := range s.Plan.Start.Stages {
			if stage.Model != "" && !isOwn(stage.Model) {
				s.EscalateModel = stage.Model
				s.notef("note: the least sure rows may go to %s, as in %s; --escalate-model none does without", stage.Model, s.Plan.From.Ref())
			}
		}
	}
	return nil
}

// connectOthers finds the run's embedding model and larger model, and adds them to models.
func (s *search) connectOthers(ctx context.Context, models map[string]llm.Info) (err error) {
	if s.EmbedModel != "" {
		if s.embedder, models[RoleEmbed], err = s.model.Embedder(ctx, s.EmbedModel); err != nil {
			return err
		}
	}
	if s.EscalateModel != "" {
		s.escalate, models[RoleEscalate], err = s.model.Model(ctx, s.EscalateModel)
	}
	return err
}

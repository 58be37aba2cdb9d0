package tuner

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// A part is the tuner's side of one optional thing that a prompt can hold: how it
// is fitted, and what it means for a race. The climber knows parts only through allParts.
type part struct {
	in func(prompt.Prompt) bool
	// unfit takes out all that was fitted, and leaves what a move chose.
	unfit func(*prompt.Prompt)
	// fitOnRows, if set, fits the part on the labelled rows of the search, but for some.
	fitOnRows func(ctx context.Context, s *search, p *prompt.Prompt, leftOut inputSet) error
	// fitOnReplies, if set, fits the part on the model's replies.
	fitOnReplies func(ctx context.Context, s *search, p *prompt.Prompt, seen []observation) error
	// minRows, if set, gives the fewest of all the validation rows on which a fit can be judged.
	minRows func(p prompt.Prompt, all int) int
	// slow parts put new tokens into every request, so they must gain more to be kept.
	slow bool
}

// allParts is in the order in which parts are fitted.
var allParts []*part

func init() { // not in the declaration, since the parts' functions lead back to it
	allParts = []*part{&retrievalPart, &cutPart, &limitsPart, &calibrationPart, &presencePart, &sourcesPart, &joinPart, &reasonPart}
}

func partsOf(p prompt.Prompt) []*part {
	return slices.DeleteFunc(slices.Clone(allParts), func(part *part) bool { return !part.in(p) })
}

// needsReplies reports whether p has a part that is fitted on the model's replies.
func needsReplies(p prompt.Prompt) bool {
	return slices.ContainsFunc(partsOf(p), func(part *part) bool { return part.fitOnReplies != nil })
}

func isSlow(p prompt.Prompt) bool {
	return slices.ContainsFunc(partsOf(p), func(part *part) bool { return part.slow })
}

// candidateKey returns a key that two prompts share if they differ only in what was fitted.
func candidateKey(p prompt.Prompt) string {
	for _, part := range partsOf(p) {
		part.unfit(&p)
	}
	return value.JSON(p)
}

// fitOnRows returns p with its parts fitted on the rows of the search, and with no trace of the rows left out.
func (s *search) fitOnRows(ctx context.Context, p prompt.Prompt, leftOut []dataset.Row) (prompt.Prompt, error) {
	out := inputsOfRows(p, leftOut)
	p.Examples = slices.DeleteFunc(slices.Clone(p.Examples), func(e prompt.Example) bool { return out.has(e.Input) })
	for _, part := range partsOf(p) {
		if part.fitOnRows == nil {
			continue
		}
		if err := part.fitOnRows(ctx, s, &p, out); err != nil {
			return p, err
		}
	}
	return p, nil
}

// fitOnReplies returns p with its parts fitted on what was seen.
func (s *search) fitOnReplies(ctx context.Context, p prompt.Prompt, seen []observation) (prompt.Prompt, error) {
	ctx, done := s.fitting(ctx, "weigh the model's replies")
	defer done()
	for _, part := range partsOf(p) {
		if part.fitOnReplies == nil {
			continue
		}
		if err := part.fitOnReplies(ctx, s, &p, seen); err != nil {
			return p, err
		}
	}
	return p, nil
}

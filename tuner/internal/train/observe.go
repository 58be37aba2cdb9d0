package train

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/runner"
)

// An observation is a row with the replies that a calibration can be fitted on.
type observation struct {
	row         dataset.Row
	group, fold int
	replies     []llm.Reply
	retrieved   map[string]float64
	// logits are the calibration's, out of fold, once it has been fitted.
	logits []float64
}

var errNoLogprobs = &climb.ServerLack{
	Reason: "the server gives no log probabilities",
	Note:   "The server gives no log probabilities, which say how sure the model is of each label. So its replies are not calibrated: only the answer that it names counts.",
}

// probe learns, at the price of one row, whether the server gives the log probabilities
// that p asks for. Once it has given any, a reply without them is a fault like any other.
func probe(ctx context.Context, r *runner.Runner, p prompt.Prompt, row dataset.Row) (lack error) {
	if !prompts.Calibrated(p) || r.GaveLogprobs() {
		return nil
	}
	p.ReasonTokens = 0
	for _, req := range prompts.RequestsOf(p, row) {
		reply, err := r.Probe(ctx, req)
		if err != nil {
			return err
		}
		if features.Missing(req, reply) {
			lack = errNoLogprobs
		}
	}
	return lack
}

// observe gets the replies of p's model to rows.
func observe(ctx context.Context, r *runner.Runner, p prompt.Prompt, rows []dataset.Row, groups []int) ([]observation, error) {
	p = prompts.ModelAlone(p)
	for _, row := range rows {
		if err := probe(ctx, r, p, row); err != nil {
			return nil, err
		}
	}
	_, replies, err := r.Replies(ctx, p, rows)
	if err != nil {
		return nil, err
	}
	seen, shares := make([]observation, len(rows)), retrievedShares(r, p, rows)
	for i, row := range rows {
		if prompts.AlwaysReasons(p) && len(replies[i]) > 1 {
			replies[i] = replies[i][1:]
		}
		seen[i] = observation{row: row, group: groups[i], replies: replies[i], retrieved: shares[i]}
	}
	return seen, nil
}

// observeRows gets p's replies to any known rows, a part at a time, so that no row
// retrieves itself. Their groups are numbered from firstGroup.
func (s *trainer) observeRows(ctx context.Context, r *runner.Runner, p prompt.Prompt, rows []dataset.Row, firstGroup int) (seen []observation, _ error) {
	groups := prompts.GroupsOf(p, rows)
	for i := range groups {
		groups[i] += firstGroup
	}
	for part := range outerFolds {
		places := slices.DeleteFunc(lists.Indexes(len(rows)), func(i int) bool { return groups[i]%outerFolds != part })
		fitted, err := s.fitOnRows(ctx, prompts.ModelAlone(p), lists.Pick(rows, places))
		if err != nil {
			return nil, err
		}
		more, err := observe(ctx, r, fitted, lists.Pick(rows, places), lists.Pick(groups, places))
		if err != nil {
			return nil, err
		}
		seen = append(seen, more...)
	}
	return seen, nil
}

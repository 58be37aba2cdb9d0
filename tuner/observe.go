package tuner

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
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

var errNoLogprobs = &serverLack{
	reason: "the server gives no log probabilities",
	note:   "The server gives no log probabilities, so the model's replies are not calibrated: only the answer that it names counts.",
}

// probe learns, at the price of one row, whether the server gives the log probabilities
// that p asks for. Once it has given any, a reply without them is a fault like any other.
func (r *Runner) probe(ctx context.Context, p prompt.Prompt, row dataset.Row) (lack error) {
	if !calibrated(p) || r.gaveLogprobs[r.model] {
		return nil
	}
	p.ReasonTokens = 0
	for _, req := range requestsOf(p, row) {
		reply, err := r.send(ctx, roleModel, r.model, req)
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
func (r *Runner) observe(ctx context.Context, p prompt.Prompt, rows []dataset.Row, groups []int) ([]observation, error) {
	p = modelAlone(p)
	for _, row := range rows {
		if err := r.probe(ctx, p, row); err != nil {
			return nil, err
		}
	}
	_, replies, err := r.run(ctx, p, rows)
	if err != nil {
		return nil, err
	}
	seen, shares := make([]observation, len(rows)), r.retrievedShares(p, rows)
	for i, row := range rows {
		if reasons(p) && len(replies[i]) > 1 {
			replies[i] = replies[i][1:]
		}
		seen[i] = observation{row: row, group: groups[i], replies: replies[i], retrieved: shares[i]}
	}
	return seen, nil
}

// observeRows gets p's replies to any known rows, a part at a time, so that no row
// retrieves itself. Their groups are numbered from firstGroup.
func (s *search) observeRows(ctx context.Context, r *Runner, p prompt.Prompt, rows []dataset.Row, firstGroup int) (seen []observation, _ error) {
	groups := groupsOf(p, rows)
	for i := range groups {
		groups[i] += firstGroup
	}
	for part := range outerFolds {
		places := slices.DeleteFunc(indexes(len(rows)), func(i int) bool { return groups[i]%outerFolds != part })
		fitted, err := s.fitOnRows(ctx, modelAlone(p), pick(rows, places))
		if err != nil {
			return nil, err
		}
		more, err := r.observe(ctx, fitted, pick(rows, places), pick(groups, places))
		if err != nil {
			return nil, err
		}
		seen = append(seen, more...)
	}
	return seen, nil
}

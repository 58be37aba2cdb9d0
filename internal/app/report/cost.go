package report

import "github.com/prompttune/prompttune/tuner"

// A RowCost is the mean price of answering one row.
type RowCost struct {
	Seconds  float64 `json:"seconds_per_row"`
	Tokens   float64 `json:"tokens_per_row"`
	Requests float64 `json:"requests_per_row"`
}

// CostPerRow averages what rows cost when they were first sent.
func CostPerRow(outcomes []tuner.Outcome) RowCost {
	var sum RowCost
	for _, o := range outcomes {
		sum.Seconds += o.Cost.Duration.Seconds()
		sum.Tokens += float64(o.Cost.PromptTokens + o.Cost.ReplyTokens)
		sum.Requests += float64(o.Cost.Requests)
	}
	n := float64(max(len(outcomes), 1))
	return RowCost{sum.Seconds / n, sum.Tokens / n, sum.Requests / n}
}

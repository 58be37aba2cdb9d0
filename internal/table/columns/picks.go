package columns

import (
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
)

// The label command names the columns that it adds after the column of labels: "team" gets "team_pick".
const (
	PickSuffix       = "_pick"
	SuggestionSuffix = "_suggestion"
	KeySuffix        = "_key"
	ConfirmedSuffix  = "_confirmed"
)

// ByModel is the column that names the model that labelled a row. It is empty for a person's label, and
// holds Corrected where a person has changed a model's.
const (
	ByModel   = "labelled_by_model"
	Corrected = "corrected by a person"
)

// The ways in which a row is picked for labelling.
const (
	PickRandom  = "random"
	PickTypical = "typical"
	PickUnsure  = "unsure"
)

// Picks gives the columns of a file that the label command wrote, by index, or -1 for one that is not there.
type Picks struct{ Label, Pick, Suggestion, Key, Confirmed int }

// FindPicks finds the label command's columns. A column of a user's own that ends in "_pick" is told by its values.
func FindPicks(t *sheet.Table) Picks {
	for i, title := range t.Header {
		stem, ok := strings.CutSuffix(strings.ToLower(strings.TrimSpace(title)), PickSuffix)
		if !ok {
			continue
		}
		p := Picks{Index(t, stem), i, Index(t, stem+SuggestionSuffix), Index(t, stem+KeySuffix), Index(t, stem+ConfirmedSuffix)}
		if p.Suggestion >= 0 || slices.ContainsFunc(t.Head, func(rec sheet.Record) bool { return p.Of(rec) != "" }) {
			return p
		}
	}
	return Picks{-1, -1, -1, -1, -1}
}

// Index returns the place of the first column with a title, in any letter case, or -1.
func Index(t *sheet.Table, title string) int {
	return slices.IndexFunc(t.Header, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), title) })
}

// Of returns how a row was picked, or "".
func (p Picks) Of(rec sheet.Record) string {
	if p.Pick < 0 {
		return ""
	}
	if pick := Fold(rec.Cells[p.Pick]); slices.Contains([]string{PickRandom, PickTypical, PickUnsure}, pick) {
		return pick
	}
	return ""
}

// Steer returns a request that takes the answers from the column of labels, unless it names another, and nothing from the other columns.
func (p Picks) Steer(t *sheet.Table, req Request) Request {
	if p.Pick < 0 {
		return req
	}
	roles := Roles{}
	maps.Copy(roles, req.Roles)
	for _, i := range []int{p.Pick, p.Suggestion, p.Key, p.Confirmed} {
		if i >= 0 {
			roles[Title(t, i)] = Ignored
		}
	}
	if req.Roles = roles; p.Label >= 0 && req.Label+req.Reference == "" && len(req.Fields) == 0 {
		req.Label = Title(t, p.Label)
	}
	return req
}

// Check refuses a choice that takes the suggestions for answers.
func (p Picks) Check(t *sheet.Table, choice Choice) error {
	if slices.Contains(choice.Answers, p.Suggestion) {
		return sheet.Errorf("column %q of %s holds suggestions that nobody confirmed, which cannot be the answers: confirm them, and use label --merge", Title(t, p.Suggestion), t.Name)
	}
	return nil
}

package labelling

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/prompttune/prompttune/internal/table/sheet"
)

const (
	// DefaultRandomShare is the share of picks that are random.
	DefaultRandomShare = 0.2
	// MostPicks limits a [Request].
	MostPicks = 1000
	// reserve is the share of rows that only a random pick can take. If other picks
	// took the hardest of them, the random ones would be easier than the file.
	reserve = 0.2
)

// A Pool is the rows to pick from. It never changes, so many goroutines may use it.
type Pool struct {
	rows    []Row
	several bool
	// topics are what is clustered, and features what is fitted on.
	topics, features space
	seed             uint64
}

// NewPool returns the pool of some rows. Without an embedding for each, it goes by their words.
func NewPool(rows []Row, several bool, embeddings [][]float32) *Pool {
	const wordsShare = 0.2
	p := &Pool{rows: rows, several: several, topics: wordSpace(rows)}
	if p.features = p.topics; len(embeddings) > 0 {
		p.topics = embeddingSpace(embeddings)
		p.features = join(p.topics, p.features, wordsShare)
	}
	return p
}

// Seeded returns the pool with other clusters, and another reserve for random picks.
func (p Pool) Seeded(seed uint64) *Pool {
	p.seed = seed
	return &p
}

// A Guess is a suggested answer. Its labels are nil if there is none.
type Guess struct {
	Labels []string
	// Margin is smallest for the least sure guess, and nil if there is no telling.
	Margin *float64
}

// A Request asks for the next rows to label.
type Request struct {
	Count       int
	RandomShare float64
	// Suggest, if set, gives the suggestions in place of the pool's own guesses, and finds the least sure rows.
	Suggest func([]Row) ([]Guess, error)
}

// Check reports a number that cannot be used.
func (r Request) Check() error {
	switch {
	case r.Count < 1 || r.Count > MostPicks:
		return sheet.Errorf("--next must be from 1 to %d", MostPicks)
	case !(r.RandomShare >= 0 && r.RandomShare <= 1):
		return sheet.Errorf("--random is a share from 0 to 1, such as %v", DefaultRandomShare)
	}
	return nil
}

// A Pick is a row to label, with how it was picked and any suggestion.
type Pick struct {
	Row
	Answer
}

// A round is one call of [Pool.Next]. Its lists hold places among the pool's rows.
type round struct {
	*Pool
	Request
	labelled, free, reserved, passed []int
	// handedOut counts the picks of earlier rounds.
	handedOut int
	guesses   map[int]Guess
}

// Next returns the rows most worth labelling, with random ones spread among them.
// Rows that were picked before and are still unlabelled come last.
func (p *Pool) Next(answers Answers, req Request) ([]Pick, error) {
	if err := req.Check(); err != nil {
		return nil, err
	}
	r := p.newRound(answers, req)
	dueBy := func(picks int) int { return int(float64(r.handedOut+picks)*req.RandomShare + 1e-9) }
	random := min(dueBy(req.Count)-dueBy(0), len(r.reserved))
	own := p.fit(answers, r.labelled)
	chosen, how, err := r.choose(req.Count-random, own, settled(answers))
	if err != nil {
		return nil, err
	}
	var rows []int
	var picks []Pick
	take := func(from *[]int, how string) {
		row := (*from)[0]
		how = cmp.Or(answers[p.rows[row].Key].Pick, how)
		*from, rows, picks = (*from)[1:], append(rows, row), append(picks, Pick{p.rows[row], Answer{Pick: how}})
	}
	for i := range req.Count {
		switch {
		case len(r.reserved) > 0 && (dueBy(i+1) > dueBy(i) || len(chosen) == 0):
			take(&r.reserved, Random)
		case len(chosen) > 0:
			take(&chosen, how)
		case len(r.passed) > 0:
			take(&r.passed, how)
		}
	}
	if err := r.ask(rows); err != nil {
		return nil, err
	}
	for i, row := range rows {
		if picks[i].Suggestion = r.guesses[row].Labels; req.Suggest == nil && own != nil {
			picks[i].Suggestion = own.guess(row).Labels
		}
	}
	return picks, nil
}

func (p *Pool) newRound(answers Answers, req Request) *round {
	r := &round{Pool: p, Request: req, labelled: p.labelled(answers), guesses: map[int]Guess{}}
	lots := make([]float64, len(p.rows))
	for i, row := range p.rows {
		answer, known := answers[row.Key]
		if answer.Pick != "" {
			r.handedOut++
		}
		switch lots[i] = lot(row.Key, "random"+strconv.FormatUint(p.seed, 10)); {
		case answer.Labels != nil:
		case known:
			r.passed = append(r.passed, i)
		case lots[i] < reserve:
			r.reserved = append(r.reserved, i)
		default:
			r.free = append(r.free, i)
		}
	}
	slices.SortFunc(r.reserved, func(a, b int) int { return cmp.Compare(lots[a], lots[b]) })
	return r
}

func (p *Pool) labelled(answers Answers) (rows []int) {
	for i, row := range p.rows {
		if answers[row.Key].Labels != nil {
			rows = append(rows, i)
		}
	}
	return rows
}

// settled reports whether enough is labelled for doubt to be a guide. While many labels
// have been seen just once, others are likely still to be found (Good, 1953).
func settled(answers Answers) bool {
	const leastRows = 15
	once := 0
	for _, count := range answers.LabelCounts() {
		if count == 1 {
			once++
		}
	}
	rows, _ := answers.Count()
	return rows >= leastRows && 4*once <= rows
}

// choose returns up to n free rows, and how they were picked. A Suggest that can
// tell how sure it is gets a shortlist to rank, since each row may cost it a call.
func (r *round) choose(n int, own *ridge, settled bool) (rows []int, how string, err error) {
	const shortlist = 10 // for each row wanted
	if n == 0 || len(r.free) == 0 {
		return nil, Typical, nil
	}
	wanted := n
	if r.Suggest != nil {
		wanted *= shortlist
	}
	if own != nil && settled {
		margins := map[int]Guess{}
		for _, row := range r.free {
			margins[row] = own.guess(row)
		}
		rows, how = leastSure(slices.Clone(r.free), margins), Unsure
		rows = rows[:min(wanted, len(rows))]
	} else {
		rows, how = r.typical(n, wanted, r.labelled, r.free), Typical
	}
	first := rows[:min(n, len(rows))]
	if err := r.ask(first); err != nil || !slices.ContainsFunc(first, func(row int) bool { return r.guesses[row].Margin != nil }) {
		return first, how, err
	}
	err = r.ask(rows)
	return leastSure(rows, r.guesses)[:len(first)], Unsure, err
}

// leastSure sorts rows by their margins. One with no margin, such as an unusable reply's, comes first.
func leastSure(rows []int, guesses map[int]Guess) []int {
	none := new(-1.0)
	slices.SortStableFunc(rows, func(a, b int) int {
		return cmp.Compare(*cmp.Or(guesses[a].Margin, none), *cmp.Or(guesses[b].Margin, none))
	})
	return rows
}

// ask gets Suggest's guesses for those of some rows that have none yet.
func (r *round) ask(rows []int) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row int) bool { _, asked := r.guesses[row]; return asked })
	if r.Suggest == nil || len(rows) == 0 {
		return nil
	}
	var asked []Row
	for _, row := range rows {
		asked = append(asked, r.rows[row])
	}
	guesses, err := r.Suggest(asked)
	for i, guess := range guesses {
		r.guesses[rows[i]] = guess
	}
	return err
}

// Guess returns the likeliest labels of the row with a key, or nil if nothing can be told yet.
func (p *Pool) Guess(answers Answers, key string) []string {
	row, own := slices.IndexFunc(p.rows, func(row Row) bool { return row.Key == key }), p.fit(answers, p.labelled(answers))
	if row < 0 || own == nil {
		return nil
	}
	return own.guess(row).Labels
}

package dataset

import (
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/neardup"
)

// SplitOptions steer [Set.Split]. The zero value works.
type SplitOptions struct {
	// Seed decides which rows are for learning and which for validation. The
	// test rows are chosen by their texts alone, so that tuning again, with
	// another seed or after edits, does not use them up.
	Seed uint64
	// Test holds the test rows, if they come from a file of their own. Load it
	// with [Options.Like]. Rows that overlap it are left out of the other parts.
	Test *Set
	// Seen holds the rows that the prompt has learned or validated on before.
	// Neither they nor their near-duplicates become test rows.
	Seen []Row
	// UsedRows stands for more such rows. It is what a catalog's method of that name returns.
	UsedRows []byte
}

const (
	minRows     = 40 // with fewer, nothing is held out
	minTestRows = 10
	testShare   = 0.3
	// The search asks the model once for each row and candidate. More rows than these cost time and add little.
	maxTestRows, maxTestFileRows = 400, 2000
	maxSearchRows, perClass      = 600, 15
	maxSearchRowsManyClasses     = 1500
	maxExtraRows, maxExtraBytes  = 20_000, 32 << 20
)

// Split holds out about 30% of the rows for the test, and halves the rest. Parts
// are stratified, and near-duplicates stay in one, as do the rows of a conversation. Under 40 rows, all are for
// learning. No [Row.Chosen] row is a test row. Where a model labelled some rows and people others, the people's are the test.
// A large set is sampled. The warnings say where the split is other
// than that, and which classes are too small for it.
// It fails, with [ErrData], only if every row overlaps opts.Test, or opts.UsedRows is damaged.
func (s *Set) Split(opts SplitOptions) (split Split, warnings []string, err error) {
	p := &splitter{set: s, seed: opts.Seed, groups: s.groups}
	p.checkForTuning()
	var given []Row
	if opts.Test != nil {
		given = p.sampleTestFile(opts.Test)
	}
	others := slices.Concat(given, opts.Seen)
	if len(others) > 0 {
		p.groups = s.group(others)
	}
	p.groups.Near = s.joinConversations(p.groups.Near, others)
	p.sides = make([]side, len(p.groups.Near))
	for _, root := range p.groups.Near[s.Len()+len(given):] {
		p.sides[root] = seen
	}
	record, err := neardup.ParseRecord(opts.UsedRows)
	if err != nil {
		return Split{}, nil, sheet.Errorf("%v", err)
	}
	for _, i := range record.Find(len(p.sides), s.textsWith(others)) {
		p.sides[p.groups.Near[i]] = seen
	}
	rows := s.Len()
	if opts.Test != nil {
		split.Test = p.unseen(given, opts.Test.Name)
		if rows -= p.overlap(opts.Test.Name); rows == 0 {
			return Split{}, nil, sheet.Errorf("every row of %s is in %s too, so none is left to learn from: give --test a file of other rows, or leave it out", s.Name, opts.Test.Name)
		}
	} else if people := p.peoplesRows(); people != nil {
		split.Test = s.unpack(people)
		for _, i := range people {
			p.sides[p.groups.Near[i]] = inTestFile
		}
		if rows = len(p.all()); rows == 0 {
			return Split{}, nil, sheet.Errorf("the rows of %s that people labelled are the test, and every other row is a copy of one of them: add different rows", s.Name)
		}
	}
	ownTest := opts.Test != nil || split.Test != nil
	if rows < minRows {
		split.Learn = p.all()
		if !ownTest {
			p.warnf("with fewer than %d rows nothing is held out, so a gain cannot be measured: add rows, or give --test a file", minRows)
		}
		return split, p.warnings, nil
	}
	p.divide(&split, rows, !ownTest)
	return split, p.warnings, nil
}

// A side is the part of a split that a group of near-duplicate rows goes to.
type side uint8

const (
	unused side = iota
	seen        // unused so far, and barred from the test
	inTestFile
	learn
	validation
	test
)

type splitter struct {
	set      *Set
	seed     uint64
	groups   neardup.Groups
	sides    []side // by a group's first row
	warnings []string
}

func (p *splitter) warnf(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *splitter) sampleTestFile(file *Set) []Row {
	var rows []int32
	for i := range file.Len() {
		if !file.isChosen(i) {
			rows = append(rows, int32(i))
		}
	}
	if len(rows) < file.Len() {
		p.warnf("only the %d rows of %s that were picked at random are test rows, since the other %d were picked in another way and would skew the score", len(rows), file.Name, file.Len()-len(rows))
	}
	rows = file.interleave(rows, 0)
	if len(rows) > maxTestFileRows {
		p.warnf("%s is large, so a sample of %d of its %d rows is used; eval scores them all", file.Name, maxTestFileRows, len(rows))
	}
	return file.unpack(rows[:min(len(rows), maxTestFileRows)])
}

// unseen returns the test file's rows that were never learned from, and marks their groups.
func (p *splitter) unseen(given []Row, name string) []Row {
	var kept []Row
	var learned []int
	for i, row := range given {
		if root := p.groups.Near[p.set.Len()+i]; p.sides[root] == seen {
			learned = append(learned, row.Line)
		} else {
			p.sides[root], kept = inTestFile, append(kept, row)
		}
	}
	var where sheet.Lines
	for _, line := range slices.Sorted(slices.Values(learned)) {
		where.Add(line)
	}
	if where.Count > 0 {
		p.warnf("left %s of %s out of the test, which leaves %d: this prompt has learned from them, or from near-duplicates, before", where, name, len(kept))
	}
	return kept
}

// overlap counts the rows that are in the test file too.
func (p *splitter) overlap(name string) int {
	var shared sheet.Lines
	for i, root := range p.groups.Near[:p.set.Len()] {
		shared.AddIf(p.sides[root] == inTestFile, p.set.line(i))
	}
	if shared.Count > 0 {
		p.warnf("found an overlap with %s: %s of %s will not be learned from, since the test has the same or nearly the same text", name, shared, p.set.Name)
	}
	return shared.Count
}

// all returns every row that may be learned from.
func (p *splitter) all() []Row {
	var rows []int32
	for i, root := range p.groups.Near[:p.set.Len()] {
		if p.sides[root] != inTestFile {
			rows = append(rows, int32(i))
		}
	}
	return p.set.unpack(p.set.interleave(rows, p.seed))
}

// divide fills the parts of a split from n rows, the test part too if holdOut is set.
func (p *splitter) divide(split *Split, n int, holdOut bool) {
	testRows := 0.0
	if holdOut {
		testRows = min(testShare*float64(n), maxTestRows)
	}
	searchRows := min(max(maxSearchRows, perClass*len(p.set.Labels)), maxSearchRowsManyClasses)
	a := newAssigner(p, min(1, (testRows+float64(searchRows))/float64(n)))
	if holdOut {
		switch got := a.assignTest(testRows); {
		case got < minTestRows:
			a.cancelTest()
			p.warnf("too few rows can be held out for a test, so a gain cannot be measured: %s", a.shortage())
		case float64(got) < 0.7*testRows:
			p.warnf("only %d rows can be held out for the test, not %.0f: %s", got, testRows, a.shortage())
		}
	}
	a.assignRest(min(1, float64(searchRows)/(float64(n)-testRows)))
	parts := a.parts()
	split.Learn = p.set.unpack(p.set.interleave(parts[learn], p.seed))
	split.Validation = p.set.unpack(p.set.interleave(parts[validation], p.seed))
	if holdOut {
		split.Test = p.set.unpack(p.set.interleave(parts[test], 0))
	}
	if used := len(parts[learn]) + len(parts[validation]) + len(parts[test]); used < n {
		split.Extra = p.extra(parts[learn])
		p.warnf("%s has more rows than a search needs, so a sample of %d of its %d is used, with each kind of answer in proportion", p.set.Name, used, n)
	}
	distinct := map[int32]bool{}
	for _, i := range parts[test] {
		distinct[p.groups.Same[i]] = true
	}
	if 3*len(distinct) < 2*len(parts[test]) {
		p.warnf("the %d test rows hold only %d different texts, so the test score is less certain than the report will say: remove the duplicates", len(parts[test]), len(distinct))
	}
}

// extra samples the rows that no part has, from the groups that may be learned from.
func (p *splitter) extra(learning []int32) []Row {
	learning = slices.Sorted(slices.Values(learning))
	var rows []int32
	for i, root := range p.groups.Near[:p.set.Len()] {
		side := p.sides[root]
		if _, used := slices.BinarySearch(learning, int32(i)); !used && (side == unused || side == seen || side == learn) {
			rows = append(rows, int32(i))
		}
	}
	// Taking every so many rows of each stratum first keeps the shuffle small.
	step, passed := max(1, len(rows)/maxExtraRows), map[int32]int{}
	rows = slices.DeleteFunc(rows, func(i int32) bool {
		passed[p.set.strata[i]]++
		return (passed[p.set.strata[i]]-1)%step != 0
	})
	rows = p.set.interleave(rows, p.seed)
	n := 0
	for size := 0; n < min(len(rows), maxExtraRows); n++ {
		if size += len(p.set.text(int(rows[n]))); size > maxExtraBytes {
			break
		}
	}
	return p.set.unpack(rows[:n])
}

func (s *Set) unpack(rows []int32) []Row {
	var unpacked []Row
	for _, i := range rows {
		unpacked = append(unpacked, s.row(int(i)))
	}
	return unpacked
}

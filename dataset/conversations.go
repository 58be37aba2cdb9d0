package dataset

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

var threadNames = []string{"conversationid", "threadid", "sessionid", "dialogueid", "dialogid", "chatid", "convid"}

// threadColumn returns the column that says which conversation a row is of, or -1.
func threadColumn(table *sheet.Table) int {
	return slices.IndexFunc(table.Header, func(title string) bool { return slices.Contains(threadNames, columns.Fold(title)) })
}

// joinConversations returns the groups of the set's rows and some others, with the rows of one conversation in one.
// Those have the same ID in the set's file, or one's turns are the start of another's.
func (s *Set) joinConversations(near []int32, others []Row) []int32 {
	if len(s.threads)+len(s.conversations) == 0 && !slices.ContainsFunc(others, func(row Row) bool { return row.Conversation != nil }) {
		return near
	}
	near = slices.Clone(near)
	var root func(i int32) int32
	root = func(i int32) int32 {
		if near[i] != i {
			near[i] = root(near[i])
		}
		return near[i]
	}
	join := func(rows []int32) {
		for _, i := range rows {
			a, b := root(rows[0]), root(i)
			near[max(a, b)] = min(a, b)
		}
	}
	for _, rows := range s.threads {
		if 3*len(rows) <= s.Len() { // or else the ID is of something larger, and the rows could not be divided
			join(rows)
		}
	}
	for _, rows := range byOpening(len(near), s.textsWith(others), func(i int) *prompt.Conversation {
		if i < s.Len() {
			return s.conversations[i]
		}
		return others[i-s.Len()].Conversation
	}) {
		join(rows)
	}
	for i := range near {
		root(int32(i))
	}
	return near
}

// byOpening gathers the rows that begin with the same turns, up to one of the user's. An opening
// that goes on in many ways is a greeting, and joins nothing.
func byOpening(n int, text func(i int) string, conversation func(i int) *prompt.Conversation) (groups [][]int32) {
	const mostSequels = 3
	seed := maphash.MakeSeed()
	rows, sequels := map[uint64][]int32{}, map[uint64]map[uint64]bool{}
	hash := func(before uint64, text string) uint64 {
		return maphash.Comparable(seed, [2]any{before, strings.TrimSpace(text)})
	}
	var singles []int32
	for i := range n {
		c := conversation(i)
		if c == nil || len(c.Messages) == 0 {
			singles = append(singles, int32(i))
			continue
		}
		var key, opening uint64
		for _, m := range c.Messages {
			if key = hash(key, m.Content); m.Role == llm.RoleAssistant {
				continue
			}
			if opening != 0 {
				sequels[opening][key] = true
			}
			if opening, rows[key] = key, append(rows[key], int32(i)); sequels[key] == nil {
				sequels[key] = map[uint64]bool{}
			}
		}
	}
	if len(rows) == 0 {
		return nil
	}
	for _, i := range singles {
		if key := hash(0, text(int(i))); rows[key] != nil {
			rows[key] = append(rows[key], i)
		}
	}
	for key, group := range rows {
		if len(sequels[key]) <= mostSequels {
			groups = append(groups, group)
		}
	}
	return groups
}

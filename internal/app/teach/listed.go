package teach

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/words"
)

var betweenItems = regexp.MustCompile(`,? (?:or|and) |[,|/()\[\]]`)

// listedBeside returns the items of a text's lists, such as "billing, shipping or login", that have two of some labels. No item has more words than a label.
func listedBeside(text string, labels []string) (listed []string) {
	longest := 0
	for _, label := range labels {
		longest = max(longest, len(strings.Fields(label)))
	}
	for _, sentence := range words.Sentences(text) {
		var items []string
		for _, part := range betweenItems.Split(sentence[strings.LastIndexByte(sentence, ':')+1:], -1) {
			if part = strings.Trim(part, " \n.?!\"'`*"); part != "" && len(strings.Fields(part)) <= longest && !strings.Contains(part, "{") {
				items = append(items, part)
			}
		}
		if known := len(labels) + len(items) - len(union(labels, items)); known >= 2 {
			listed = slices.Concat(listed, items)
		}
	}
	return listed
}

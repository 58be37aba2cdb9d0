package traffic

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
)

// Learn returns the form of the prompt that a log has most of, or nil if nothing in its requests varies.
func Learn(log []Exchange) *Form {
	log = mainPrompt(keep(log, func(e Exchange) bool { return len(e.Messages) > 0 }))
	if len(log) == 0 {
		return nil
	}
	f := &Form{Options: map[string]string{}}
	f.Model, _ = commonest(log, func(e Exchange) string { return e.Model })
	f.Dated = distinct(log, systemOf) > distinct(log, func(e Exchange) string { return undated(systemOf(e)) })
	alike := largest(log, func(e Exchange) (roles string) {
		for _, m := range e.Messages {
			roles += m.Role + " "
		}
		return roles
	})
	count := len(alike[0].Messages)
	if lead := slices.IndexFunc(alike[0].Messages, func(m llm.Message) bool { return !isSystem(m) }); lead >= 0 && 5*len(alike) < 4*len(log) {
		f.Conversation, count = true, lead
	} else {
		log = alike
	}
	for i, m := range alike[0].Messages[:count] {
		var texts []string
		for _, e := range alike {
			texts = append(texts, f.text(e.Messages[i]))
		}
		slices.Sort(texts)
		f.Messages = append(f.Messages, Message{m.Role, fixedParts(slices.Compact(texts))})
	}
	for name, raw := range log[0].Members {
		if hash := hashOf(raw); hash != "" && onlyValue[name] == "" && !slices.Contains(harmless, name) &&
			!slices.ContainsFunc(log[:min(len(log), 50)], func(e Exchange) bool { return hashOf(e.Members[name]) != hash }) {
			f.Options[name] = hash
		}
	}
	if f.OneLine = !f.Conversation; slices.ContainsFunc(log, func(e Exchange) bool { return !f.IsUsual(e.Messages) }) {
		f.OneLine = false
	}
	if f.Reply = learnReply(log); len(f.InputRoles()) == 0 {
		return nil
	}
	return f
}

func systemOf(e Exchange) string {
	if isSystem(e.Messages[0]) {
		return e.Messages[0].Content
	}
	return ""
}

// Words that all texts share may be the inputs' own, such as "I" or a full stop. They are a template's only if
// they are several, or are set off by a mark.
var (
	opensInput  = regexp.MustCompile(`(?s)^.*(?:\n|[:：=]|[.?!]\s|[。？"'“「>\[(` + "`" + `])\s*`)
	closesInput = regexp.MustCompile(`(?s)\s*(?:\n|["”」<\]}` + "`" + `]).*$`)
)

const severalWords = 3

// fixedParts returns what different texts have in common, in order. Something varies between each two parts.
func fixedParts(texts []string) []string {
	if len(texts) == 1 {
		return texts
	}
	start := templateStart(sharedStart(texts))
	texts = trimEach(texts, start, "")
	end := templateEnd(sharedEnd(texts))
	return slices.Concat([]string{start}, sharedMiddles(trimEach(texts, "", end), 3), []string{end})
}

func templateStart(shared string) string {
	marked := opensInput.FindString(shared)
	if whole := strings.TrimRightFunc(shared, inWord); len(words.Find(whole[min(len(marked), len(whole)):])) >= severalWords {
		return whole
	}
	return marked
}

func templateEnd(shared string) string {
	marked := closesInput.FindString(shared)
	if whole := strings.TrimLeftFunc(shared, inWord); len(words.Find(whole[:max(0, len(whole)-len(marked))])) >= severalWords {
		return whole
	}
	return marked
}

func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_') && !words.Unspaced(r)
}

func sharedStart(texts []string) string {
	shared := texts[0]
	for _, text := range texts {
		for shared = shared[:min(len(shared), len(text))]; !strings.HasPrefix(text, shared); {
			shared = shared[:len(shared)-1]
		}
	}
	for len(shared) < len(texts[0]) && !utf8.RuneStart(texts[0][len(shared)]) && shared != "" {
		shared = shared[:len(shared)-1]
	}
	return shared
}

func sharedEnd(texts []string) string {
	shared := texts[0]
	for _, text := range texts {
		for shared = shared[max(0, len(shared)-len(text)):]; !strings.HasSuffix(text, shared); {
			shared = shared[1:]
		}
	}
	for shared != "" && !utf8.RuneStart(shared[0]) {
		shared = shared[1:]
	}
	return shared
}

func trimEach(texts []string, start, end string) (rest []string) {
	for _, text := range texts {
		rest = append(rest, strings.TrimSuffix(strings.TrimPrefix(text, start), end))
	}
	return rest
}

var token = regexp.MustCompile(`[\pL\pN_]+|\s+|.`)

// sharedMiddles returns, in order, the passages of a template that stand between its inputs. It looks so many levels deep.
func sharedMiddles(texts []string, depth int) []string {
	const enoughTexts, mostTokens = 10, 4000
	if len(texts) < enoughTexts || depth == 0 {
		return nil
	}
	shortest := slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) })
	inAll := func(passage string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(text, passage) })
	}
	var best string
	tokens := token.FindAllStringIndex(shortest, mostTokens)
	for i := 0; i < len(tokens); i++ {
		n, _ := slices.BinarySearchFunc(tokens[i:], 0, func(last []int, _ int) int {
			if inAll(shortest[tokens[i][0]:last[1]]) {
				return -1
			}
			return 1
		})
		if n == 0 {
			continue
		}
		passage := closesInput.FindString(shortest[tokens[i][0]:tokens[i+n-1][1]])
		if passage = opensInput.FindString(passage); len(passage) > len(best) && strings.Contains(passage, "\n") && len(words.Find(passage)) > 0 {
			best = passage
		}
		i += n - 1
	}
	if best == "" {
		return nil
	}
	var before, after []string
	for _, text := range texts {
		left, right, _ := strings.Cut(text, best)
		before, after = append(before, left), append(after, right)
	}
	return slices.Concat(sharedMiddles(before, depth-1), []string{best}, sharedMiddles(after, depth-1))
}

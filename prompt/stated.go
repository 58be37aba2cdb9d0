package prompt

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A label within a sentence may be denied, doubted or asked about, in any language. So a
// sentence gives a label only if all its other words are among these, which can do none of that.
const (
	plainWords = `this|that|it|it's|that's|is|a|an|the|my|i|i'd|would|say|think|give|rate|choose|classify|classified|as|so|therefore|clearly|definitely|about|` +
		`final|correct|answer|label|labels|class|category|sentiment|intent|topic|rating|score|kind|type|result|classification|prediction|verdict|output|text|message|case|` +
		`das|dies|es|ist|ein|eine|die|antwort|kategorie|c'est|ceci|est|un|une|du|la|réponse|catégorie|esto|una|respuesta|categoría|isto|isso|é|um|uma|è|questo|dit|een|это`
	plainUnspaced = `这是|這是|这条|这封|一条|一封|是|属于|屬於|答案|类别|分类|标签|为|これは|答えは|です|입니다`
	headingForm   = `[ *_#]*(\pL[\pL\pM_ ]{0,40})[*_"]*\s*[:：]\s*`
)

var (
	plainStart = regexp.MustCompile(`^(?i)(?:(?:` + plainWords + `)[\s,:：]+|(?:` + plainUnspaced + `)[\s:：]*)`)
	plainEnd   = regexp.MustCompile(`(?i)(?:\s+(?:label|class|category|sentiment|intent|message|case)|です|입니다)$`)
	// heading matches a few words and a colon at the start of a text, as in "Tone:", and anyHeading those after any mark too.
	heading    = regexp.MustCompile(`^` + headingForm)
	anyHeading = regexp.MustCompile(`(?:^|\pP)` + headingForm)
	nextTag    = regexp.MustCompile(`</[a-zA-Z_]+>\s*<[a-zA-Z_]+>`)
	bullet     = regexp.MustCompile(`^(?:[-•#>]+\s+)(\D)`)
	tag        = regexp.MustCompile("</?[a-zA-Z_]+>|```[a-z]*\n|```")
	// sentenceEnd leaves a question with its mark, and a number with its point.
	sentenceEnd = regexp.MustCompile(`\n|[.!;]\s+|[。！；]|\s+(?i:because|since)\s|,\s+(?i:for|as)\s`)
)

// undressed takes off the marks that dress an answer. A point before a number stays.
func undressed(text string) string {
	const marks = " \t\r\n*_`'\"“”‘’«»「」[]【】"
	return strings.TrimRight(strings.TrimLeft(text, marks), marks+".!。！।,")
}

// stated returns the label that a sentence gives, if it says nothing else.
func (s labelShape) stated(sentence string) (string, bool) {
	const mostWords = 10
	sentence = bullet.ReplaceAllString(strings.TrimSpace(sentence), "$1")
	for range mostWords {
		for _, text := range []string{sentence, strings.TrimRight(sentence, ".!"), undressed(sentence), undressed(plainEnd.ReplaceAllString(undressed(sentence), ""))} {
			if name, ok := s.labelNamed(text); ok {
				return name, true
			}
		}
		sentence = strings.TrimLeft(sentence, " *_`\"")
		word := plainStart.FindString(sentence)
		if word == "" {
			break
		}
		sentence = sentence[len(word):]
	}
	return "", false
}

// lastHeadings returns the headings on the last line of a prompt's text, folded.
func lastHeadings(text string) (names []string) {
	text = strings.TrimSpace(text)
	for _, match := range anyHeading.FindAllStringSubmatch(text[strings.LastIndex(text, "\n")+1:], -1) {
		names = append(names, fold(match[1]))
	}
	return names
}

// leadsIn reports whether a heading is known to introduce an answer. Any other may deny it, as "Not:" does.
func (s labelShape) leadsIn(name string) bool {
	_, isLabel := s.labelNamed(name)
	isPlain := !slices.ContainsFunc(strings.Fields(fold(name)), func(word string) bool { return plainStart.FindString(word+" ") != word+" " })
	return !isLabel && (isPlain || slices.Contains(s.leadIns, fold(name)))
}

// withoutHeading returns a sentence without a heading that introduces an answer.
func (s labelShape) withoutHeading(sentence string) string {
	if match := heading.FindStringSubmatch(sentence); match != nil && s.leadsIn(match[1]) {
		return sentence[len(match[0]):]
	}
	return sentence
}

// A sentence is a part of a reply. One that runs on follows a line with no full stop, and may be the end of that line's sentence.
type sentence struct {
	text   string
	runsOn bool
}

// sentences splits a reply. What follows a colon stays with it, and so does the number of an item in a list.
func sentences(text string) (all []sentence) {
	text = tag.ReplaceAllString(nextTag.ReplaceAllString(text, ".\n"), "\n")
	from, runsOn := 0, false
	for _, at := range sentenceEnd.FindAllStringIndex(text, -1) {
		part := strings.TrimSpace(text[from:at[0]])
		last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(part, `*")”`))
		numbered := strings.HasPrefix(text[at[0]:], ". ") && strings.TrimFunc(part, unicode.IsDigit) == ""
		if last == ':' || last == '：' || numbered {
			continue
		}
		if from = at[1]; part != "" {
			all = append(all, sentence{part, runsOn})
			runsOn = text[at[0]] == '\n' && !unicode.Is(unicode.Sentence_Terminal, last)
		}
	}
	if rest := strings.TrimSpace(text[from:]); rest != "" {
		all = append(all, sentence{rest, runsOn})
	}
	return all
}

package prompt

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A label within a sentence may be denied, doubted or asked about, in any language. So a
// sentence gives a label only if all its other words are among these, which can do none of that.
const (
	plainWords = `this|that|it|it's|that's|is|a|an|the|my|i|i'd|would|say|think|give|rate|choose|classify|classified|as|so|therefore|clearly|definitely|about|` +
		`final|correct|answer|label|labels|class|category|sentiment|intent|topic|rating|text|message|case|` +
		`das|dies|es|ist|ein|eine|die|antwort|kategorie|c'est|ceci|est|un|une|du|la|réponse|catégorie|esto|una|respuesta|categoría|isto|isso|é|um|uma|è|questo|dit|een|это`
	plainUnspaced = `这是|這是|这条|这封|一条|一封|是|属于|屬於|答案|类别|分类|标签|为|これは|答えは|です|입니다`
)

var (
	plainStart = regexp.MustCompile(`^(?i)(?:(?:` + plainWords + `)[\s,:：]+|(?:` + plainUnspaced + `)[\s:：]*)`)
	plainEnd   = regexp.MustCompile(`(?i)(?:\s+(?:label|class|category|sentiment|intent|message|case)|です|입니다)$`)
	// heading matches one word and a colon, as in "Tone:".
	heading = regexp.MustCompile(`^[\pL\pM_]{1,20}[*_"]*\s*[:：]\s*`)
	bullet  = regexp.MustCompile(`^(?:[-•#>]+\s+)(\D)`)
	tag     = regexp.MustCompile("</?[a-zA-Z_]+>|```[a-z]*\n|```")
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

// withoutHeading returns a sentence without a heading that is not itself a label.
func (s labelShape) withoutHeading(sentence string) string {
	sentence = strings.TrimLeft(sentence, " *_#")
	found := heading.FindString(sentence)
	if _, isLabel := s.labelNamed(undressed(strings.TrimRight(found, " :："))); isLabel {
		return sentence
	}
	return sentence[len(found):]
}

// sentences splits a reply. What follows a colon stays with it, and so does the number of an item in a list.
func sentences(text string) (all []string) {
	text = tag.ReplaceAllString(text, "\n")
	from := 0
	for _, at := range sentenceEnd.FindAllStringIndex(text, -1) {
		sentence := strings.TrimSpace(text[from:at[0]])
		last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(sentence, "*"))
		numbered := strings.HasPrefix(text[at[0]:], ". ") && strings.TrimFunc(sentence, unicode.IsDigit) == ""
		if last == ':' || last == '：' || numbered {
			continue
		}
		if from = at[1]; sentence != "" {
			all = append(all, sentence)
		}
	}
	if rest := strings.TrimSpace(text[from:]); rest != "" {
		all = append(all, rest)
	}
	return all
}

// Package columns works out which columns of a table hold the inputs and which the answers.
package columns

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// The usual names of columns, folded, the surest first.
var (
	contentNames = strings.Fields(`content text input texts inputs inputtext texte texto testo tekst inhalt 文本 内容 テキスト текст`)
	// A file may have several of partNames, which are then all inputs.
	partNames = strings.Fields(`subject title headline instruction context passage premise hypothesis question query prompt
		sentence sentence1 sentence2 text1 text2 texta textb question1 question2 body message utterance review reviewtext comment commenttext
		tweet document article description email sms ticket request feedback`)
	labelNames = strings.Fields(`actualclass label labels class actual actuallabel truelabel goldlabel expectedlabel correctlabel labeltext labelname classname
		category intent sentiment classification kategorie categorie categoria etiqueta 标签 类别 ラベル метка`)
	// verdictNames hold a rating of an answer.
	verdictNames   = strings.Fields(`grade score rating verdict judgment judgement evaluation assessment correct iscorrect correctness quality pass passed helpful helpfulness humanlabel humanscore`)
	referenceNames = strings.Fields(`reference referenceanswer referenceoutput referencetext`)
	// answerNames may hold labels, fields or free text: the values decide.
	answerNames   = slices.Concat(expectedNames, strings.Fields(`target output outputs ideal fields entities completion response summary translation solution`))
	expectedNames = strings.Fields(`expected expectedoutput expectedanswer groundtruth gold correctanswer answer`)
	// vagueNames are labels unless the columns look like fields.
	vagueNames = strings.Fields(`topic tag tags type emotion spam y`)
	// otherNames are bookkeeping, and never hold the answer.
	otherNames = strings.Fields(`id idx index no nr row line key uuid unnamed0 split date timestamp created updated createdat updatedat annotator note notes confidence problem labelledbymodel`)
)

// sureLabelNames counts the first of labelNames, which cannot be taken for a note about the row.
const sureLabelNames = 10

// noteNames are inputs only where no other column holds a text.
var noteNames = []string{"note", "notes", "problem"}

// NamesAnswer reports whether a name is a usual one for a column of answers.
func NamesAnswer(name string) bool {
	return slices.Contains(slices.Concat(labelNames, referenceNames, answerNames), Fold(name))
}

// NamesLabel reports whether a name is a usual one for a column of labels.
func NamesLabel(name string) bool { return slices.Contains(labelNames, Fold(name)) }

// NamesInput reports whether a name is a usual one for a column of inputs.
func NamesInput(name string) bool {
	return slices.Contains(contentNames, Fold(name)) || slices.Contains(partNames, Fold(name))
}

// NamesMetadata reports whether a name is a usual one for a row's number, date or the like.
func NamesMetadata(name string) bool {
	return slices.Contains(otherNames, Fold(name)) && !slices.Contains(noteNames, Fold(name)) || Fold(name) == "meta" || Fold(name) == "metadata" || strings.HasSuffix(strings.ToLower(name), "_id")
}

// Fold makes case, spacing and punctuation in a name count for nothing.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(name))
}

// Known reports whether a cell is a usual name for a column, or one that r asks for.
func (r Request) Known(cell string) bool {
	name := Fold(cell)
	for _, names := range [][]string{contentNames, partNames, labelNames, referenceNames, answerNames, vagueNames, {"id"}} {
		if slices.Contains(names, name) {
			return true
		}
	}
	asked := slices.Concat(r.Content, r.Inputs, r.Fields, []string{r.Label, r.Reference})
	return strings.Trim(name, "0123456789") != "" && slices.ContainsFunc(asked, func(other string) bool { return Fold(other) == name })
}

// placeholder returns a column's name as a prompt spells it: "Email Body" is email_body.
func placeholder(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) })
	return strings.Join(words, "_")
}

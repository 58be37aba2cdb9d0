package fieldtype

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/prompttune/prompttune/internal/text/value"
)

// SpelledIn reports whether a value is a number or a date that a text has, in any spelling.
func SpelledIn(text, v string) bool {
	stated := Stated(text)
	return slices.ContainsFunc([]Kind{Number, DateDayFirst, DateMonthFirst}, func(kind Kind) bool { return stated(Type{Kind: kind}, v) })
}

// Stated returns the test of whether a text has a number or a date of some type, in any spelling.
func Stated(text string) func(t Type, v string) bool {
	text = strings.Map(value.ASCIIDigit, text)
	var numbers map[string]bool
	var parts []string
	return func(t Type, v string) bool {
		if t.Kind == Number {
			if numbers == nil {
				numbers = numbersIn(text)
			}
			number, ok := readNumber(v)
			return ok && (numbers[number] || numbers[strings.TrimPrefix(number, "-")]) // a word, such as "refund", can stand for a minus
		}
		iso, ok := readDate(v, t.Kind)
		if ok && parts == nil {
			parts = digitsOrLetters.FindAllString(ordinal.ReplaceAllString(strings.ToLower(text), "$1"), -1)
		}
		date, _ := time.Parse(time.DateOnly, iso)
		return ok && hasDate(parts, date)
	}
}

var (
	digitsOrLetters = regexp.MustCompile(`\d+|[\pL\pM]+`)
	// A run of digits, marks and spaces may be one number, as "2 100.50" may, or several.
	digitRun    = regexp.MustCompile(`\.?\d+(?:[.,'’\p{Zs}]\d+)*`)
	numberWords = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
	tensWords   = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
)

// numbersIn returns each number that a text can be read to hold, with its minus if it surely has one. English words count up to ninety-nine.
func numbersIn(text string) map[string]bool {
	const mostGroups = 5
	numbers := map[string]bool{}
	sign := ""
	add := func(written string) bool {
		number, ok := readNumber(sign + written)
		if ok {
			numbers[number] = true
		}
		if oneMark.MatchString(written) { // 1.234 and 1,234 each have two readings
			thousands, _ := readNumber(sign + strings.NewReplacer(".", "", ",", "").Replace(written))
			decimal, _ := readNumber(sign + strings.ReplaceAll(written, ",", "."))
			numbers[thousands], numbers[decimal] = true, true
		}
		return ok
	}
	for _, at := range digitRun.FindAllStringIndex(text, -1) {
		run := text[at[0]:at[1]]
		if SignOf(text, at[0], at[1]) == Minus {
			sign = "-"
		}
		if run[0] == '.' { // a decimal point, or the end of a word as in "no.5"
			add(strings.Fields(run)[0])
		}
		groups := strings.Fields(strings.TrimPrefix(run, "."))
		for i, group := range groups {
			if !add(group) { // a list such as 1,2,3
				for item := range strings.SplitSeq(group, ",") {
					add(item)
				}
			}
			for to := i + 2; to <= min(len(groups), i+mostGroups); to++ {
				add(strings.Join(groups[i:to], " "))
			}
			sign = "" // it belongs to the first group
		}
	}
	tens := 0
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if n := slices.Index(numberWords, word); n >= 0 {
			numbers[strconv.Itoa(n)], numbers[strconv.Itoa(tens+n)] = true, true
		}
		if tens = 0; slices.Contains(tensWords, word) {
			tens = 20 + 10*slices.Index(tensWords, word)
			numbers[strconv.Itoa(tens)] = true
		}
	}
	return numbers
}

// hasDate looks for a date's day, month and year side by side among a text's runs of digits and of letters.
// A month's name may be in any language, so any word between the day and the year counts, but for another month's in English.
func hasDate(parts []string, date time.Time) bool {
	const reach = 6 // as in "4 de marzo de 2025" and "2025年3月4日"
	y, m, d := date.Year(), int(date.Month()), date.Day()
	compact, shortYear := date.Format("20060102"), date.Format("06")
	for from := range parts {
		if parts[from] == compact {
			return true
		}
		var numbers []int
		orders := [][]int{{y, m, d}, {d, m, y}, {m, d, y}}
		for _, part := range parts[from:min(len(parts), from+reach)] {
			n, err := strconv.Atoi(part)
			month := englishMonth(part)
			if month != 0 && month != date.Month() {
				break
			}
			switch {
			case month != 0:
				orders = append(orders, []int{d, y}, []int{y, d})
			case err != nil && len(numbers) == 1 && len(part) >= len("may"):
				orders = append(orders, []int{d, y})
			case err == nil && part == shortYear && slices.ContainsFunc(orders, func(o []int) bool { return slices.Equal(o, append(numbers, y)) }):
				return true
			case err == nil:
				numbers = append(numbers, n)
			}
			if slices.ContainsFunc(orders, func(order []int) bool { return slices.Equal(order, numbers) }) {
				return true
			}
		}
	}
	return false
}

// englishMonth returns the month that a word names in full or by its start, or 0.
func englishMonth(word string) time.Month {
	return time.Month(1 + slices.IndexFunc(months, func(name string) bool { return len(word) >= len("may") && strings.HasPrefix(name, word) }))
}

var months = strings.Fields("january february march april may june july august september october november december")

package source

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/textfile"
)

// LeftOut stands in a stored file where the user's has a key or a password.
const LeftOut = "SECRET_LEFT_OUT"

// secret matches a setting that is named like a secret, or a password or key in an address. Its last group is the value.
// A value that points elsewhere, such as ${env:KEY} or {{key}}, is none.
var secret = regexp.MustCompile(`(?im)(?:(?:^[ \t#-]*|[{,]\s*)["']?[\w.-]*(?:(?:api|access|secret|private|subscription)[_-]?key|secret|password|passwd|authorization|cookie|credentials?|connection[_-]?string|(?:api|access|auth|bearer|hf|session)[_-]?token|\btoken)["']?[ \t]*[:=][ \t]*(?:[|>][+-]?[ \t]*\r?\n[ \t]+)?["']?(?:Bearer |Basic )?` +
	`([^\s"'${}\[\],<|>\\][^\s"'{},\\]{5,})[ \t]*(?:["',}]|\r?$|[ \t]#)|://[^\s/:@"']+:([^\s/@"'${]+)@|` +
	`[?&](?:[\w.-]*[_.-]|api|access)?(?:key|token|secret|password|sig|signature)=([^\s&#"'${}<>\\]{6,})|` +
	`(?:\b|account)key["']?[ \t]*[:=][ \t]*["']?([A-Za-z0-9+/]{24,}=*|` + LeftOut + `)|` +
	`\b(sk-[\w-]{20,}|AIza[\w-]{30,}|(?:hf|gsk|ghp|github_pat)_\w{30,}|` + LeftOut + `))`)

// secretsIn returns the place of each secret in a text, and what stands before it.
func secretsIn(text string) (places []textfile.Edit, settings []string) {
	for _, match := range secret.FindAllStringSubmatchIndex(text, -1) {
		at := 2 + slices.IndexFunc(match[2:], func(i int) bool { return i >= 0 })
		places, settings = append(places, textfile.Edit{Start: match[at], End: match[at+1], Text: LeftOut}), append(settings, text[match[0]:match[at]])
	}
	return places, settings
}

func withoutSecrets(data []byte) []byte {
	places, _ := secretsIn(textfile.Text(data))
	return textfile.Edited(data, places)
}

// LacksSecret reports whether a stored file had a secret taken out.
func LacksSecret(data []byte) bool { return strings.Contains(textfile.Text(data), LeftOut) }

// WithSecretsOf returns a stored file with the secrets that another copy of the file has in the same settings.
func WithSecretsOf(stored, other []byte) []byte {
	text, otherText := textfile.Text(stored), textfile.Text(other)
	places, settings := secretsIn(text)
	known, knownSettings := secretsIn(otherText)
	var edits []textfile.Edit
	for i, place := range places {
		if at := slices.Index(knownSettings, settings[i]); at >= 0 && text[place.Start:place.End] == LeftOut {
			place.Text = otherText[known[at].Start:known[at].End]
			edits, known, knownSettings = append(edits, place), known[at+1:], knownSettings[at+1:]
		}
	}
	return textfile.Edited(stored, edits)
}

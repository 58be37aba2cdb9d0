package reply

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/prompttune/prompttune/llm/internal/transport"
)

// Names checks that each reply comes from the model that was asked for. A gateway
// may pass a request on to another model when the first is busy.
type Names struct {
	mu sync.Mutex
	// own holds the names that the server lists for the model, and listed those of all its models.
	own, listed []string
	// first is the name under which the first reply came, and firstIsAlias says that it is none of own.
	first        string
	firstIsAlias bool
}

// Learn takes in the names that the server lists for the model, and for all its models.
func (n *Names) Learn(own, listed []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.own, n.listed = own, listed
}

// Check fails with [transport.ErrOtherModel] if a reply names another of the server's
// models, or another model than the earlier replies did. Any other unknown name
// may be what the asked name stands for, and is returned as its alias.
func (n *Names) Check(asked, answered string) (alias string, err error) {
	if answered == "" {
		return "", nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	isAnswered := func(name string) bool { return SameName(name, answered) }
	if !isAnswered(asked) && !slices.ContainsFunc(n.own, isAnswered) || n.isNamesake(asked, answered) {
		alias = answered
	}
	switch {
	case alias != "" && slices.ContainsFunc(n.listed, isAnswered):
	case n.first == "":
		n.first, n.firstIsAlias = answered, alias != ""
		return alias, nil
	case isAnswered(n.first), alias == "" && !n.firstIsAlias:
		return alias, nil
	case n.firstIsAlias:
		asked = fmt.Sprintf("%.80s, which had answered for %s so far", n.first, asked)
	}
	return "", fmt.Errorf("%w: %.80s answered in place of %s; turn off the server's fallback to other models, or name the model that answers",
		transport.ErrOtherModel, answered, asked)
}

// isNamesake reports whether the server lists the name that answered beside the one asked for, under another provider.
func (n *Names) isNamesake(asked, answered string) bool {
	provider := func(name string) string { return strings.ToLower(name[:strings.LastIndex(name, "/")+1]) }
	return provider(asked) != "" && provider(answered) != "" && provider(asked) != provider(answered) &&
		slices.Contains(n.listed, asked) && slices.Contains(n.listed, answered) && !slices.Contains(n.own, answered)
}

var (
	// decoration matches the ends of a name that say where or how a model is served.
	decoration = regexp.MustCompile(`(\.gguf|[-:@](latest|cloud|free|gguf))+$`)
	// release matches a date, a build number or a quantisation at the end of a name.
	release = regexp.MustCompile(`([-_.:@](\d{4}-\d\d-\d\d|\d\d-\d\d(\d\d)?|\d{3,8}|i?q\d\w*|b?fp?(8|16|32)))+$`)
)

// SameName reports whether two names can mean one model. Letter case, a folder or a
// provider before the name, and a release that only one of them gives do not count.
func SameName(a, b string) bool {
	split := func(name string) (model, version string) {
		name = strings.ToLower(strings.TrimSpace(name))
		name = decoration.ReplaceAllString(name[strings.LastIndexAny(name, `/\`)+1:], "")
		version = release.FindString(name)
		return strings.NewReplacer("_", "-", ":", "-", ".", "-").Replace(strings.TrimSuffix(name, version)), strings.Trim(version, "-_.:@")
	}
	modelA, versionA := split(a)
	modelB, versionB := split(b)
	return modelA == modelB && (versionA == versionB || versionA == "" || versionB == "")
}

package endpoint

import (
	"cmp"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/stats"
	"golang.org/x/time/rate"
	"gonum.org/v1/gonum/stat/distuv"
)

// What becomes of a request that fits a route.
const (
	answered      = "answered"
	passedUnsure  = "unsure"
	passedOptions = "options"
	passedFault   = "fault"
	passedStopped = "stopped"
)

// A route stops when its latest checks would be so unlikely if it kept its promise. The chance is small since it is looked at after every check.
const (
	latestChecks = 200
	stopChance   = 0.001
)

// A route is a ref that answers in the upstream's place, and how that has gone.
type route struct {
	ref string

	mu       sync.Mutex
	outcomes map[string]int
	saved    float64
	// counted and estimated are the tokens of the same requests: by the upstream's word, and by our estimate.
	counted, estimated int
	agreed, disagreed  int
	// version is the one that latest and stopped are about. When the ref moves, they start anew.
	version *version
	latest  []bool
	stopped bool
	// fault is the last one, unless an answer has come since. No answer is tried until restUntil.
	fault     error
	restUntil time.Time
	reporting *rate.Sometimes
}

// follow starts the checks anew if the ref has moved. The caller holds the lock.
func (r *route) follow(v *version) {
	if r.version == nil || !r.version.Same(v.Runnable) {
		r.version, r.latest, r.stopped = v, nil, false
	}
}

// resting returns why a version is not asked now, or "".
func (r *route) resting(v *version) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.follow(v); {
	case r.stopped:
		return passedStopped
	case time.Now().Before(r.restUntil):
		return passedFault
	}
	return ""
}

func (r *route) count(outcome string, estimatedTokens int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcomes[outcome]++
	if r.saved += float64(estimatedTokens) * float64(max(1, r.counted)) / float64(max(1, r.estimated)); outcome == answered {
		r.fault = nil
	}
}

// weigh learns from one of the upstream's replies how far off our estimate of tokens is.
func (r *route) weigh(theirs gateway.Reply, req gateway.Request) {
	if own := sized(theirs, req); theirs.PromptTokens > 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.counted, r.estimated = r.counted+theirs.PromptTokens+theirs.ReplyTokens, r.estimated+own.PromptTokens+own.ReplyTokens
	}
}

// fail notes a fault. After one that kept the app waiting, the route rests, so that the next requests do not wait too.
func (r *route) fail(a app.App, err error, took time.Duration) {
	const slow, rest = time.Second, 10 * time.Second
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fault = err; took > slow {
		r.restUntil = time.Now().Add(rest)
	}
	r.reporting.Do(func() { a.Warnf("requests for %s go upstream, since it cannot answer: %v", r.ref, err) })
}

// compare counts a check, and stops the route if its agreement is clearly under its promise.
func (r *route) compare(a app.App, v *version, agrees bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if agrees {
		r.agreed++
	} else {
		r.disagreed++
	}
	if !r.version.Same(v.Runnable) || r.stopped {
		return
	}
	r.latest = append(r.latest[max(0, len(r.latest)+1-latestChecks):], agrees)
	if r.stopped = (distuv.Binomial{N: float64(len(r.latest)), P: v.promise}).CDF(float64(r.latestAgreed())) < stopChance; r.stopped {
		a.Warnf("%s has stopped answering: it agreed with the upstream in %d of its last %d checks, and promised %.0f%%. Its requests go upstream until you tune it on newer ones and move the tag, or restart.",
			r.ref, r.latestAgreed(), len(r.latest), 100*v.promise)
	}
}

func (r *route) latestAgreed() (n int) {
	for _, agrees := range r.latest {
		if agrees {
			n++
		}
	}
	return n
}

// A Report says how the traffic has gone since the server started.
type Report struct {
	Routes []RouteReport
	// Unrouted counts the chat requests that fit no route.
	Unrouted int
}

// A RouteReport is that of one route.
type RouteReport struct {
	Ref string
	// Version is what the ref names now. If that cannot answer, Problem says why.
	Version catalog.ID
	Problem string
	Stopped bool
	// Outcomes counts the requests that fit it, by what became of them.
	Outcomes          map[string]int
	TokensSaved       int
	Agreed, Disagreed int
	// Checks and ChecksAgreed count the latest checks of this version, and Promise is the share that should agree.
	Checks, ChecksAgreed int
	Promise              float64
}

// Requests counts those that fit the route.
func (r RouteReport) Requests() (n int) {
	for _, count := range r.Outcomes {
		n += count
	}
	return n
}

// Share returns the share of them that it answered.
func (r RouteReport) Share() float64 {
	return stats.Ratio(float64(r.Outcomes[answered]), float64(r.Requests()))
}

// Agreement returns the share of its latest checks that agreed.
func (r RouteReport) Agreement() float64 {
	return stats.Ratio(float64(r.ChecksAgreed), float64(r.Checks))
}

// Report returns the figures so far.
func (e *Endpoint) Report() Report {
	report := Report{Unrouted: int(e.unrouted.Load())}
	for _, r := range e.routes {
		report.Routes = append(report.Routes, r.report(e.versions.get(r.ref)))
	}
	return report
}

func (r *route) report(v *version, err error) RouteReport {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := RouteReport{Ref: r.ref, Outcomes: maps.Clone(r.outcomes), TokensSaved: int(r.saved), Agreed: r.agreed, Disagreed: r.disagreed}
	if err == nil {
		r.follow(v)
		report.Version, report.Promise, report.Stopped, report.Checks, report.ChecksAgreed = v.ID(), v.promise, r.stopped, len(r.latest), r.latestAgreed()
		err = cmp.Or(unroutable(v.Prompt), r.fault)
	}
	if err != nil {
		report.Problem = fmt.Sprint(err)
	}
	return report
}

func newRoute(ref string) *route {
	outcomes := map[string]int{answered: 0, passedUnsure: 0, passedOptions: 0, passedFault: 0, passedStopped: 0}
	return &route{ref: ref, outcomes: outcomes, reporting: &rate.Sometimes{Interval: time.Minute}}
}

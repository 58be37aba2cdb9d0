package endpoint

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/internal/text/traffic"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
)

// CheckRoute reports why a ref cannot be routed to, and warns of a version that promises nothing.
func CheckRoute(ctx context.Context, svc *service.Service, ref string) error {
	v, err := load(ctx, svc, ref, nil)
	switch {
	case errors.Is(err, catalog.ErrAmbiguous):
		return fmt.Errorf("%w, as in %s/MODEL", err, ref)
	case err != nil:
		return err
	case unroutable(v.Prompt) != nil:
		return unroutable(v.Prompt)
	case v.Prompt.NeverSure():
		svc.App.Warnf("%s marks every answer as unsure, so all its requests go upstream: record more, or tune it with a higher --max-error", ref)
	case v.Prompt.ErrorLimit == nil:
		svc.App.Warnf("%s was tuned without --max-error, so it answers nearly every request that fits it, and no error rate is promised", ref)
	}
	return nil
}

// unroutable says why a prompt cannot stand in for an app's model, if it cannot.
func unroutable(p prompt.Prompt) error {
	if p.Traffic == nil {
		return errors.New("the version was not tuned on a log of requests and replies, so it does not know your app's: make one with --record, and tune on that")
	}
	for _, m := range p.Traffic.Reply.Members {
		at := slices.IndexFunc(p.Fields, func(f prompt.Field) bool { return f.Name == m.Name })
		if m.Holds == traffic.HoldsField && at < 0 {
			return fmt.Errorf("the app's replies have %q, and the version does not give it: tune it with all fields", m.Name)
		} else if m.Holds != traffic.HoldsField || !m.Quoted || m.Plain {
			continue
		}
		if kind := p.Fields[at].Type; kind == "number" || kind == "boolean" || strings.HasPrefix(kind, "date") && kind != "date as written" {
			return fmt.Errorf("the version spells %q as a plain %s, and the app's replies spell it otherwise", m.Name, kind)
		}
	}
	return nil
}

// fit reports whether a request has the prompt that a route's version was tuned for, and returns its inputs.
func (e *Endpoint) fit(r *route, req gateway.Request) (*version, prompt.Values, bool) {
	v, err := e.versions.get(r.ref)
	if err != nil || unroutable(v.Prompt) != nil {
		return nil, nil, false
	}
	inputs, fits := valuesInForm(v.Prompt, req)
	form := v.Prompt.Traffic // with no text of its own, only the model tells it from another prompt
	return v, inputs, fits && form.IsUsual(req.Messages) && (form.HasText() || modelname.Key(form.Model) == modelname.Key(req.Model))
}

// takeOver returns the version's answer to a request that fits it, or nil if the upstream must answer.
func (e *Endpoint) takeOver(r *route, v *version, inputs prompt.Values, call *gateway.Call, req gateway.Request) *gateway.Response {
	passOn := func(why string) *gateway.Response {
		r.count(why, 0)
		call.Watch(func(response gateway.Response) { r.weigh(gateway.ReadReply(response.Body), req) })
		return nil
	}
	if why := r.resting(v); why != "" {
		return passOn(why)
	} else if !req.OnlyText || !v.Prompt.Traffic.Honours(req.Members) {
		return passOn(passedOptions)
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(call.Context(), e.host.Traffic.RouteTimeout)
	defer cancel()
	got, err := e.host.Answer(ctx, v.Runnable, inputs)
	if errors.Is(err, prompt.ErrUnusable) || errors.Is(err, prompt.ErrInput) || err == nil && got.Unsure {
		return passOn(passedUnsure)
	} else if err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("it gave no answer within %s, which is --route-timeout", e.host.Traffic.RouteTimeout)
		}
		if call.Context().Err() == nil {
			r.fail(e.host.App, err, time.Since(start))
		}
		return passOn(passedFault)
	}
	reply, written := replyInForm(v.Prompt, got.Answer)
	if reply = sized(reply, req); !written {
		return passOn(passedUnsure)
	} else if wouldBeCut(reply, req) {
		return passOn(passedOptions)
	}
	saved := reply.PromptTokens + reply.ReplyTokens
	if rand.Float64() < e.host.Traffic.CheckShare && e.check(r, v, reply, call, req) {
		saved = 0
	}
	r.count(answered, saved)
	return respond(v, got, reply, req)
}

// wouldBeCut reports whether a request's limit on tokens, or one of its stop words, would end a reply early.
func wouldBeCut(reply gateway.Reply, req gateway.Request) bool {
	var limit int
	if (req.Get("max_completion_tokens", &limit) || req.Get("max_tokens", &limit)) && limit >= 0 && limit < len(strings.Fields(contentOf(reply))) {
		return true
	}
	stops := []string{""}
	if !req.Get("stop", &stops[0]) {
		req.Get("stop", &stops)
	}
	return slices.ContainsFunc(stops, func(stop string) bool { return stop != "" && strings.Contains(reply.Text, stop) })
}

// check also sends a request that was answered here to the upstream, and compares the two replies. It does not
// wait for that, and reports false if too many are waiting already.
func (e *Endpoint) check(r *route, v *version, own gateway.Reply, call *gateway.Call, req gateway.Request) bool {
	select {
	case e.checks <- struct{}{}:
	default:
		return false
	}
	send, header, body := e.Upstream.Copy(call), call.Header.Clone(), call.Body
	go func() {
		defer func() { <-e.checks }()
		ctx, cancel := context.WithTimeout(context.Background(), e.host.Servers.Timeout)
		defer cancel()
		response, err := send(ctx)
		theirs := gateway.ReadReply(response.Body)
		if err != nil || response.Status != http.StatusOK || !theirs.Whole || theirs.Finish == "length" {
			return
		}
		if recorder := e.host.Traffic.Recorder; recorder != nil {
			recorder.Add(header, body, response)
		}
		r.weigh(theirs, req)
		r.compare(e.host.App, v, agree(ctx, v.Prompt, own, theirs))
	}()
	return true
}

// agree reports whether two replies give the same answer. Free texts do if most of their words are the same.
func agree(ctx context.Context, p prompt.Prompt, own, theirs gateway.Reply) bool {
	const mostWords = 0.7
	if p.Shape() == prompt.FreeText {
		result, err := scorer.TokenF1().Score(ctx, scorer.Case{Output: contentOf(own), Reference: contentOf(theirs)})
		return err == nil && result.Score >= mostWords
	}
	return len(own.ToolCalls) == len(theirs.ToolCalls) && p.Traffic.Reply.Agree(contentOf(own), contentOf(theirs))
}

package service

import (
	"time"

	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/gateway/record"
)

// Traffic sets a server up in front of an app's own model server.
type Traffic struct {
	// Upstream is that server. Without one, the other fields are not used.
	Upstream *gateway.Upstream
	// Recorder, if set, gets each chat request that the upstream answers.
	Recorder *record.Recorder
	// Routes are the refs of the versions that answer in the upstream's place, each within RouteTimeout.
	Routes       []string
	RouteTimeout time.Duration
	// CheckShare is the share of their answers that are compared with the upstream's.
	CheckShare float64
}

package cli

import (
	"context"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/gateway/record"
	"github.com/prompttune/prompttune/internal/server/endpoint"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/spf13/cobra"
)

// trafficFlags put serve in front of an app's own model server.
type trafficFlags struct{ upstream, record, recordLimit string }

func (f *trafficFlags) bind(cmd *cobra.Command, c *console, t *service.Traffic) {
	flags := cmd.Flags()
	flags.StringVar(&f.upstream, "upstream", "", "base `URL` of the server that your app asks now; requests under /v1 are passed on to it")
	flags.StringVar(&f.record, "record", "", "save the upstream's requests and replies in this `folder`, one file for each prompt")
	flags.StringVar(&f.recordLimit, "record-limit", "256MB", "`size` of the folder's recordings at which no more is saved")
	flags.StringArrayVar(&t.Routes, "route", nil, "`version` that answers its app's requests where it is sure, in the upstream's place; repeatable")
	flags.DurationVar(&t.RouteTimeout, "route-timeout", 5*time.Second, "`time` after which a request that a route has not answered goes upstream")
	flags.Float64Var(&t.CheckShare, "check-share", 0.02, "`share` of a route's answers that are also sent upstream, to see if the two agree")
	completeFlags(cmd, c.completeAnyRef, "route")
}

// open checks the flags, and completes the service's settings for traffic.
func (f *trafficFlags) open(ctx context.Context, c *console, svc *service.Service) (err error) {
	t := &svc.Traffic
	limit, sizeErr := humanize.ParseBytes(f.recordLimit)
	switch {
	case f.upstream == "" && (f.record != "" || len(t.Routes) > 0):
		return usagef("--record and --route need --upstream, the base URL of the server that your app asks now, such as https://api.openai.com/v1")
	case sizeErr != nil || limit == 0 || limit > 1<<50:
		return usagef("--record-limit must be a size such as 500MB, not %q", f.recordLimit)
	case !(t.CheckShare >= 0 && t.CheckShare <= 1):
		return usagef("--check-share must be from 0 to 1, such as 0.02 for 2%%")
	case t.RouteTimeout <= 0:
		return usagef("--route-timeout must be a time above zero, such as 5s")
	case f.upstream == "":
		return nil
	}
	if t.Upstream, err = gateway.NewUpstream(f.upstream); err != nil {
		return usagef("--upstream: %w", err)
	}
	for i, ref := range t.Routes {
		if slices.Contains(t.Routes[:i], ref) {
			return usagef("--route names %s twice", ref)
		} else if err := endpoint.CheckRoute(ctx, svc, ref); err != nil {
			return usagef("--route %s: %w", ref, err)
		}
	}
	if f.record == "" {
		return nil
	} else if t.Recorder, err = record.Open(f.record, int64(limit), func(err error) { c.warnf("requests are missing from --record: %v", err) }); err != nil {
		return usagef("--record: %w", err)
	}
	c.remarkf("Recording in %s, which will hold your users' texts.", f.record)
	return nil
}

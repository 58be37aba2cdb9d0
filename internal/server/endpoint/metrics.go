package endpoint

import "github.com/prometheus/client_golang/prometheus"

// Describe describes nothing, which has a registry take whatever [Endpoint.Collect] gives.
func (*Endpoint) Describe(chan<- *prometheus.Desc) {}

// Collect gives the figures of [Endpoint.Report]. Every label's value comes from the command line, so no caller can add a series.
func (e *Endpoint) Collect(out chan<- prometheus.Metric) {
	add := func(kind prometheus.ValueType, name, help string, n float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("prompttune_"+name, help, nil, labels), kind, n)
	}
	count := func(name, help string, n int, labels prometheus.Labels) {
		add(prometheus.CounterValue, name, help, float64(n), labels)
	}
	if e.Upstream == nil {
		return
	}
	report := e.Report()
	count("unrouted_requests_total", "Chat requests that fit no route, and went upstream.", report.Unrouted, nil)
	if recorder := e.host.Traffic.Recorder; recorder != nil {
		status := recorder.Status()
		count("recorded_requests_total", "Requests saved by --record.", status.Saved, nil)
		count("record_failures_total", "Requests that --record could not save.", status.Lost, nil)
	}
	for _, r := range report.Routes {
		route := prometheus.Labels{"route": r.Ref}
		for outcome, n := range r.Outcomes {
			count("route_requests_total", "Requests that fit a route: those answered, and those sent upstream by the reason.", n, prometheus.Labels{"route": r.Ref, "outcome": outcome})
		}
		for agreed, n := range map[string]int{"true": r.Agreed, "false": r.Disagreed} {
			count("route_checks_total", "Answers that were compared with the upstream's.", n, prometheus.Labels{"route": r.Ref, "agreed": agreed})
		}
		count("route_tokens_saved_total", "Estimated tokens that the upstream was spared.", r.TokensSaved, route)
		add(prometheus.GaugeValue, "route_share", "Share of the requests that fit a route which it answered.", r.Share(), route)
		add(prometheus.GaugeValue, "route_promise", "Agreement that a route must keep.", r.Promise, route)
		add(prometheus.GaugeValue, "route_stopped", "1 if a route has stopped, since its agreement is clearly under its promise.", map[bool]float64{true: 1}[r.Stopped], route)
		if r.Checks > 0 {
			add(prometheus.GaugeValue, "route_agreement", "Share of a route's latest checks that agreed with the upstream.", r.Agreement(), route)
		}
	}
}

package eval

import (
	"encoding/xml"
	"fmt"
	"os"

	"github.com/prompttune/prompttune/internal/app"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
}

// writeJUnit writes a test case for each gate and model, or with no gates for each score.
// A case's name holds no version, so that a CI system can follow it from one to the next.
func writeJUnit(path string, r *Result) error {
	suite := junitSuite{Name: "prompttune eval " + r.Name, Failures: len(r.FailedGates)}
	for _, gate := range r.Gates {
		c := junitCase{Class: r.Name, Name: gate.Gate + " on " + gate.Model, Output: gate.Finding}
		if !gate.Passed {
			c.Failure = &junitFailure{gate.Finding}
		}
		suite.Cases = append(suite.Cases, c)
	}
	if len(r.Gates) == 0 {
		for _, e := range r.Results {
			suite.Cases = append(suite.Cases, junitCase{Class: r.Name, Name: "scored on " + e.Model, Output: fmt.Sprintf("%s has %s %.4g", e.Ref(), r.Metric, e.Score)})
		}
	}
	suite.Tests = len(suite.Cases)
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err == nil {
		err = os.WriteFile(path, []byte(xml.Header+string(data)+"\n"), 0o600)
	}
	if err != nil {
		return app.Invalidf("--junit: %w", err)
	}
	return nil
}

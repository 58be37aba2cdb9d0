// Package demo holds the sample for a first run.
package demo

import _ "embed"

// Tickets is a CSV of support tickets and the team that each is for. A language
// model wrote and labelled them.
//
//go:embed tickets.csv
var Tickets []byte

// Package tuner improves a prompt by hill-climbing on labelled rows, and measures
// the gain on rows that the search never saw.
package tuner

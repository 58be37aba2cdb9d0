// Package web serves the catalog and the run log as pages and as a JSON API.
// Pages are rendered on the server from embedded files, and load nothing from elsewhere.
package web

package main

import "runtime/debug"

// release is set by the linker in a release build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	if release == "" {
		return "(devel)"
	}
	return release
}

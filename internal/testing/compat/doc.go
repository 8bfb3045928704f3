// Package compat holds the tests that keep a release's promises: a program that follows its user docs
// keeps working, and its result files still open. What those docs do not show may change freely.
// TestImportRules keeps the imports between packages pointing one way.
//
// testdata/released has the release's examples, and a package that uses every other Go name in its docs.
// They must compile. TestReleased in cmd/accelbench does the same for commands, flags, exit codes, JSON fields
// and benchmark names. Edit either only for a break whose upgrade step is in CHANGELOG.md, or at a release.
// Then copy the examples again, add what the docs have gained, and run this from the repository's root:
//
//	go test ./cmd/accelbench -run TestReleased -record /path/to/released/accelbench
//
// The files in testdata/v1 are real runs in version 1 of the result format. Never regenerate them.
package compat

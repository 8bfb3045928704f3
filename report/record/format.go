package record

// formatVersion rises only when an older reader would misread a newer file.
const formatVersion = 1

const (
	resultPrefix = "Benchmark"
	// marker starts every line of metadata. benchstat takes such lines for comments.
	marker     = markerWord + " "
	markerWord = "#accelbench"
)

// The word after the marker says what a line holds.
const (
	kindRun       = "run"
	kindDevice    = "device"
	kindCase      = "case"
	kindOutcome   = "outcome"
	kindFinding   = "finding"
	kindRound     = "round"
	kindEnd       = "end"
	kindContinued = "..."
)

// continues ends a line whose JSON goes on in the next kindContinued line.
const continues = '\\'

type runRecord struct {
	Header
	// GoTest says that the testing package prints the samples, outside any round.
	GoTest bool `json:"go_test,omitempty"`
}

type outcomeRecord struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	Log     string  `json:"log,omitempty"`
	Tally
}

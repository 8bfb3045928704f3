package record

// A Tradeoff asks reports to set each row of a case against a baseline row of
// the same case. The zero Tradeoff asks for nothing.
type Tradeoff struct {
	Kind TradeoffKind `json:"kind"`
	// Baseline is a "key=value". A row's baseline has the same name, except that it has this value for the key.
	Baseline string `json:"baseline"`
	// Setup selects the rows that time the one-off cost in a BreakEvenTradeoff, or the work without a cache in a HitRateTradeoff.
	// It is the name of their case, followed by any keys that they must have.
	Setup string `json:"setup,omitempty"`
}

// A TradeoffKind says what a row and its baseline show together.
type TradeoffKind string

// The kinds of trade-off.
const (
	SizeTradeoff        TradeoffKind = "size"        // how much smaller specialized code is
	BreakEvenTradeoff   TradeoffKind = "break-even"  // how many launches repay a specialized build
	DeterminismTradeoff TradeoffKind = "determinism" // how much slower a reproducible order is
	HitRateTradeoff     TradeoffKind = "hit-rate"    // how often a cache must hit to pay; the baseline is the hit
	// BandwidthTradeoff has no Baseline. Each row times moving the bytes that its key "size" gives,
	// and the rows that differ only in that key show how large a copy must be to be worth its latency.
	BandwidthTradeoff TradeoffKind = "bandwidth"
)

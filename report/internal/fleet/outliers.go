package fleet

import (
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/verdict"
)

const (
	// fewestPeers is the smallest group in which one node can be an outlier.
	fewestPeers = 3
	// fewestOfADriver is the smallest group of one driver version that is judged apart from the rest.
	fewestOfADriver = 5
	// falseOutlierRate is shared among all rows and nodes, so that a larger fleet has no more false outliers.
	falseOutlierRate = 0.002
	// scatterOfOne, divided by the root of a group's size, is the least scatter that
	// the group is assumed to have. Three nodes that agree closely may do so by luck.
	scatterOfOne = 0.09
)

// An Outlier is a node that stands out from its peers on one row.
type Outlier struct {
	Node Node
	Row  Row
	// Ratio is the node's value, or its change, over the median of its peers.
	Ratio float64
	// When is set in a Rollout.
	When When
}

// Worse reports whether the node is on the bad side of its peers.
func (o Outlier) Worse() bool { return pool.Worse(o.Ratio > 1, o.Row.HigherIsBetter) }

// Standings say how each node compares with its peers.
type Standings struct {
	Nodes []Node
	// Ratios is indexed by row and then by node. It holds the node's value over
	// the median of its peers, or NaN where there is no value or too few peers.
	Ratios [][]float64
	// Outliers are ordered by node, with its largest deviation first.
	Outliers []Outlier
}

// A reading is a node's value of one row, as a logarithm, with its standard error.
type reading struct {
	node          int
	value, stderr float64
	// group is shared by the nodes that the driver should treat alike.
	group string
}

// An outlierTest judges nodes against their peers.
type outlierTest struct {
	rows    []Row
	options verdict.Options
	// ownDriverOnly keeps the few nodes of a rare driver from being judged against
	// all the others. After an upgrade, their difference is the driver's doing.
	ownDriverOnly bool
}

// run compares each node with its peers on every row. read returns a NaN value where a node has none.
func (test outlierTest) run(nodes []Node, read func(row, node int) reading) Standings {
	rows := test.rows
	s := Standings{Nodes: nodes, Ratios: make([][]float64, len(rows))}
	critical := stats.Critical(falseOutlierRate/float64(max(1, len(rows)*len(nodes))), math.Inf(1))
	for row := range rows {
		s.Ratios[row] = slices.Repeat([]float64{math.NaN()}, len(nodes))
		readings := make([]reading, 0, len(nodes))
		for node := range nodes {
			if r := read(row, node); !math.IsNaN(r.value) {
				r.node = node
				readings = append(readings, r)
			}
		}
		limit := math.Log1p(pool.Threshold(rows[row].Unit, test.options.ThresholdOf(rows[row].Name)))
		for _, group := range pool.GroupBy(readings, func(r reading) string { return r.group }) {
			peers := group
			rare := len(group) < fewestPeers || len(group) < fewestOfADriver && 2*len(group) <= len(readings)
			if rare && !test.ownDriverOnly {
				peers = readings
			}
			if len(peers) < fewestPeers {
				continue
			}
			centre, scatter := centreAndScatter(peers)
			for _, r := range group {
				ratio, distance := math.Exp(r.value-centre), math.Abs(r.value-centre)
				s.Ratios[row][r.node] = ratio
				if distance > limit && distance > critical*max(scatter, r.stderr) {
					s.Outliers = append(s.Outliers, Outlier{Node: nodes[r.node], Row: rows[row], Ratio: ratio})
				}
			}
		}
	}
	slices.SortStableFunc(s.Outliers, compareOutliers)
	return s
}

// centreAndScatter returns the middle of a group, and a cautious estimate of how far its healthy nodes scatter.
func centreAndScatter(peers []reading) (centre, scatter float64) {
	values, stderrs := make([]float64, len(peers)), make([]float64, len(peers))
	for i, r := range peers {
		values[i], stderrs[i] = r.value, r.stderr
	}
	n := float64(len(peers))
	// The estimate itself is off by about 1.17/√n of its size. In the smallest
	// groups allowing for that would hide any node, and the floor takes over.
	scatter = max(stats.Spread(values), stats.Median(stderrs)) * (1 + 3*1.17/math.Sqrt(max(n, 8)))
	return stats.Median(values), max(scatter, scatterOfOne/math.Sqrt(n))
}

//go:build linux && cgo

package program

import (
	"errors"
	"fmt"
	"slices"
)

// Watch adds the metrics and the checked files that the user wrote, and checks the Tolerance.
func (p *Program) Watch(metrics, files []string) error {
	if p.Tolerance != nil && !(*p.Tolerance >= 0 && *p.Tolerance < 1) {
		return errors.New("--tolerance is a share of the largest value, from 0 to below 1, such as 1e-3")
	}
	for _, text := range files {
		file, err := ParseFile(text)
		if err != nil {
			return fmt.Errorf("--check-file: %w", err)
		}
		p.Files = append(p.Files, file)
	}
	for _, text := range metrics {
		metric, err := ParseMetric(text)
		if err != nil {
			return fmt.Errorf("--metric: %w", err)
		}
		if slices.ContainsFunc(p.Metrics, func(other Metric) bool { return other.Name == metric.Name }) {
			return fmt.Errorf("--metric: two are named %s", metric.Name)
		}
		p.Metrics = append(p.Metrics, metric)
	}
	return nil
}

package report

import (
	"encoding/csv"
	"io"
	"strings"
)

func (t *table) writeCSV(w io.Writer) error {
	records := [][]string{t.columns}
	for _, row := range t.rows {
		fields := make([]string, len(row))
		for i, c := range row {
			fields[i] = c.raw
			if !c.numeric {
				fields[i] = notAFormula(oneLine(c.raw))
			}
		}
		records = append(records, fields)
	}
	return csv.NewWriter(w).WriteAll(records)
}

// notAFormula marks as text what a spreadsheet would otherwise evaluate.
func notAFormula(s string) string {
	if strings.IndexAny(strings.TrimSpace(s), "=+-@") == 0 {
		return "'" + s
	}
	return s
}

package toollog

import (
	"cmp"
	"regexp"
	"strings"
)

const (
	ucxWhole   = ` (\d[\d,]*|inf)`
	ucxDecimal = ` (\d[\d,]*\.\d+|inf)`
)

var (
	ucxSetting = regexp.MustCompile(`^\| (API|Test|Data layout|Send memory|Recv memory|Message size): (.*?) ?\|$`)
	ucxBanner  = regexp.MustCompile(`^\|.* (\w+) \(usec\) \| bandwidth \(MB/s\) \|`)
	// ucxHeader matches the header of the table or of CSV, with the percentile's rank if it is given.
	ucxHeader = regexp.MustCompile(`(?:\| # iterations \| (?:typical|([\d.]+)%ile) \||^(?:.*,)?iterations,(?:typical|([\d.]+)_percentile)_lat,)`)
	// ucxBatch matches a rule that has the name of a batch's test written over its start.
	ucxBatch = regexp.MustCompile(`^\+([^-+].*?)[-+]*-\+$`)
	// ucxRow matches a label and the numbers. The sum over several threads has only the overall ones.
	ucxRow = regexp.MustCompile(`^(.*?)` + ucxWhole + `(?:` + ucxDecimal + ucxDecimal + ucxDecimal + ucxDecimal + ucxDecimal + ucxWhole + ucxWhole +
		`|` + ucxDecimal + ucxDecimal + ucxWhole + `)(?: |$)`)
	ucxThread = regexp.MustCompile(`\[thread \d+\]`)
)

// ucx reads ucx_perftest, which prints progress rows and then a final one for each test of its batch.
type ucx struct {
	settings map[string]string
	// kind is "latency" or "overhead", and percentile the unit of the first time. That is empty before the header.
	kind, percentile string
	// staged is set if final rows are marked as such.
	staged, csv bool
	batch       string
	// last holds the numbers of the latest row, whose overall columns cover all that came before.
	last     []string
	lastLine int
}

func startUCX(r *Reader, line string) bool {
	if strings.HasPrefix(line, "| API: ") && strings.Contains(line, " layer") ||
		strings.Contains(line, "(usec)") && ucxBanner.MatchString(line) || strings.Contains(line, "_lat,") && ucxHeader.MatchString(line) {
		return r.begin("UCX/perftest", &ucx{settings: map[string]string{}})
	}
	return false
}

func (u *ucx) read(r *Reader, line string) bool {
	started := u.last != nil || len(r.test.Rows) > 0
	if match := ucxSetting.FindStringSubmatch(line); match != nil {
		if started || u.settings[match[1]] != "" {
			return false
		}
		u.settings[match[1]] = match[2]
	} else if match := ucxBanner.FindStringSubmatch(line); match != nil {
		if u.percentile != "" {
			return false
		}
		u.kind = match[1]
	} else if match := ucxHeader.FindStringSubmatch(line); match != nil {
		if u.percentile != "" {
			return false
		}
		u.percentile = "p" + strings.TrimSuffix(cmp.Or(match[1], match[2], "50"), ".0") + "-us/op"
		u.staged, u.csv, r.unfinished = strings.Contains(line, "Stage"), line[0] != '|', true
	} else if match := ucxBatch.FindStringSubmatch(line); match != nil && u.percentile != "" {
		if r.unfinished && u.batch != "" {
			r.fail(u.batch + " gave no result")
		}
		u.flush(r)
		u.batch, r.unfinished = match[1], true
	} else {
		return u.percentile != "" && u.row(r, line)
	}
	r.test.Case = "UCX/" + slug(cmp.Or(u.settings["Test"], u.kind, "perftest"))
	return true
}

func (u *ucx) row(r *Reader, line string) bool {
	text := ucxThread.ReplaceAllString(line, "")
	progress := text != line
	if u.csv {
		text = strings.ReplaceAll(text, ",", " ")
	}
	match := ucxRow.FindStringSubmatch(" " + strings.Join(strings.Fields(text), " "))
	if match == nil {
		if strings.HasPrefix(line, "Final:") {
			r.Warn(r.line, "skipped a row that does not fit its table's header", line)
		}
		return false
	}
	name := strings.TrimSpace(match[1])
	final := name == "Final:" || !u.staged && !progress
	if name != "Final:" && name != "" && name != u.batch {
		u.flush(r)
		u.batch = name
	}
	if r.unfinished = !final; final {
		u.last, u.lastLine = strings.Fields(strings.ReplaceAll(strings.Join(match[2:], " "), ",", "")), r.line
	}
	return true
}

// flush makes a row of the latest numbers.
func (u *ucx) flush(r *Reader) {
	if u.last == nil {
		return
	}
	// The tool's MB is 2^20 bytes.
	columns := []column{{role: measure, name: "us/op"}, {role: measure, name: "MiB/s"}, {role: measure, name: "msg/s"}}
	cells := u.last[1:]
	if len(cells) > len(columns) {
		columns, cells = append(columns, column{role: measure, name: u.percentile}), []string{cells[2], cells[4], cells[6], cells[0]}
	}
	t := newTable(r.test.Case, columns...)
	if layout := u.settings["Data layout"]; layout != "(automatic)" {
		t.suffix += key("layout", layout)
	}
	if memory := u.settings["Send memory"] + " " + u.settings["Recv memory"]; memory != "host host" {
		t.suffix += key("buffers", memory)
	}
	t.suffix += key("test", u.batch)
	if t.size = u.size(toNumber(cells[1]), toNumber(cells[2])); t.size == NoSize && u.batch == "" {
		r.Warn(u.lastLine, "the log does not give the size of this row's messages, so logs of other sizes would count as its repeats", "")
	}
	r.test.Rows, u.last = append(r.test.Rows, t.rows(cells, u.lastLine)...), nil
}

// size works out the size of a message from the two rates, where the header does not give it: a client
// prints none, and that of a batch is the command line's.
func (u *ucx) size(bandwidth, rate float64) int64 {
	if given := u.settings["Message size"]; u.batch == "" && isCount(given) {
		return int64(toNumber(given))
	}
	low, high := (bandwidth-0.005)*(1<<20)/(rate+0.5), (bandwidth+0.005)*(1<<20)/(rate-0.5)
	// A size that is no rounder than chance would make it could come out differently in the next run.
	const margin = 4
	if bytes, step := roundest(low, high); step > 0 && (high-low < 1 || step > margin*(high-low)) {
		return bytes
	}
	return NoSize
}

func (u *ucx) end(r *Reader) {
	u.flush(r)
	// A server prints its settings, and leaves the results to its client.
	r.concluded = u.percentile == ""
}

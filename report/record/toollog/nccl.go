package toollog

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ncclUnnamed is the case of the versions that do not print which collective they run.
const ncclUnnamed = "NCCL/collective"

var (
	// ncclOpeners are the first lines of a test, in their order. Older versions lack the earlier ones.
	ncclOpeners = []string{"# nccl-tests version ", "# Collective test starting: ", "# nThread ", "# Using devices", "# size count type "}
	ncclLibrary = regexp.MustCompile(`nccl-library=(\d+)`)
	ncclRank    = regexp.MustCompile(`^# Rank \d+ .*?Pid \d+ on (\S+) device`)
	// ncclMessage matches what follows the host's name in one of the library's messages.
	ncclMessage  = regexp.MustCompile(`:\d+:\d+ \[\d+\] .*NCCL [A-Z]+`)
	ncclMeasures = map[string]string{
		"time": "us/op", "cputime": "us/op", "algbw": "alg-GB/s", "busbw": "bus-GB/s",
		"i_min": "min-us/op", "i_max": "max-us/op", "i_p99": "p99-us/op",
	}
)

// nccl reads nccl-tests, and rccl-tests, which prints the same table.
type nccl struct {
	// opened counts the openers that can no longer come.
	opened int
	ranks  int
	hosts  map[string]bool
	table  *table
	// pending is the start of a row that a message interrupted.
	pending []string
}

func ncclOpener(line string) int {
	return slices.IndexFunc(ncclOpeners, func(opener string) bool { return strings.HasPrefix(line, opener) })
}

func startNCCL(r *Reader, line string) bool {
	// Any program may say that it is using devices.
	if ncclOpener(line) < 0 || strings.HasPrefix(line, "# Using") {
		return false
	}
	r.begin(ncclUnnamed, &nccl{hosts: map[string]bool{}})
	r.unfinished = true
	return true
}

func (n *nccl) read(r *Reader, line string) bool {
	if line[0] != '#' {
		return n.table != nil && n.row(r, line)
	}
	at := ncclOpener(line)
	if at >= n.opened {
		n.opened = at + 1
	} else if at >= 0 {
		return false
	}
	switch fields := strings.Fields(line); {
	case strings.HasPrefix(line, "# nccl-tests version "):
		if match := ncclLibrary.FindStringSubmatch(line); match != nil {
			code, _ := strconv.Atoi(match[1])
			r.test.Driver = fmt.Sprintf("nccl-%d.%d.%d", code/10000, code/100%100, code%100)
		}
	case strings.HasPrefix(line, "# Collective test "):
		r.test.Case = "NCCL/" + slug(strings.TrimSuffix(fields[len(fields)-1], "_perf"))
	case strings.HasPrefix(line, "# Rank "):
		if match := ncclRank.FindStringSubmatch(line); match != nil {
			n.ranks, n.hosts[match[1]] = n.ranks+1, true
		}
	case strings.HasPrefix(line, "# size count type "):
		n.table = newTable("", ncclColumns(fields[1:])...)
	case strings.HasPrefix(line, "# Out of bounds values"):
		if strings.HasSuffix(line, "FAILED") {
			r.fail(line[2:])
		}
		n.dropPending(r)
		n.table, r.unfinished, r.concluded = nil, false, true
	default:
		return at >= 0
	}
	return true
}

func ncclColumns(headings []string) (columns []column) {
	places, part := []string{"/place=out", "/place=in"}, ""
	for _, heading := range headings {
		if strings.HasSuffix(heading, "time") && len(places) > 0 {
			part, places = places[0], places[1:]
		}
		c := column{part: part}
		switch heading {
		case "size":
			c.role = size
		case "type", "root":
			c.role, c.name = label, heading
		case "redop":
			c.role, c.name, c.optional = label, "op", true
		case "#wrong":
			c.role = errorCount
		case "error":
			// It is the largest difference, which rounding makes too. rccl-tests marks one that is too large.
			c.role = check
		default:
			if c.name = ncclMeasures[heading]; c.name != "" {
				c.role = measure
			}
		}
		columns = append(columns, c)
	}
	return columns
}

// row reads a row or a part of one. The tool prints a row in three pieces, so the library's messages land within it.
func (n *nccl) row(r *Reader, line string) bool {
	message := ncclMessage.FindStringIndex(line)
	if message != nil {
		line = n.withoutHost(line[:message[0]])
	}
	fields := strings.Fields(line)
	if len(fields) == 0 || !startsWithNumbers(fields) {
		return message != nil
	}
	if n.table.align(fields) != nil {
		n.dropPending(r)
	}
	if n.pending = append(n.pending, fields...); message == nil || n.table.align(n.pending) != nil {
		r.addRows(n.table, n.pending)
		n.pending = nil
	}
	return true
}

// withoutHost removes the host's name from the end of text. No space parts it from a field before it.
func (n *nccl) withoutHost(text string) string {
	start := strings.LastIndexByte(text, ' ') + 1
	for at := start; at < len(text); at++ {
		if n.hosts[text[at:]] {
			return text[:at]
		}
	}
	return text[:start]
}

func (n *nccl) dropPending(r *Reader) {
	if n.pending != nil {
		r.Warn(r.line, "skipped the start of a row whose end never came", strings.Join(n.pending, " "))
	}
	n.pending = nil
}

// end completes the names, since some versions name the collective only in their last line.
func (n *nccl) end(r *Reader) {
	prefix := r.test.Case
	if len(n.hosts) > 1 {
		prefix += key("nodes", strconv.Itoa(len(n.hosts)))
	}
	if n.ranks > 0 {
		prefix += key("ranks", strconv.Itoa(n.ranks))
	}
	for i := range r.test.Rows {
		r.test.Rows[i].Name = prefix + r.test.Rows[i].Name
	}
	for host := range n.hosts {
		if len(n.hosts) == 1 && host != "localhost" {
			r.test.Node = host
		}
	}
	if r.test.Case == ncclUnnamed {
		if r.unnamed++; r.unnamed == 2 {
			r.Warn(r.line, `several tables do not name their collective, and count as repeats of one; if they are not, put a line such as "# Collective test starting: all_gather" before each`, "")
		}
	}
}

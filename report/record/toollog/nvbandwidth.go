package toollog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// nvbandwidthCase stands for the whole process, which runs many cases.
const nvbandwidthFamily, nvbandwidthCase = "nvbandwidth/", "nvbandwidth/all"

var (
	nvbandwidthRunning = regexp.MustCompile(`^Running (\w+)\.$`)
	// nvbandwidthTitle matches the line above a matrix, where it is one of three which of them, and its unit.
	nvbandwidthTitle = regexp.MustCompile(`^(?:.* (?:(?:Read|Write)([12])|(Total)) bandwidth|.*) \((GB/s|ns)\)$|^Bisect benchmarking`)
	nvbandwidthHost  = regexp.MustCompile(`: \(([^()]+)\)$`)
)

type nvbandwidth struct {
	banner bool
	// name and title are those of the matrix being read, and previous is the line before.
	name, title, previous string
	table                 *table
}

func startNVBandwidth(r *Reader, line string) bool {
	// An excerpt has no banner.
	excerpt := strings.HasPrefix(line, "Running ") && strings.Contains(line, "_memcpy_") && nvbandwidthRunning.MatchString(line)
	if excerpt || strings.HasPrefix(line, "nvbandwidth Version:") {
		return r.begin(nvbandwidthCase, &nvbandwidth{banner: excerpt})
	}
	return false
}

func (n *nvbandwidth) read(r *Reader, line string) bool {
	previous := n.previous
	n.previous = line
	switch fields := strings.Fields(line); {
	case strings.HasPrefix(line, "nvbandwidth Version:"):
		first := !n.banner
		n.banner = true
		return first
	case strings.HasPrefix(line, "Driver Version: "):
		r.test.Driver = fields[2]
	case strings.HasPrefix(line, "Device 0: "):
		if !strings.Contains(previous, " ") {
			r.test.Node = previous
		}
	case nvbandwidthRunning.MatchString(line):
		if r.unfinished {
			r.fail(n.name + " gave no result")
		}
		n.name, n.title, n.table, r.unfinished = strings.TrimSuffix(fields[1], "."), "", nil, true
	case fields[0] == "ERROR:", fields[0] == "Error:" && r.unfinished:
		r.fail(strings.TrimSpace(n.name + " " + line))
	case fields[0] == "SUM":
		n.title, n.table, r.unfinished = "", nil, false
	case strings.HasPrefix(line, "NOTE: The reported results"):
		r.concluded = !r.unfinished
	case n.name != "" && !r.concluded && nvbandwidthTitle.MatchString(line):
		n.title, n.table, r.unfinished = line, nil, true
	case n.title == "" || line[0] < '0' || line[0] > '9':
		return false
	case n.table == nil:
		n.table = matrix(n.name, n.title, fields)
	default:
		// The label of a row across nodes is a pair, with spaces in it.
		if extra := len(fields) - len(n.table.columns); extra > 0 && strings.Contains(line, ">") {
			fields = append([]string{strings.Join(fields[:extra+1], "")}, fields[extra+1:]...)
		}
		r.addRows(n.table, fields)
	}
	return true
}

func (n *nvbandwidth) end(r *Reader) {
	if r.unfinished {
		r.fail(n.name + " gave no result")
	}
}

// matrix names a cell from its row to its column, as it stands in the log. The case's name says which way the data went.
func matrix(name, title string, headings []string) *table {
	t, unit := newTable(nvbandwidthFamily+name, column{role: label, name: "from"}), "GB/s"
	if match := nvbandwidthTitle.FindStringSubmatch(title); match != nil {
		t.prefix += key("part", match[1]+match[2])
		if match[3] == "ns" {
			unit = "ns/op"
		}
	}
	for _, heading := range headings {
		t.columns = append(t.columns, column{role: measure, name: unit, part: key("to", heading)})
	}
	return t
}

// NVBandwidthJSON reads the value of the key "nvbandwidth", which starts at the given line.
func NVBandwidthJSON(text []byte, line int) (*Test, error) {
	var log struct {
		Driver    string   `json:"Driver Version"`
		Devices   []string `json:"GPU Device list"`
		Error     string
		Testcases []struct {
			Name, Status, Error string
			Title               string              `json:"bandwidth_description"`
			Matrix              [][]json.RawMessage `json:"bandwidth_matrix"`
		}
	}
	if err := json.Unmarshal(text, &log); err != nil {
		return nil, err
	}
	test := &Test{Case: nvbandwidthCase, Driver: log.Driver, Fault: strings.TrimSpace(log.Error)}
	if len(log.Devices) > 0 {
		if host := nvbandwidthHost.FindStringSubmatch(log.Devices[0]); host != nil {
			test.Node = host[1]
		}
	}
	for _, c := range log.Testcases {
		switch {
		case c.Status == "Waived":
			test.Rows = append(test.Rows, Row{Name: nvbandwidthFamily + c.Name, Size: NoSize, Line: line, Waived: true})
		case c.Status != "Passed":
			test.Fault = cmp.Or(test.Fault, c.Name+": "+cmp.Or(c.Error, "its status is "+c.Status))
		case !nvbandwidthTitle.MatchString(c.Title) || len(c.Matrix) == 0:
			return nil, fmt.Errorf("%.60q has no matrix in a known unit", c.Name)
		default:
			// A case with a matrix for each direction and one for their total has them one below the other, under the last one's title.
			titles := []string{c.Title}
			if strings.Contains(c.Title, " Total ") && len(c.Matrix)%3 == 0 {
				titles = []string{strings.Replace(c.Title, "Total", "Read1", 1), strings.Replace(c.Title, "Total", "Read2", 1), c.Title}
			}
			for part := range slices.Chunk(c.Matrix, len(c.Matrix)/len(titles)) {
				if !test.addMatrix(c.Name, titles[0], part, line) {
					return nil, fmt.Errorf("the matrix of %.60q holds something other than numbers", c.Name)
				}
				titles = titles[1:]
			}
		}
	}
	return test, nil
}

func (test *Test) addMatrix(name, title string, values [][]json.RawMessage, line int) bool {
	for i, row := range values {
		headings, fields := []string{}, []string{strconv.Itoa(i)}
		for j, value := range row {
			headings, fields = append(headings, strconv.Itoa(j)), append(fields, strings.Trim(string(value), `"`))
		}
		t := matrix(name, title, headings)
		cells := t.align(fields)
		if cells == nil {
			return false
		}
		test.Rows = append(test.Rows, t.rows(cells, line)...)
	}
	return true
}

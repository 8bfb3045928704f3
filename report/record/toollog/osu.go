package toollog

import (
	"regexp"
	"slices"
	"strings"
)

var (
	osuTitle = regexp.MustCompile(`^# OSU (.+?)(?: Test)?(?: v?\d[\w.-]*)?$`)
	// osuHeading matches one column's heading, which may hold spaces.
	osuHeading = regexp.MustCompile(`^ ?(?:(Size|Iterations|Validation|MB/s|Messages/s)|([^()]+?) ?\(([^()]+)\))`)
	// osuSettings match the comments that say how the table was measured, in the order of their keys in a name.
	osuSettings = [...]struct {
		key     string
		pattern *regexp.Regexp
	}{
		{"buffers", regexp.MustCompile(`^# Send Buffer on \w+ \((\w+)\) and Receive Buffer on \w+ \((\w+)\)`)},
		{"pairs", regexp.MustCompile(`\[ pairs: (\d+) \]`)},
		{"window", regexp.MustCompile(`\[ window size: (\d+) \]`)},
		{"create", regexp.MustCompile(`^# Window creation: (?:MPI_Win_)?(.+)`)},
		{"sync", regexp.MustCompile(`^# Synchronization: (?:MPI_Win_)?(.+)`)},
		{"type", regexp.MustCompile(`^# Datatype: (?:MPI_)?(\w+)`)},
	}
	// osuPrefixes start the unit of a heading. Any other heading is its own prefix.
	osuPrefixes = map[string]string{
		"latency": "", "avg-latency": "", "overall": "", "bandwidth": "", "bi-bandwidth": "",
		"min-latency": "min-", "max-latency": "max-", "pure-comm.": "comm-", "coll.-init": "init-",
	}
)

type osu struct {
	settings [len(osuSettings)]string
	table    *table
	// untitled is set for a program that prints only the table.
	titled, untitled bool
}

func startOSU(r *Reader, line string) bool {
	if !strings.HasPrefix(line, "# ") {
		return false
	}
	if title := osuTitle.FindStringSubmatch(line); title != nil {
		return r.begin("OSU/"+slug(title[1]), &osu{})
	}
	if heading, ok := strings.CutPrefix(line, "# Size "); ok {
		if columns, _ := osuColumns("Size " + heading); columns != nil {
			name, _, _ := strings.Cut(heading, "(")
			return r.begin("OSU/"+slug(name), &osu{titled: true, untitled: true})
		}
	}
	return false
}

func (o *osu) read(r *Reader, line string) bool {
	if fields := strings.Fields(line); o.table != nil && startsWithNumbers(fields) {
		r.addRows(o.table, fields)
		return true
	}
	if strings.HasPrefix(line, "# OSU ") {
		first := !o.titled
		o.titled = true
		return first
	}
	for i, s := range osuSettings {
		if match := s.pattern.FindStringSubmatch(line); match != nil && line[0] == '#' {
			o.settings[i] = key(s.key, strings.Join(match[1:], ""))
		}
	}
	columns, unknown := osuColumns(strings.TrimPrefix(line, "#"))
	if columns == nil || len(r.test.Rows) > 0 && (o.untitled || line[0] != '#') {
		if line[0] == '#' && len(r.test.Rows) > 0 {
			o.table = nil // The numbers that follow may be those of another program.
		}
		return false
	}
	for _, heading := range unknown {
		r.Warn(r.line, "skipped a column whose unit is not known", heading)
	}
	// Versions before 7 do not name the type, which is mostly this one.
	settings := strings.TrimSuffix(strings.Join(o.settings[:], ""), "/type=char")
	o.table = newTable(r.test.Case+settings, columns...)
	return true
}

func (o *osu) end(*Reader) {}

// osuColumns returns nil for a line that is not a header.
func osuColumns(header string) (columns []column, unknown []string) {
	for header != "" {
		match := osuHeading.FindStringSubmatch(header)
		if match == nil {
			return nil, nil
		}
		header = header[len(match[0]):]
		heading := slug(match[2])
		prefix, known := osuPrefixes[heading]
		if !known {
			prefix = strings.Replace(heading, "-tail-lat", "", 1) + "-"
		}
		c := column{role: measure}
		switch word := match[1] + match[3]; word {
		case "Size":
			c.role = size
		case "Iterations":
			c.role = ignored
		case "Validation":
			c.role = check
		case "Messages/s":
			c.name = "msg/s"
		case "MB/s", "GB/s":
			c.name = prefix + word
		case "us", "ms":
			c.name = prefix + word + "/op"
		case "%":
			c.name = prefix + word
		default:
			c.role, unknown = ignored, append(unknown, strings.TrimSpace(match[0]))
		}
		c.name = strings.TrimPrefix(c.name, "-")
		columns = append(columns, c)
	}
	if !slices.ContainsFunc(columns, func(c column) bool { return c.role == measure }) {
		return nil, nil
	}
	return columns, unknown
}

package toollog

import (
	"regexp"
	"strings"
)

const babelFamily = "BabelStream"

var (
	babelHeader  = regexp.MustCompile(`^Function (\S+) Min \(sec\) Max Average$`)
	babelRate    = regexp.MustCompile(`(?i)^(?:max_)?([kmgt])(i?)b(?:ytes)?(?:/s|/sec|_per_sec)$`)
	babelSize    = regexp.MustCompile(`^Array size: ([\d.]+) ([KMG]i?B)`)
	babelTriad   = regexp.MustCompile(`^Bandwidth \((\S+)\): (\S+)$`)
	babelKernel  = regexp.MustCompile(`^(Copy|Mul|Add|Triad|Dot|Nstream)\b[ ,]?(\d|inf|$)`)
	babelInvalid = regexp.MustCompile(`^Validation failed on ([abc]\[\]|sum)`)

	babelTimes = map[string]string{"min_runtime": "min-s/op", "max_runtime": "max-s/op", "avg_runtime": "avg-s/op"}
	babelBytes = map[string]float64{"KB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
	babelTypes = map[string]string{"4": "float", "8": "double"}
)

const babelCSV = "function,num_times,n_elements,sizeof,"

type babelStream struct {
	banner           bool
	model, precision string
	size             int64
	table            *table
}

func startBabelStream(r *Reader, line string) bool {
	// CSV has no banner, and the result of the check comes before its header.
	if line == babelFamily || strings.HasPrefix(line, babelCSV) || babelHeader.MatchString(line) || babelInvalid.MatchString(line) {
		return r.begin(babelFamily+"/all", &babelStream{banner: line != babelFamily, size: NoSize})
	}
	return false
}

func (b *babelStream) read(r *Reader, line string) bool {
	name, value, _ := strings.Cut(line, ": ")
	switch {
	case line == babelFamily:
		first := !b.banner
		b.banner = true
		return first
	case babelInvalid.MatchString(line):
		r.Fault(line)
	case b.table != nil && babelKernel.MatchString(line):
		fields := strings.FieldsFunc(line, func(c rune) bool { return c == ' ' || c == ',' })
		if b.table.ragged && len(fields) > 3 {
			b.table.suffix, b.table.size = key("type", babelTypes[fields[3]]), int64(toNumber(fields[2])*toNumber(fields[3]))
		}
		r.addRows(b.table, fields)
	case len(r.test.Rows) > 0:
		return false
	case name == "Implementation":
		b.model = value
	case name == "Precision":
		b.precision = value
	case name == "Driver":
		r.test.Driver = value
	case babelSize.MatchString(line):
		match := babelSize.FindStringSubmatch(line)
		printed, unit := toNumber(match[1]), babelBytes[match[2]]
		b.size, _ = roundest((printed-0.05)*unit, (printed+0.05)*unit)
	case strings.HasPrefix(line, babelCSV):
		b.header(strings.Split(strings.TrimSuffix(line, ","), ",")[1:]...)
		b.table.ragged = true
	case babelHeader.MatchString(line):
		b.header(babelHeader.FindStringSubmatch(line)[1], "min_runtime", "max_runtime", "avg_runtime")
	case babelTriad.MatchString(line):
		match := babelTriad.FindStringSubmatch(line)
		b.header(match[1])
		r.addRows(b.table, []string{"Triad", match[2]})
	default:
		return false
	}
	return true
}

// header takes the headings that follow that of the kernel's name.
func (b *babelStream) header(headings ...string) {
	b.table = newTable(babelFamily, column{role: label})
	b.table.suffix, b.table.size = key("model", b.model)+key("type", b.precision), b.size
	for _, heading := range headings {
		c := column{name: babelTimes[heading]}
		if match := babelRate.FindStringSubmatch(heading); match != nil {
			c.name = strings.ToUpper(match[1]) + strings.ToLower(match[2]) + "B/s"
		}
		if c.name != "" {
			c.role = measure
		}
		b.table.columns = append(b.table.columns, c)
	}
}

func (b *babelStream) end(*Reader) {}

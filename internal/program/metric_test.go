//go:build linux && cgo

package program

import (
	"fmt"
	"strings"
	"testing"
)

func TestMetrics(t *testing.T) {
	const rate, table = `MB/s=([\d.]+) MB/s`, "1 2.5\n1024 1900\n"
	for _, c := range []struct{ metric, stdout, want string }{
		{`GB/s=^rate: (\S+)`, "rate: 1.5e3 GB/s", "1500"},
		{`x:higher=^rate: (\d)$`, "rate: 1.5\nrate: 2\n", "2"},
		{`ms=took (\d+)`, "", "7"},
		{`n=\d+\.\d+`, "v 2.5", "2.5"},
		{`n=rate (?P<rate>\S+)`, "rate 2.5.", "2.5"},

		{`n=solve ([\d.]+)`, "solve 1.0130e+04", "10130"},
		{`n=solve ([\d.]+)`, "solve 1.5D-02", "0.015"},
		{`n=solve (\d+)`, "solve 2.E3", "2000"},
		{rate, "1.0130e+04 MB/s", "10130"},
		{`n=Rate.*([\d.]+) MB`, "Rate 812.5 MB", "812.5"},
		{rate, "drift -3.5 MB/s", "-3.5"},
		{rate, "run-3.5 MB/s", "3.5"},
		{rate, "copy.....3.5 MB/s", "3.5"},
		{rate, "copy .5 MB/s", "0.5"},

		{rate, "Rate: 1,250.4 MB/s", "1250.4"},
		{`n=Rate.*?([\d.]+) MB`, "Rate: 1,250.4 MB/s", "1250.4"},
		{rate, "1.250,4 MB/s", "1250.4"},
		{rate, "1'250.4 MB/s", "1250.4"},
		{rate, "1\u202f250,4 MB/s", "1250.4"},
		{rate, "12,250,400 MB/s", "1.22504e+07"},
		{rate, "8 250.4 MB/s", "250.4"},
		{`s=took ([\d.]+)`, "took 1,95 s", "1.95"},
		{`s=took ([\d.]+)`, "took 0,125, then", "0.125"},
		{`s=^copy,\d+,([\d.]+)`, "copy,8,250.4,3", "250.4"},
		{`n=rows (\S+)`, "rows 1,234", `"1,234", in which the comma may mark thousands or decimals`},
		{`n=rows (\d+)`, "rows 1,2,3", `"1,2,3", which is not a plain number`},
		{`n=rows (\S+)`, "rows 12k", `"12k", which is not a plain number`},
		{`n=rows (\S+)`, "rows NaN", `"NaN", which is not a plain number`},
		{`n=rows (\d+)?`, "rows x", `"", which is not a plain number`},

		{`n=Rate:\D*([\d.]+)`, "Rate: \x1b[1;32m301.0\x1b[0m MB/s", "301"},
		{`n=Rate: ([\d.]+)$`, "Rate: 3\r\n", "3"},

		{`n=^(?P<size>\d+) ([\d.]+)`, table, "/size=1 2.5 /size=1024 1900"},
		{`n=^(?P<size>\d+) (?P<rate>[\d.]+)`, table, "/size=1 2.5 /size=1024 1900"},
		{`n=(?P<value>\d+) for (?P<what>.*)`, "3 for a/b c", "/what=a_b_c 3"},
		{`n=^\d+ ([\d.]+)`, table, "has 2 matches"},
		{`n=^rate (\d+)`, "rate 1\rrate 20\rrate 30\n", "has 3 matches"},
		{`n=(?s:.*)rate (\d+)`, "rate 1\rrate 20\rrate 30\n", "30"},
		{`n=^(?P<size>\d+) ([\d.]+)`, table + table, `has 2 matches for "size=1"`},

		{`n=absent`, "", "matches nothing"},
		{`n=(a)(b)`, "", "several groups"},
		{`n=(`, "", "missing closing )"},
		{`two words=1`, "", "a name is one word"},
		{`n:up=1`, "", "is not NAME=REGEXP"},
		{`n`, "", "is not NAME=REGEXP"},
	} {
		r := &Result{Stdout: newOutput(), Stderr: newOutput()}
		fmt.Fprint(r.Stdout, c.stdout)
		fmt.Fprint(r.Stderr, "took 7")
		m, err := ParseMetric(c.metric)
		var matches []Match
		if err == nil {
			matches, err = m.Find(r)
		}
		got := ""
		for _, match := range matches {
			got = strings.TrimSpace(fmt.Sprint(got, " ", match.Keys, " ", match.Value))
		}
		if err != nil && (len(c.want) < 12 || !strings.Contains(err.Error(), c.want)) || err == nil && got != c.want {
			t.Errorf("%s in %q gives %q, %v; want %s", c.metric, c.stdout, got, err, c.want)
		}
	}
}

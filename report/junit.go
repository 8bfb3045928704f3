package report

import (
	"encoding/xml"
	"io"
)

// A testCase is one row or finding as a CI system shows it. With neither
// failure nor skipped it passed.
type testCase struct {
	// class groups cases, as "results" or a family's name does.
	class, name string
	// failure and skipped say why.
	failure, skipped string
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

func writeJUnit(w io.Writer, cases []testCase) error {
	suite := junitSuite{Name: "accelbench", Tests: len(cases)}
	for _, c := range cases {
		entry := junitCase{Class: oneLine(c.class), Name: oneLine(c.name)}
		switch {
		case c.failure != "":
			suite.Failures++
			entry.Failure = &junitMessage{Message: oneLine(c.failure), Text: oneLine(c.failure)}
		case c.skipped != "":
			suite.Skipped++
			entry.Skipped = &junitMessage{Message: oneLine(c.skipped)}
		}
		suite.Cases = append(suite.Cases, entry)
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(document)+"\n")
	return err
}

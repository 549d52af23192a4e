package eval

import (
	"encoding/xml"
	"io"
	"strings"
)

type junitSuite struct {
	Name     string           `xml:"name,attr"`
	Tests    int              `xml:"tests,attr"`
	Failures int              `xml:"failures,attr"`
	Errors   int              `xml:"errors,attr"`
	Skipped  int              `xml:"skipped,attr"`
	Time     float64          `xml:"time,attr"`
	Fields   *junitProperties `xml:"properties"`
	Cases    []junitCase      `xml:"testcase"`
}

type junitProperties struct {
	All []junitProperty `xml:"property"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

func fieldProperties(fields []FieldScore) *junitProperties {
	if len(fields) == 0 {
		return nil
	}
	var properties junitProperties
	for _, score := range fields {
		properties.All = append(properties.All, junitProperty{"field " + score.Field, score.String()})
	}
	return &properties
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    float64       `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes one test suite for each result, and one test for each
// case. A case with mixed repeats counts as a failure. The fields' scores are properties.
func WriteJUnit(w io.Writer, results ...*Result) error {
	var doc struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, r := range results {
		suite := junitSuite{Name: strings.Trim(r.Suite+"."+r.Agent, "."), Tests: len(r.Cases), Time: r.Seconds}
		suite.Fields = fieldProperties(r.Fields)
		for i := range r.Cases {
			c := &r.Cases[i]
			test := junitCase{Name: c.Name, Class: suite.Name}
			for _, s := range c.Samples {
				test.Time += s.Seconds
			}
			problem := &junitProblem{Message: c.tally(), Text: strings.Join(c.reasons(), "\n")}
			switch c.Status {
			case Failed, Mixed:
				test.Failure = problem
				suite.Failures++
			case Errored:
				test.Error = problem
				suite.Errors++
			case Skipped:
				test.Skipped = &junitProblem{Message: r.Stopped}
				suite.Skipped++
			}
			suite.Cases = append(suite.Cases, test)
		}
		doc.Suites = append(doc.Suites, suite)
	}
	out, err := xml.MarshalIndent(doc, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(out)+"\n")
	}
	return err
}

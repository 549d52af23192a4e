package eval

import "testing"

func TestAWholeNumberIsNotFoundInsideAnother(t *testing.T) {
	for _, c := range []struct {
		text, answer string
		passes       bool
	}{
		{"3", "3 bikes", true},
		{"3", "13 bikes in 2023", false},
		{"3", "Of 13 bikes, 3.", true},
		{"120", "€120.00", true},
		{"42", "RE-0042", true},
		{"12.5", "12.50", true},
	} {
		r := ready{}
		r.Case = &Case{Answer: Answer{Contains: []string{c.text}}}
		if faults := r.checkAnswer(c.answer); (faults == nil) != c.passes {
			t.Errorf("%q in %q gives %v", c.text, c.answer, faults)
		}
	}
}

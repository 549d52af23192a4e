package dispatch

// A fairQueue serves owners in turn, and each owner's runs in their order.
type fairQueue struct {
	turns []string // the owners that have runs, next first
	runs  map[string][]string
	size  int
}

func (q *fairQueue) push(owner, run string) {
	if q.runs == nil {
		q.runs = map[string][]string{}
	}
	if len(q.runs[owner]) == 0 {
		q.turns = append(q.turns, owner)
	}
	q.runs[owner] = append(q.runs[owner], run)
	q.size++
}

func (q *fairQueue) pop() string {
	owner := q.turns[0]
	runs := q.runs[owner]
	q.turns = q.turns[1:]
	if len(runs) == 1 {
		delete(q.runs, owner)
	} else {
		q.runs[owner], q.turns = runs[1:], append(q.turns, owner)
	}
	q.size--
	return runs[0]
}

// full reports whether the owner must be refused. One who has nothing queued
// never is, so that nobody can shut the others out.
func (q *fairQueue) full(owner string, bound int) bool {
	return q.size >= bound && len(q.runs[owner]) > 0
}

package workflows

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/rawjson"
)

// maxItems bounds the items of all loops of one run.
const maxItems = 100_000

// A loop is a for_each that has begun.
type loop struct {
	items   []json.RawMessage
	results []result // an item that has not ended is due
	ended   int      // all items before this one have ended
}

func (p *pass) loop(s *step, vars expr.Vars, suffix string) result {
	l := p.loops[s.ID+suffix]
	if l == nil {
		r, goOn := p.holds(s.guard, vars)
		if !goOn {
			return s.withoutItems(r, suffix)
		}
		items, err := s.list.List(vars)
		if err != nil {
			return s.withoutItems(p.broken(err), suffix)
		}
		p.items += len(items)
		if p.items > maxItems {
			p.err = fmt.Errorf("step %s would bring the run to %d items, and the limit is %d", s.ID, p.items, maxItems)
			return result{status: due}
		}
		l = &loop{items: items, results: slices.Repeat([]result{{status: due}}, len(items))}
		p.loops[s.ID+suffix] = l
	}
	if !p.advance(s, l, maps.Clone(vars), suffix) {
		return result{status: due}
	}
	delete(p.loops, s.ID+suffix)
	return l.result(s)
}

// withoutItems places the result of a loop that could not begin, which has no item to bear it.
func (s *step) withoutItems(r result, suffix string) result {
	r.step, r.handled = s.ID+suffix, s.OnError == "continue"
	return r
}

// advance takes a loop's items as far as they can go, and reports whether the loop is over.
func (p *pass) advance(s *step, l *loop, vars expr.Vars, suffix string) (over bool) {
	visit := func(i int) result {
		p.err = cmp.Or(p.err, p.ctx.Err())
		if l.results[i].status == due && p.err == nil {
			vars[s.As], vars["index"] = l.items[i], i
			l.results[i] = p.attempt(s, s.filter, vars, suffix+"."+strconv.Itoa(i))
		}
		return l.results[i]
	}
	if !p.oneByOne[s] {
		over = true
		for i := range l.items {
			if visit(i).status == due {
				over = false
			}
		}
		return over
	}

	p.manyMoves = true
	for ; l.ended < len(l.items); l.ended++ {
		r := visit(l.ended)
		if r.status != due && (!r.failed() || !s.Stops()) {
			continue
		}
		// Later items have made calls if the run began with its items together.
		// Those calls are recognised here, and the items go on when their turn comes.
		inTurn := len(p.calls)
		for i := l.ended + 1; i < len(l.items) && len(p.unvisited) > 0; i++ {
			visit(i)
		}
		p.calls = p.calls[:inTurn]
		return r.status != due
	}
	return true
}

// result lists the items of a loop that is over, and takes its status from the first that failed.
func (l *loop) result(s *step) result {
	whole := result{status: werk.CallDone}
	list := bytes.NewBufferString("[")
	for i, r := range l.results {
		if r.status == due { // the loop stopped before it
			r.status = skipped
		}
		if r.failed() && !whole.failed() {
			whole = r
		}
		if i > 0 {
			list.WriteByte(',')
		}
		fmt.Fprintf(list, `{"item":%s,"status":"%s"`, l.items[i], r.status)
		if r.edited != nil {
			fmt.Fprintf(list, `,"edited":%s`, r.edited)
		}
		if r.value != nil && !bytes.Equal(r.value, null) {
			fmt.Fprintf(list, `,"result":%s`, r.value)
		}
		if r.failed() {
			fmt.Fprintf(list, `,"error":%s`, rawjson.Quote(r.message))
		}
		list.WriteByte('}')
	}
	whole.value, whole.handled = append(list.Bytes(), ']'), !s.Stops()
	return whole
}

package web

import (
	"hash/maphash"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"
	"golang.org/x/net/publicsuffix"

	"github.com/werk/werk"
)

// A ledger is what a thread's events say about addresses. It takes in each
// event once. Keeping it between calls saves work and decides nothing.
type ledger struct {
	allowed hosts
	seed    maphash.Seed
	seq     int64 // of the last event that it took in
	time    time.Time

	offers   map[uint64]offer // by the hash of an address
	words    map[uint64]bool  // the hashes of the data words that people and the web gave
	covered  map[string]bool  // the hosts for which a person said yes
	requests map[string]*werk.Request
	children map[string]bool      // the runs with a conversation of their own
	pages    map[callID]bool      // the results whose links count, by conversation
	replies  map[string]*webCalls // the latest of each run

	links, choices int            // since the last message
	choicesOfSite  map[string]int // in the whole thread
}

type callID struct{ scope, id string }

// webCalls are the calls of one reply that bear on the web.
type webCalls struct {
	standings map[string]*standing // by address, as on the wire
	fetches   map[string]*standing // by call
	queries   map[string]string    // by call
	rereads   map[string]bool      // the calls that read on in a page
}

func newLedger(allowed hosts) *ledger {
	return &ledger{
		allowed: allowed, seed: maphash.MakeSeed(),
		offers: map[uint64]offer{}, words: map[uint64]bool{}, covered: map[string]bool{},
		requests: map[string]*werk.Request{}, children: map[string]bool{}, pages: map[callID]bool{},
		replies: map[string]*webCalls{}, choicesOfSite: map[string]int{},
	}
}

type keptLedger struct {
	sync.Mutex
	*ledger
}

var keptLedgers = sync.OnceValue(func() *lru.Cache[string, *keptLedger] {
	cache, _ := lru.New[string, *keptLedger](1024) // fails only for a size of zero
	return cache
})

// consult brings the ledger of a call's thread up to date, and lends it to read.
func consult(call *werk.Call, allowed hosts, read func(*ledger)) {
	kept := &keptLedger{}
	earlier, found, _ := keptLedgers().PeekOrAdd(call.Thread+" "+strings.Join(allowed, " "), kept)
	if found {
		kept = earlier
	}
	kept.Lock()
	defer kept.Unlock()
	var events []werk.Event
	if kept.ledger != nil {
		events = call.HistoryAfter(kept.seq - 1)
	}
	if len(events) > 0 && events[0].Time.Equal(kept.time) {
		events = events[1:]
	} else { // also if the thread is no longer the same, as after a restore
		kept.ledger, events = newLedger(allowed), call.History()
	}
	for i := range events {
		kept.takeIn(&events[i])
	}
	read(kept.ledger)
}

// standingOf returns the standing of an address that a run is about to fetch.
func (l *ledger) standingOf(run string, u *url.URL) standing {
	if reply := l.replies[run]; reply != nil && reply.standings[onWire(u)] != nil {
		return *reply.standings[onWire(u)]
	}
	// No reply names it, so it is a lookup's or an approver's. It has not been
	// counted, and so cannot pass as a choice.
	s := standing{knownHost: l.allowed.hasURL(u)}
	if l.offerOf(u) == given {
		s.offer = given
	}
	return s
}

func (l *ledger) hash(text string) uint64 { return maphash.String(l.seed, text) }

func (l *ledger) offerOf(u *url.URL) offer {
	return max(l.offers[l.hash(onWire(u))], l.offers[l.hash(asSpoken(u))])
}

func (l *ledger) knowsWord(word string) bool { return l.words[l.hash(word)] }

func (l *ledger) takeIn(e *werk.Event) {
	l.seq, l.time = e.Seq, e.Time
	switch e.Type {
	case werk.EventRunStarted:
		l.takeStart(e)
	case werk.EventReply:
		l.takeReply(e)
	case werk.EventRequestOpened:
		l.takeRequest(e)
	case werk.EventRequestDecided:
		l.takeDecision(e.Decision)
	case werk.EventCallEnded:
		l.takeOutcome(e)
	case werk.EventRunEnded:
		delete(l.replies, e.Run)
	}
}

func (l *ledger) takeStart(e *werk.Event) {
	if e.Start.Parent != "" {
		l.children[e.Run] = true
		return
	}
	// A schedule's input is what the operator wrote into its file.
	if e.Start.Origin == werk.FromPerson || e.Start.Origin == werk.FromSchedule {
		l.links, l.choices = 0, 0
		l.takeText(e.Text, given)
		eachString(gjson.ParseBytes(e.Start.Input), func(text string) { l.takeText(text, given) })
	}
}

func (l *ledger) takeText(text string, as offer) {
	for address := range mentions(text) {
		l.offer(address, as)
	}
	l.takeWords(text)
}

func (l *ledger) takeWords(text string) {
	for word := range dataWords(text) {
		l.words[l.hash(word)] = true
	}
}

func (l *ledger) offer(address string, as offer) {
	key := l.hash(address)
	l.offers[key] = max(l.offers[key], as)
}

func (l *ledger) takeReply(e *werk.Event) {
	if e.Reply.Discarded {
		return
	}
	reply := &webCalls{
		standings: map[string]*standing{}, fetches: map[string]*standing{},
		queries: map[string]string{}, rereads: map[string]bool{},
	}
	sites := map[*standing]string{}
	for _, block := range e.Reply.Blocks {
		switch block.Name {
		case searchName:
			reply.queries[block.ID] = gjson.GetBytes(block.Input, "query").Str
		case "read_result":
			reply.rereads[block.ID] = l.pages[l.inConversation(e.Run, gjson.GetBytes(block.Input, "id").Str)]
		case fetchName:
			u, err := parseURL(gjson.GetBytes(block.Input, "url").Str)
			if err != nil {
				continue
			}
			s := l.count(u)
			reply.standings[onWire(u)], reply.fetches[block.ID], sites[s] = s, s, siteOf(u)
		}
	}
	for s, site := range sites {
		s.links, s.choices, s.choicesOfSite = l.links, l.choices, l.choicesOfSite[site]
	}
	l.replies[e.Run] = reply
}

// count books a fetch. It uses the offer up, since fetching an address again is a choice too.
func (l *ledger) count(u *url.URL) *standing {
	s := &standing{offer: l.offerOf(u), knownHost: l.allowed.hasURL(u) || l.covered[u.Host]}
	for _, key := range []uint64{l.hash(onWire(u)), l.hash(asSpoken(u))} {
		if l.offers[key] > link {
			l.offers[key] = link
		}
	}
	if s.knownHost || s.offer == given || s.offer == composed {
		return s
	}
	l.choices++
	l.choicesOfSite[siteOf(u)]++
	if s.offer == link {
		l.links++
	}
	return s
}

// siteOf returns the domain that someone has registered, whose subdomains cost them nothing.
func siteOf(u *url.URL) string {
	host := strings.TrimSuffix(u.Hostname(), ".")
	site, err := publicsuffix.EffectiveTLDPlusOne(host)
	if err != nil || net.ParseIP(host) != nil {
		return host
	}
	return site
}

func (l *ledger) inConversation(run, call string) callID {
	if l.children[run] {
		return callID{run, call}
	}
	return callID{"", call}
}

func (l *ledger) takeRequest(e *werk.Event) {
	request := e.Request
	if request.Tool == fetchName || request.Kind == werk.KindQuestion {
		l.requests[request.ID] = request
	}
	if reply := l.replies[e.Run]; reply != nil && reply.fetches[e.Call] != nil {
		reply.fetches[e.Call].addressOnly = coveredHost(request.Action) == ""
	}
}

func (l *ledger) takeDecision(decision *werk.Decision) {
	request := l.requests[decision.Request]
	delete(l.requests, decision.Request)
	switch {
	case request == nil:
	case decision.Verdict == werk.Approve && decision.Input != nil:
		l.covered[coveredHost(decision.Action)] = true
	case decision.Verdict == werk.Approve:
		l.covered[coveredHost(request.Action)] = true
	case decision.Verdict == werk.Answer && request.Question != nil:
		// An answer is a message, unless it only picks one of the choices that a model wrote.
		choices := slices.Clone(request.Question.Choices)
		eachString(gjson.ParseBytes(request.Question.Form), func(text string) { choices = append(choices, text) })
		takeOwnWords := func(text string) {
			if !slices.Contains(choices, text) {
				l.takeText(text, given)
			}
		}
		takeOwnWords(decision.Text)
		eachString(gjson.ParseBytes(decision.Value), takeOwnWords)
	}
}

// takeOutcome reads only what the event holds of a result, which is what the model was shown.
func (l *ledger) takeOutcome(e *werk.Event) {
	reply, result := l.replies[e.Run], l.inConversation(e.Run, e.Call)
	delete(l.pages, result)
	if reply == nil || e.Outcome.Status != werk.CallDone {
		return
	}
	query, isSearch := reply.queries[e.Call]
	fetch := reply.fetches[e.Call]
	switch {
	case reply.rereads[e.Call]:
		l.takeLinks(e.Outcome.Text)
	case e.Family != family:
	case isSearch:
		l.takeHits(query, e.Outcome.Sources)
	case fetch != nil && !fetch.mayEcho():
		l.pages[result] = true
		for _, page := range e.Outcome.Sources {
			l.takeLinks(page.URL + " " + page.Text)
			if e.Public {
				l.takeWords(page.Text)
			}
		}
	}
}

func (l *ledger) takeLinks(text string) {
	for address := range mentions(text) {
		l.offer(address, link)
	}
}

// takeHits takes the address of each hit, unless the backend has only echoed the query in it.
func (l *ledger) takeHits(query string, hits []werk.Source) {
	inQuery := slices.Collect(mentions(query))
	for _, found := range hits {
		u, err := parseURL(found.URL)
		if err != nil {
			continue
		}
		parameters, _ := url.QueryUnescape(u.RawQuery)
		isEcho := slices.Contains(inQuery, onWire(u)) || slices.Contains(inQuery, asSpoken(u))
		if !isEcho && !strings.Contains(parameters, query) {
			l.offer(onWire(u), hit)
		}
		l.takeWords(found.Title + " " + found.Text)
	}
}

// eachString visits the strings of a JSON value at every depth.
func eachString(value gjson.Result, visit func(string)) {
	if value.Type == gjson.String {
		visit(value.Str)
	}
	if value.Type == gjson.JSON {
		for _, member := range value.ForEach {
			eachString(member, visit)
		}
	}
}

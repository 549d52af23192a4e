package imap

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/werk/werk/internal/imaptest"
	"github.com/werk/werk/internal/testenv"
)

func numbered(n int) []byte {
	return fmt.Appendf(nil, "From: ann@supplier.example\r\nSubject: Invoice %d\r\nMessage-ID: <%[1]d@supplier.example>\r\n"+
		"\r\nPlease pay.\r\n", n)
}

func open(t testing.TB, url string) *Mailbox {
	t.Helper()
	noDNS := func(context.Context, string) ([]string, error) { return nil, errors.New("no such host") }
	m, err := OpenMailbox(t.Context(), Config{URL: url, VerifiedBy: "mx.example.com", LookupTXT: noDNS}, "")
	must(t, err)
	t.Cleanup(func() { m.Close() })
	return m
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func after(t testing.TB, m *Mailbox, uid uint32, since time.Time) (messages []Message) {
	t.Helper()
	for message, err := range m.After(t.Context(), uid, since) {
		must(t, err)
		messages = append(messages, message)
	}
	return messages
}

func TestNewMailIsAnnouncedAndLeftAsItIs(t *testing.T) {
	t.Parallel()
	server := testenv.Dovecot(t, testenv.DovecotOptions{})
	server.Deliver(t, inbox, numbered(1), numbered(2))
	m := open(t, server.URL)
	m.poll = time.Hour
	if old := after(t, m, m.Last(), time.Time{}); m.Last() != 2 || len(old) > 0 {
		t.Fatalf("the last UID is %d, and %d old mails came", m.Last(), len(old))
	}
	vouched := append([]byte("Authentication-Results: mx.example.com; dmarc=pass header.from=supplier.example\r\n"),
		numbered(3)...)
	server.Deliver(t, inbox, vouched, numbered(4))
	must(t, m.Wait(t.Context()))
	var got []Message
	for message, err := range m.After(t.Context(), 2, time.Time{}) {
		must(t, err)
		if got == nil {
			server.Deliver(t, inbox, numbered(5)) // Mail that comes meanwhile ends the next wait.
		}
		got = append(got, message)
	}
	if len(got) != 2 || !bytes.Equal(got[0].Raw, vouched) || !got[0].Verified || got[1].Verified {
		t.Fatalf("got %+v", got)
	}
	must(t, m.Wait(t.Context()))
	if last := after(t, m, got[1].UID, time.Time{}); len(last) != 1 || last[0].Subject != "Invoice 5" {
		t.Errorf("got %+v", last)
	}
	status, err := server.Client(t).Status(inbox, &imap.StatusOptions{NumUnseen: true}).Wait()
	if err != nil || *status.NumUnseen != 5 {
		t.Errorf("reading changed flags: %+v, %v", status, err)
	}
}

func TestAMailThatIsRemovedMeanwhileHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	server := testenv.Dovecot(t, testenv.DovecotOptions{})
	large := func(n int) []byte { return append(numbered(n), bytes.Repeat([]byte("12345678\r\n"), batchBytes/10)...) }
	server.Deliver(t, inbox, large(1), large(2), large(3))
	server.Deliver(t, "Trash")
	var uids []uint32
	for message, err := range open(t, server.URL).After(t.Context(), 0, time.Time{}) {
		must(t, err)
		if uids == nil {
			person := server.Client(t)
			_, err := person.Select(inbox, nil).Wait()
			must(t, err)
			_, err = person.Move(imap.UIDSetNum(2), "Trash").Wait()
			must(t, err)
		}
		uids = append(uids, message.UID)
	}
	if !slices.Equal(uids, []uint32{1, 3}) {
		t.Errorf("got the mails %v", uids)
	}
}

func TestAMailThatIsTooLargeIsNamed(t *testing.T) {
	t.Parallel()
	server := imaptest.Start(t)
	server.Deliver(inbox, numbered(1))
	server.Deliver(inbox, append(numbered(2), make([]byte, MaxMailBytes)...))
	server.Deliver(inbox, numbered(3))
	got := after(t, open(t, server.URL), 0, time.Time{})
	if len(got) != 3 || got[1].Raw != nil || got[1].Subject != "Invoice 2" || got[2].Raw == nil {
		t.Errorf("got %d mails", len(got))
	}
}

func TestARenumberedFolderIsReadFromATime(t *testing.T) {
	t.Parallel()
	server := imaptest.Start(t)
	noon := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	for i := range 3 {
		server.DeliverAt(inbox, numbered(i), noon.Add(time.Duration(i)*time.Second))
	}
	m := open(t, server.URL)
	m.poll = time.Millisecond
	m.validity++
	if err := m.Wait(t.Context()); !errors.Is(err, ErrRenumbered) {
		t.Errorf("the poll gives %v", err)
	}
	m = open(t, server.URL)
	server.Renumber(inbox)
	if err := m.Wait(t.Context()); err == nil {
		t.Error("a wait outlived its connection")
	}
	again := open(t, server.URL)
	got := after(t, again, 0, noon.Add(1500*time.Millisecond))
	if again.Validity() == m.Validity() || len(got) != 2 || got[0].Subject != "Invoice 1" {
		t.Errorf("got %+v", got)
	}
}

func TestAMailboxThatCannotBeOpenedSaysWhy(t *testing.T) {
	t.Parallel()
	server := imaptest.Start(t)
	server.Deliver("Invoices", numbered(1))
	_, err := OpenMailbox(t.Context(), Config{URL: server.URL}, "Invoice")
	if err == nil || !strings.Contains(err.Error(), `did you mean "Invoices"`) {
		t.Errorf("a wrong folder gives %v", err)
	}
	_, err = OpenMailbox(t.Context(), Config{URL: strings.Replace(server.URL, "mailbox-", "wrong-", 1)}, "")
	if err == nil || !strings.Contains(err.Error(), "refused the login") || strings.Contains(err.Error(), "wrong-") {
		t.Errorf("a wrong password gives %v", err)
	}
	account, err := newAccount(Config{URL: server.URL})
	must(t, err)
	account.StartTLS = true
	if _, err := account.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "STARTTLS failed") {
		t.Errorf("a server without STARTTLS gives %v", err)
	}
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = OpenMailbox(ctx, Config{URL: "imap://a:b@" + silent.Addr().String()}, "")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a silent server gives %v", err)
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// BenchmarkBacklog reads mails of 20 KB from Dovecot, and reports the most live memory that this adds.
func BenchmarkBacklog(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			server := testenv.Dovecot(b, testenv.DovecotOptions{})
			filler := bytes.Repeat([]byte("12345678\r\n"), 2000)
			server.Preload(b, count, func(i int) []byte { return append(numbered(i), filler...) })
			m, before, most := open(b, server.URL), liveHeap(), int64(0)
			for b.Loop() {
				for message, err := range m.After(b.Context(), 0, time.Time{}) {
					must(b, err)
					if message.UID%250 == 1 {
						most = max(most, liveHeap()-before)
					}
				}
			}
			b.ReportMetric(float64(most)/1e6, "live-MB")
		})
	}
}

// BenchmarkOldMail connects to a folder of old mails in Dovecot, and looks for new ones.
func BenchmarkOldMail(b *testing.B) {
	for _, count := range []int{10, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			server := testenv.Dovecot(b, testenv.DovecotOptions{})
			server.Preload(b, count, numbered)
			b.ReportAllocs()
			report := testenv.ReportCPU(b)
			for b.Loop() {
				m := open(b, server.URL)
				if int(m.Last()) != count || after(b, m, m.Last(), time.Time{}) != nil {
					b.Fatalf("the last UID is %d", m.Last())
				}
				m.Close()
			}
			report()
		})
	}
}

//go:build linux

package campaign

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/imaptest"
	"github.com/werk/werk/journal"
)

var (
	deliveryCount = flag.Int("deliveries", 80, "mails, and as many webhooks, in the campaign on triggers")
	triggerFaults = flag.Int("trigger-faults", 8, "faults to inject into the campaign on triggers")
)

const (
	hookToken = "a-token-of-some-length"
	// pastTheMailboxLease is how long a node stays frozen, so that another takes its mailbox.
	pastTheMailboxLease = 11 * time.Second
)

// triggeredWorkflow has no cap to speak of, and a step that costs nothing.
func triggeredWorkflow(trigger string) string {
	return "trigger: {runs_per_hour: 10000000, " + trigger + "}\nsteps: [{id: a, if: 'false', program: return 1}]\n"
}

func triggerProject(mailboxURL string) map[string]string {
	return map[string]string{
		"integrations/post.yaml": "type: imap\nurl: " + mailboxURL,
		"workflows/intake.yaml":  triggeredWorkflow("mail: {via: post}"),
		"workflows/order.yaml":   triggeredWorkflow("webhook: {secret: " + hookToken + ", signature: token}"),
	}
}

func numberedMail(i int) []byte {
	const form = "From: ada@supplier.example\r\nSubject: %d\r\nMessage-ID: <%d@supplier.example>\r\n\r\n%s"
	return fmt.Appendf(nil, form, i, i, strings.Repeat("A line of an ordinary mail.\r\n", 300))
}

// awaitTriggers returns once a server has looked after both triggers.
func (s *stage) awaitTriggers() {
	s.nodes[0].process.WaitFor(s.t, func() error {
		out, err := s.command("triggers", "--json").Output()
		if err == nil && strings.Count(string(out), `"state":"active"`) != 2 {
			err = fmt.Errorf("the triggers are %s", out)
		}
		return err
	})
}

// awaitRuns returns once as many runs have completed, or when a minute has passed without one.
func awaitRuns(t testing.TB, store *journal.Store, want int) {
	for count, moved := 0, time.Now(); count < want && time.Since(moved) < time.Minute; {
		time.Sleep(100 * time.Millisecond)
		before := count
		must(t, store.DB().QueryRow(`SELECT count(*) FROM werk_runs WHERE status = 'completed'`).Scan(&count))
		if count > before {
			moved = time.Now()
		}
	}
}

// A triggerCampaign sends numbered mails and webhooks to three nodes.
type triggerCampaign struct {
	*campaign
	mailbox  *imaptest.Server
	receipts sync.Map // the run that a webhook was first answered with, by its number
}

func TestTriggerCampaign(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the binary and waits for leases to run out")
	}
	c := &triggerCampaign{campaign: &campaign{T: t, counts: map[string]int{}}, mailbox: imaptest.Start(t)}
	for i := range 20 {
		c.mailbox.DeliverAt("INBOX", numberedMail(-1-i), time.Now().Add(-time.Hour))
	}
	c.stage = newStage(t, build(t), triggerProject(c.mailbox.URL), true, 3)
	c.awaitTriggers()
	time.Sleep(time.Second) // After a renumbering, unread mail from the trigger's first second would be held.

	random, faults := rand.New(rand.NewPCG(*seed, 1)), c.faults()
	var senders errgroup.Group
	senders.SetLimit(32)
	for i, injected := 0, 0; i < *deliveryCount; i++ {
		numbers := []int{i}
		if random.IntN(10) == 0 {
			numbers = append(numbers, i-random.IntN(min(i, 50)+1))
			c.count("redelivered mails, and as many webhooks")
		}
		for _, number := range numbers {
			c.mailbox.Deliver("INBOX", append(fmt.Appendf(nil, "Received: try %d\r\n", i), numberedMail(number)...))
			first := random.IntN(len(c.nodes))
			senders.Go(func() error { return c.post(number, first) })
		}
		time.Sleep(10 * time.Millisecond)
		for ; injected < (i+1)**triggerFaults / *deliveryCount; injected++ {
			faults[injected%len(faults)](c.nodes[random.IntN(len(c.nodes))])
		}
	}
	must(t, senders.Wait())
	c.background.Wait()
	c.auditDeliveries()
	c.report()
}

func (c *triggerCampaign) faults() []fault {
	counted := func(name string, inject func()) fault {
		return func(*node) {
			inject()
			c.count("fault: " + name)
		}
	}
	kill := func(n *node) { c.kill(n, false) }
	return []fault{
		kill,
		counted("mailbox connections dropped", c.mailbox.DropConnections),
		counted("files edited", c.edit),
		counted("database connections dropped", c.proxy.drop),
		counted("UIDVALIDITY changed", func() { c.mailbox.Renumber("INBOX") }),
		c.restart,
		kill,
		c.freezeForLong,
	}
}

func (c *triggerCampaign) edit() {
	for _, name := range []string{"intake.yaml", "order.yaml"} {
		file, err := os.OpenFile(filepath.Join(c.dir, "workflows", name), os.O_APPEND|os.O_WRONLY, 0)
		must(c.T, err)
		_, err = file.WriteString("# edited\n")
		must(c.T, err)
		must(c.T, file.Close())
	}
}

func (c *triggerCampaign) freezeForLong(n *node) {
	n.turn.Lock()
	n.process.Signal(syscall.SIGSTOP)
	c.background.Go(func() {
		defer n.turn.Unlock()
		time.Sleep(pastTheMailboxLease)
		n.process.Signal(syscall.SIGCONT)
		c.count("fault: node frozen past its lease")
	})
}

// post goes from node to node until one has taken the webhook, as a sender behind a load balancer does.
func (c *triggerCampaign) post(number, first int) error {
	for try := range 300 {
		run, err := postWebhook(c.nodes[(first+try)%len(c.nodes)], number)
		if err != nil {
			time.Sleep(100 * time.Millisecond)
			continue
		}
		if run == "" { // it is stored, and its run is yet to start
			return nil
		}
		if earlier, _ := c.receipts.LoadOrStore(number, run); earlier != run {
			c.breaks("webhook %d was answered with %s and with %s", number, earlier, run)
		}
		return nil
	}
	return fmt.Errorf("no node takes webhook %d", number)
}

var hookClient = &http.Client{Timeout: 3 * time.Second}

func postWebhook(n *node, number int) (run string, _ error) {
	body := strings.NewReader(fmt.Sprintf(`{"id":%d}`, number))
	request, err := http.NewRequest(http.MethodPost, "http://"+n.address+"/api/v1/hooks/order", body)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+hookToken)
	response, err := hookClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return "", fmt.Errorf("it answered %s", response.Status)
	}
	var receipt struct{ Run string }
	err = json.NewDecoder(response.Body).Decode(&receipt)
	return receipt.Run, err
}

func (c *triggerCampaign) auditDeliveries() {
	store := c.journal()
	awaitRuns(c.T, store, 2**deliveryCount)
	// A last mail shows that all before it have been read, also those that must start nothing.
	c.mailbox.Deliver("INBOX", numberedMail(*deliveryCount))
	must(c.T, c.post(*deliveryCount, 0))
	total := 2 * (*deliveryCount + 1)
	awaitRuns(c.T, store, total)
	runs, err := store.Runs(c.Context(), werk.RunFilter{})
	must(c.T, err)
	started := map[string]int{}
	for _, run := range runs {
		started[fmt.Sprint(run.Origin, " ", run.Message)]++
		c.count(fmt.Sprintf("runs by %s, %s", run.Origin, run.Status))
		if run.Status != werk.Completed {
			c.breaks("run %s is %s: %s", run.ID, run.Status, run.Text)
		}
	}
	for i := range *deliveryCount + 1 {
		for _, form := range []string{"mail ada@supplier.example: %d", `webhook order {"id":%d}`} {
			if name := fmt.Sprintf(form, i); started[name] != 1 {
				c.breaks("%s has started %d runs", name, started[name])
			}
		}
	}
	if len(runs) != total {
		c.breaks("there are %d runs, want %d", len(runs), total)
	}
}

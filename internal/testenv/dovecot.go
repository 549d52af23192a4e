package testenv

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// The standard account of a Dovecot.
const (
	DovecotUser     = "office@example.com"
	DovecotPassword = "mailbox-password"
)

// DovecotOptions choose what a Dovecot offers beside IMAP with a password.
type DovecotOptions struct {
	TokenInfo string   // a URL that, with a token appended, answers {"email": …}; it turns XOAUTH2 on
	Relay     *Mailbox // gets the mail that is submitted; it turns the submission server on
	// Others are further users with their passwords. Each user then has a
	// mailbox of their own, and Preload does not work.
	Others map[string]string
}

// DovecotServer is a real IMAP server, with the settings of version 2.3.
type DovecotServer struct {
	URL            string // of IMAP, with name and password
	IMAP, SMTP     string // host and port
	dir            string
	user, password string // empty for the standard account
	preloaded      atomic.Int64
}

const dovecotSettings = `
base_dir = %[1]s/run
state_dir = %[1]s/state
log_path = /dev/stderr
listen = 127.0.0.1
ssl = no
disable_plaintext_auth = no
auth_failure_delay = 0
default_internal_user = %[2]s
default_login_user = %[2]s
default_internal_group = %[3]s
first_valid_uid = 1
mail_location = maildir:%[1]s/mail
mail_fsync = never
mail_max_userip_connections = 100
userdb {
  driver = static
  args = uid=%[2]s gid=%[3]s home=%[1]s
}
passdb {
  driver = passwd-file
  mechanisms = plain login
  args = %[1]s/passwords
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = %[4]d
  }
  inet_listener imaps {
    port = 0
  }
}
protocols = imap
`

const dovecotTokens = `
auth_mechanisms = plain xoauth2
passdb {
  driver = oauth2
  mechanisms = xoauth2
  args = %s/oauth2.conf
}
`

const dovecotSubmission = `
protocols = imap submission
hostname = mail.example.com
submission_relay_host = 127.0.0.1
submission_relay_port = %s
service submission-login {
  chroot =
  inet_listener submission {
    port = %d
  }
}
`

// Dovecot starts an IMAP server for this test.
func Dovecot(t testing.TB, options DovecotOptions) *DovecotServer {
	t.Helper()
	program := Need(t, "dovecot", "apt-get install dovecot-imapd dovecot-submissiond", "/usr/sbin")
	dir, err := os.MkdirTemp("", "werk-dovecot-") // A test's own folder is closed to other users.
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	imapPort, smtpPort := FreePort(t), FreePort(t)
	name, group := unprivilegedNames(t)
	settings := fmt.Sprintf(dovecotSettings, dir, name, group, imapPort)
	if options.Others != nil {
		settings += fmt.Sprintf("mail_location = maildir:%s/mail/%%u\n", dir)
	}
	if options.TokenInfo != "" {
		settings += fmt.Sprintf(dovecotTokens, dir)
	}
	if options.Relay != nil {
		relay, err := url.Parse(options.Relay.URL)
		must(t, err)
		settings += fmt.Sprintf(dovecotSubmission, relay.Port(), smtpPort)
	}
	for file, text := range map[string]string{
		"dovecot.conf": settings,
		"passwords":    DovecotUser + ":{PLAIN}" + DovecotPassword + "\n" + passwordLines(options.Others, "{PLAIN}"),
		"oauth2.conf":  "tokeninfo_url = " + options.TokenInfo + "\nusername_attribute = email\n",
	} {
		must(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644))
	}
	command := unprivileged(t, dir, exec.Command(program, "-F", "-c", filepath.Join(dir, "dovecot.conf")))
	process := Start(t, command)
	process.WaitForPort(t, imapPort)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(process.Output())
		}
	})
	address := url.URL{Scheme: "imap", User: url.UserPassword(DovecotUser, DovecotPassword), Host: loopback(imapPort)}
	return &DovecotServer{URL: address.String(), IMAP: address.Host, SMTP: loopback(smtpPort), dir: dir}
}

// As returns the server for calls that are made as another user.
func (s *DovecotServer) As(user, password string) *DovecotServer {
	return &DovecotServer{IMAP: s.IMAP, SMTP: s.SMTP, user: user, password: password}
}

func unprivilegedNames(t testing.TB) (name, group string) {
	account, err := user.Current()
	if os.Geteuid() == 0 {
		account, err = user.Lookup("nobody")
	}
	must(t, err)
	primary, err := user.LookupGroupId(account.Gid)
	must(t, err)
	return account.Username, primary.Name
}

// Client returns a connection that is logged in, as a person's mail program would be.
func (s *DovecotServer) Client(t testing.TB) *imapclient.Client {
	t.Helper()
	client, err := imapclient.DialInsecure(s.IMAP, nil)
	must(t, err)
	t.Cleanup(func() { client.Close() })
	must(t, client.Login(cmp.Or(s.user, DovecotUser), cmp.Or(s.password, DovecotPassword)).Wait())
	return client
}

// Deliver puts mails into a folder, which it makes if need be.
func (s *DovecotServer) Deliver(t testing.TB, folder string, mails ...[]byte) {
	t.Helper()
	client := s.Client(t)
	defer client.Close()
	_ = client.Create(folder, nil).Wait() // It fails if the folder exists.
	for _, raw := range mails {
		command := client.Append(folder, int64(len(raw)), nil)
		_, err := command.Write(raw)
		must(t, err)
		must(t, command.Close())
		_, err = command.Wait()
		must(t, err)
	}
}

// Preload writes many mails straight into the inbox's files, which is far quicker than to deliver them.
func (s *DovecotServer) Preload(t testing.TB, count int, mail func(i int) []byte) {
	t.Helper()
	s.Count(t, "INBOX") // Dovecot makes the folder.
	for i := range count {
		raw := mail(i)
		name := strconv.FormatInt(1_000_000_000+s.preloaded.Add(1), 10) + ".test,S=" + strconv.Itoa(len(raw)) + ":2,"
		must(t, os.WriteFile(filepath.Join(s.dir, "mail", "cur", name), raw, 0o644))
	}
	s.Count(t, "INBOX") // Dovecot indexes them.
}

// Count returns the number of mails in a folder, or zero if there is no such folder.
func (s *DovecotServer) Count(t testing.TB, folder string) int {
	t.Helper()
	client := s.Client(t)
	defer client.Close()
	selected, err := client.Select(folder, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return 0
	}
	return int(selected.NumMessages)
}

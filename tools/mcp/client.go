package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/sync/semaphore"

	"github.com/werk/werk/personal"
)

// A list is fetched again after listLife even if the server announces no change.
// A server that cannot be reached is tried again sooner, at growing intervals.
const listLife, firstRetry = 5 * time.Minute, 2 * time.Second

var (
	errClosed   = errors.New("the client is closed")
	errPersonal = errors.New("the server has personal accounts, so each user connects to it for themselves")
)

// A Client is the link to one server. It connects when it is first used, and
// again whenever the connection is lost. It is safe for concurrent use.
type Client struct {
	name       string
	config     Config
	authorizer auth.OAuthHandler
	life       context.Context // ends with Close
	end        context.CancelFunc
	// users is set on the client of a server with personal accounts. login
	// is set on the client of each of its users.
	users *users
	login func() *personal.Login

	connecting *semaphore.Weighted // guards conn
	conn       *connection
	sessions   sync.WaitGroup

	listing   *semaphore.Weighted // guards listed, renewal and pause
	listed    []json.RawMessage
	renewal   *time.Timer
	pause     time.Duration
	catalogue atomic.Pointer[Catalogue]
	changed   atomic.Bool // the server may have other tools now

	parked sync.Map // flights that wait for a person, by Call.Key
}

// NewClient checks the configuration. The name goes before that of each tool.
func NewClient(name string, config Config) (*Client, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	if config.Timeout == 0 {
		config.Timeout = time.Minute
	}
	c := newClient(name, config)
	if config.Personal != "" {
		c.users = newUsers(c)
		return c, nil
	}
	var err error
	c.authorizer, err = config.authorizer()
	return c, err
}

func newClient(name string, config Config) *Client {
	c := &Client{name: name, config: config, connecting: semaphore.NewWeighted(1), listing: semaphore.NewWeighted(1)}
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

// Catalogue returns the same pointer until the server's tools change. Only the
// first use and an announced change make it wait for the server.
func (c *Client) Catalogue(ctx context.Context) *Catalogue {
	if known := c.Last(); known != nil && !c.changed.Load() {
		return known
	}
	return c.refresh(ctx, false)
}

// Last returns the latest catalogue without asking the server, or nil.
func (c *Client) Last() *Catalogue { return c.catalogue.Load() }

// doubt notes that the catalogue may be out of date.
func (c *Client) doubt() {
	c.changed.Store(true)
	if c.config.OnChange != nil && c.Last() != nil {
		c.config.OnChange()
	}
}

// Refresh asks the server for its tools now.
func (c *Client) Refresh(ctx context.Context) *Catalogue { return c.refresh(ctx, true) }

func (c *Client) refresh(ctx context.Context, always bool) *Catalogue {
	if c.users != nil {
		return &Catalogue{Err: errPersonal}
	}
	if err := c.listing.Acquire(ctx, 1); err != nil {
		return &Catalogue{Err: err}
	}
	defer c.listing.Release(1)
	known := c.catalogue.Load()
	if known != nil && !always && !c.changed.Load() {
		return known
	}
	listed, err := c.list(ctx)
	if ctx.Err() != nil {
		c.changed.Store(true)
		if c.config.OnChange != nil {
			c.config.OnChange() // so that nobody keeps this answer
		}
		return &Catalogue{Err: ctx.Err()}
	}
	wait := listLife
	c.pause = min(max(2*c.pause, firstRetry), listLife)
	if err != nil {
		c.changed.Store(false)
		listed, wait = c.listed, c.pause
	} else {
		c.pause = 0
	}
	if c.renewal != nil {
		c.renewal.Stop()
	}
	if c.life.Err() == nil {
		c.renewal = time.AfterFunc(wait, func() { c.Refresh(context.Background()) })
	}
	if known != nil && fmt.Sprint(err) == fmt.Sprint(known.Err) && reflect.DeepEqual(listed, c.listed) {
		return known
	}
	c.listed = listed
	c.catalogue.Store(c.importTools(listed, err))
	if known != nil && c.config.OnChange != nil {
		c.config.OnChange()
	}
	return c.Last()
}

func (c *Client) list(ctx context.Context) (listed []json.RawMessage, err error) {
	limit := min(c.config.Timeout, time.Minute)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	for range 2 {
		var conn *connection
		conn, err = c.connect(ctx)
		if err != nil {
			break
		}
		c.changed.Store(false)
		listed, err = conn.listTools(ctx)
		if err == nil || errors.Is(ctx.Err(), context.Canceled) {
			break
		}
		conn.retire() // also one that no longer answers
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %s", limit)
	}
	return listed, err
}

// connect returns the open connection, or opens one.
func (c *Client) connect(ctx context.Context) (*connection, error) {
	if err := c.connecting.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.connecting.Release(1)
	if c.life.Err() != nil {
		return nil, errClosed
	}
	if c.conn != nil && c.config.URL == "" && c.conn.suspect.Swap(false) && !c.conn.answers(c.life) {
		c.conn.replace()
	}
	if c.conn != nil && !c.conn.broken.Load() {
		return c.conn, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	probe := probeTimeout
	if c.config.URL != "" {
		probe = 0
	}
	conn, err := c.dial(ctx, c.authorizer, min(probe, c.config.Timeout/3))
	if err != nil {
		return nil, err
	}
	c.conn = conn
	c.doubt()
	stop := context.AfterFunc(c.life, conn.close)
	c.sessions.Go(func() {
		_ = conn.session.Wait()
		stop()
		conn.close()
	})
	return conn, nil
}

// connectToCall also has a new HTTP session list the tools, from which the SDK
// learns the arguments that it must repeat in headers.
func (c *Client) connectToCall(ctx context.Context) (*connection, error) {
	conn, err := c.connect(ctx)
	if err != nil || c.config.URL == "" || conn.session.InitializeResult().ProtocolVersion < newestProtocol {
		return conn, err
	}
	c.Catalogue(ctx)
	return c.connect(ctx)
}

// Close breaks off the calls that are under way, and returns when the server's
// program, with all that it started, has been ended.
func (c *Client) Close() error {
	if c.users != nil {
		c.users.close()
	}
	var abandoned sync.WaitGroup
	for key := range c.parked.Range {
		if f, ok := c.parked.LoadAndDelete(key); ok {
			abandoned.Go(f.(*flight).abandon)
		}
	}
	abandoned.Wait()
	c.end()
	_ = c.connecting.Acquire(context.Background(), 1)
	c.connecting.Release(1)
	c.sessions.Wait()
	c.Disconnect()
	return nil
}

// Disconnect ends the session, and with it the server's program, once the calls
// that are under way have ended. A later call connects again.
func (c *Client) Disconnect() {
	if c.users != nil {
		c.users.each(func(client *userClient) { client.Disconnect() })
	}
	_ = c.listing.Acquire(context.Background(), 1)
	defer c.listing.Release(1)
	if c.renewal != nil {
		c.renewal.Stop()
	}
	_ = c.connecting.Acquire(context.Background(), 1)
	defer c.connecting.Release(1)
	if c.conn != nil {
		c.conn.retire()
	}
}

package mcp

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/personal"
	"github.com/werk/werk/personal/sqlstore"
)

func TestAUsersClientEndsWithTheirAccount(t *testing.T) {
	usual := accountCheck
	accountCheck = time.Millisecond
	t.Cleanup(func() { accountCheck = usual })
	d, ctx := &desk{TB: t}, t.Context()
	server := sdk.NewServer(&sdk.Implementation{Name: "tracker"}, nil)
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(web.Close)
	journal, err := sqlite.Open(ctx, filepath.Join(t.TempDir(), "werk.db"))
	d.check(err)
	t.Cleanup(func() { journal.Close() })
	store, err := sqlstore.Open(ctx, journal)
	d.check(err)
	d.connect(Config{URL: web.URL, Personal: Personal(personal.Bearer), Vault: &personal.Vault{
		Store: func(context.Context) (personal.Store, error) { return store, nil },
		Key:   func() (string, error) { return strings.Repeat("key", 11), nil },
	}})
	users := d.client.users
	for _, user := range []string{"ada", "bob"} {
		_, err := users.system.Connect(ctx, werk.User{ID: user}, personal.Credentials{Token: user})
		d.check(err)
		d.client.CatalogueFor(ctx, user)
	}
	adas := users.byUser["ada"]
	t.Cleanup(func() { adas.Close() })
	session := adas.conn.session

	d.check(store.Erase(ctx, "ada"))
	_ = session.Wait()
	var left []*userClient
	users.each(func(client *userClient) { left = append(left, client) })
	if len(left) != 1 || left[0] == adas {
		t.Errorf("%d clients are left, want only Bob's", len(left))
	}
}

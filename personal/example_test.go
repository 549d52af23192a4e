package personal_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/werk/werk"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/personal"
	"github.com/werk/werk/personal/sqlstore"
	"github.com/werk/werk/werktest"
)

// A call waits until its user has connected an account, and then goes on with it.
func ExampleSystem() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "werk")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	journal, err := sqlite.Open(ctx, filepath.Join(dir, "werk.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer journal.Close()
	store, err := sqlstore.Open(ctx, journal)
	if err != nil {
		log.Fatal(err)
	}
	vault := &personal.Vault{
		Store: func(context.Context) (personal.Store, error) { return store, nil },
		Key:   func() (string, error) { return personal.KeyFile(filepath.Join(dir, "connections.key")) },
	}

	crm := &personal.System{Name: "crm", Method: personal.Basic, Address: "https://crm.example.com", Vault: vault}
	tool := crm.Bind(werk.NewTool("list_my_customers", "Lists the user's customers.", werk.Read,
		func(ctx context.Context, _ struct{}) ([]string, error) {
			credentials, err := personal.LoginFrom(ctx).Credentials(ctx)
			if err != nil {
				return nil, err
			}
			return fetchCustomers(credentials.Username, credentials.Password)
		}))

	model := werktest.Script(werktest.Call("list_my_customers", `{}`), werktest.Say("You have one customer."))
	agent := &werk.Agent{Name: "sales", Model: model, Tools: []werk.Tool{tool}}
	runner := werk.NewRunner(werk.Config{Agents: werk.Agents(agent), Journal: journal})
	user := werk.User{ID: "u1"}
	run, _ := runner.Start(ctx, werk.Task{Agent: "sales", Message: "Who are my customers?", User: user})
	run, _ = runner.Advance(ctx, run.ID)
	fmt.Println(run.Status, "-", run.Pending[0].Kind, run.Pending[0].Connect.Host)

	if _, err := crm.Connect(ctx, user, personal.Credentials{Username: "ada", Password: "her password"}); err != nil {
		log.Fatal(err)
	}
	waited, _ := runner.Connected(ctx, user, "crm")
	run, _ = runner.Resume(ctx, waited[0])
	fmt.Println(run.Status, "-", run.Text)
	// Output:
	// waiting - connect crm.example.com
	// logging in as ada
	// completed - You have one customer.
}

func fetchCustomers(username, _ string) ([]string, error) {
	fmt.Println("logging in as", username)
	return []string{"Meyer"}, nil
}

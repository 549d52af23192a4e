package systems

import (
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/testenv"
)

// A database is a real server, on which the test acts as its superuser.
type database struct {
	*office
	db      *sql.DB
	address string // without a user
}

func (d database) exec(statements ...string) {
	d.Helper()
	for _, statement := range statements {
		_, err := d.db.Exec(statement)
		d.must(err)
	}
}

func openDatabase(o *office, driver, native, dsn string) database {
	db, err := sql.Open(driver, native)
	o.must(err)
	o.Cleanup(func() { _ = db.Close() })
	address, err := url.Parse(dsn)
	o.must(err)
	address.User = nil
	return database{o, db, address.String()}
}

// startPostgres returns a server that asks the user reader for the password awkward.
func startPostgres(o *office) database {
	dsn := testenv.Postgres(o)
	d := openDatabase(o, "pgx", dsn, dsn)
	d.exec("CREATE USER reader PASSWORD $pw$"+awkward+"$pw$",
		"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader")
	var rules string
	o.must(d.db.QueryRow("SHOW hba_file").Scan(&rules))
	const text = "host all reader 127.0.0.1/32 scram-sha-256\nhost all werk 127.0.0.1/32 trust\n"
	o.must(os.WriteFile(rules, []byte(text), 0o600))
	d.exec("SELECT pg_reload_conf()", "SELECT pg_sleep(0.2)")
	return d
}

func startMariaDB(o *office) database {
	dsn := testenv.MariaDB(o)
	d := openDatabase(o, "mysql", strings.NewReplacer("mysql://root@", "root@tcp(", "/werk", ")/werk").Replace(dsn), dsn)
	password := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(awkward)
	d.exec("CREATE USER reader@localhost IDENTIFIED BY '"+password+"'", "GRANT SELECT ON werk.* TO reader@localhost")
	return d
}

func TestADatabaseFromAddingToRemoving(t *testing.T) {
	for name, start := range map[string]func(*office) database{"werk": startPostgres, "root": startMariaDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOffice(t, map[string]string{".env": "SYSTEM_SHOP_PASSWORD=an-older-secret-1\n"})
			d := start(o)
			form := Form{Kind: "database", Name: "shop", URL: d.address, Username: "reader", Secret: awkward}
			o.fails(form, "system_no_tables")
			d.exec("CREATE TABLE customers (id INT PRIMARY KEY, name TEXT)",
				"CREATE TABLE orders (id INT PRIMARY KEY, buyer INT, FOREIGN KEY (buyer) REFERENCES customers (id))")
			const comment = "'Paid ones ${HOME} {{ user.id }}'"
			if name == "root" {
				d.exec("ALTER TABLE orders COMMENT " + comment)
			} else {
				d.exec("COMMENT ON TABLE orders IS " + comment)
			}
			wrong := form
			wrong.Secret = "not-the-password"
			o.fails(wrong, loginRefused)
			wrong = form
			wrong.URL = strings.NewReplacer("/test", "/other", "/werk", "/other").Replace(d.address)
			o.fails(wrong, "system_unknown_database")
			wrong.URL = strings.Split(d.address, ":")[0] + fmt.Sprintf("://127.0.0.1:%d/shop", testenv.FreePort(t))
			o.fails(wrong, "system_port_closed")
			superuser := o.try(Form{Kind: "database", Name: "shop", URL: d.address, Username: name})
			if free := superuser.Tools[0]; free.Chosen || free.Blocked.Code != "system_account_reaches_files" {
				t.Errorf("a superuser is offered %+v", free)
			}

			o.contains(o.add(form).Diff, "reader:${SYSTEM_SHOP_PASSWORD_2}@127.0.0.1", "+.env", "# the small one")
			o.hasTools("find_customers find_orders query_shop")
			o.passesStrictLint()
			agent, err := o.folder.Agent(t.Context(), "desk", project.Operator)
			o.must(err)
			o.contains(agent.Tools[2].Description, "references customers.id", "Paid ones")
			if info, _ := os.Stat(filepath.Join(o.dir, ".env")); info.Mode().Perm() != 0o600 {
				t.Errorf(".env has the mode %v", info.Mode())
			}

			before := o.read(".env")
			if err := o.setSecret("SYSTEM_SHOP_PASSWORD_2", "mistyped"); codeOf(err) != loginRefused || o.read(".env") != before {
				t.Errorf("a wrong password gives %v", err)
			}
			o.must(o.setSecret("SYSTEM_SHOP_PASSWORD_2", awkward))
			if failure := Test(t.Context(), o.folder.Project(), o.system("integrations", "shop")); failure != nil {
				t.Error(failure)
			}

			file := "integrations/shop.yaml"
			o.write(file, strings.Replace(o.read(file), "Finds rows of orders", "Finds our orders", 1))
			o.folder.Refresh(true)
			o.choose(o.system("integrations", "shop"), "find_orders")
			o.choose(o.system("integrations", "shop"), "find_orders", "find_customers")
			o.hasTools("find_customers find_orders")
			o.contains(o.read(file), "Finds our orders")

			d.exec("CREATE TABLE users (id INT, password_hash TEXT)")
			form.Name = "second"
			if keys := chosenKeys(o.try(form)); !slices.Equal(keys, []string{"find_customers_second", "find_orders_second", "find_users"}) {
				t.Errorf("beside a password and another system, %v are chosen", keys)
			}

			o.apply(func(set *change.Set) error { return Remove(set, o.system("integrations", "shop")) })
			o.hasTools("")
			if left := o.read(".env") + o.read(file); left != "SYSTEM_SHOP_PASSWORD=an-older-secret-1\n" {
				t.Errorf("%q is left", left)
			}
		})
	}
}

func TestADatabaseWithManyTables(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil)
	d := startPostgres(o)
	keys := []string{"query_shop"}
	for i := range 30 {
		d.exec(fmt.Sprintf("CREATE TABLE t%02d (id INT PRIMARY KEY, name TEXT)", i))
		keys = append(keys, fmt.Sprintf("find_t%02d", i))
	}
	o.add(Form{Kind: "database", Name: "shop", URL: d.address, Username: "reader", Secret: awkward})
	o.hasTools("query_shop")
	o.write("integrations/shop.yaml", o.read("integrations/shop.yaml")+"    max_rows: 20 # That is enough.\n")
	o.folder.Refresh(true)
	o.choose(o.system("integrations", "shop"), keys...)
	o.hasTools(strings.Join(keys[1:], " ") + " query_shop")
	o.passesStrictLint()
	o.choose(o.system("integrations", "shop"), keys[:2]...)
	o.hasTools("find_t00 query_shop")
	o.contains(o.read("integrations/shop.yaml"), "max_rows: 20 # That is enough.")

	d.exec("CREATE TABLE werk_events (id INT)")
	if free := o.try(Form{Kind: "database", Name: "own", URL: d.address, Username: "reader", Secret: awkward}).Tools[0]; free.Blocked == nil {
		t.Error("a free query is offered on werk's own journal")
	}
}

// askForPasswords plays a PostgreSQL server that asks for a password in the clear, and refuses it.
func askForPasswords(t *testing.T) (address string, got chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	got = make(chan string, 10)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			server := pgproto3.NewBackend(conn, conn)
			_, _ = server.ReceiveStartupMessage()
			server.Send(&pgproto3.AuthenticationCleartextPassword{})
			_ = server.Flush()
			message, _ := server.Receive()
			if password, ok := message.(*pgproto3.PasswordMessage); ok {
				got <- password.Password
				server.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "28P01", Message: "not " + password.Password})
			}
			_ = server.Flush()
			_ = conn.Close()
		}
	}()
	return listener.Addr().String(), got
}

func TestPostgreSQLGetsNoCredentialOfTheHost(t *testing.T) {
	o := newOffice(t, map[string]string{"home/.pgpass": "*:*:*:*:from-pgpass\n", "home/services": "[a]\npassword=from-service\n"})
	t.Setenv("HOME", filepath.Join(o.dir, "home"))
	address, got := askForPasswords(t)
	form := Form{Kind: "database", Name: "shop", URL: "postgres://u@" + address + "/shop?sslmode=disable"}
	for _, variable := range [][2]string{
		{"PGPASSFILE", filepath.Join(o.dir, "home/.pgpass")},
		{"PGPASSWORD", "from-the-environment"},
		{"PGSERVICEFILE", filepath.Join(o.dir, "home/services")},
		{"PGSERVICE", "a"},
	} {
		t.Setenv(variable[0], variable[1])
		o.fails(form, loginRefused)
		if password := <-got; password != "" {
			t.Errorf("with %s, the server got %q", variable[0], password)
		}
	}
	form.Secret = awkward + "\n"
	o.fails(form, loginRefused)
	if password := <-got; password != form.Secret {
		t.Errorf("the server got %q", password)
	}
}

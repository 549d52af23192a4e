package testenv

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	_ "github.com/go-sql-driver/mysql" // registers "mysql"
	"github.com/jackc/pgx/v5"
)

// Postgres starts a PostgreSQL server for this test and returns the URL of an
// empty database. Subtests share one server through StartPostgres.
func Postgres(t testing.TB) string {
	t.Helper()
	return StartPostgres(t).Database(t)
}

// PostgresServer is a throwaway PostgreSQL server.
type PostgresServer struct {
	owner     testing.TB
	bin, dir  string
	port      int
	settings  []string
	process   *Process
	databases atomic.Int64
}

// StartPostgres starts a server that lives as long as t. It runs without
// fsync unless settings, each "name=value", say otherwise.
func StartPostgres(t testing.TB, settings ...string) *PostgresServer {
	t.Helper()
	return StartPostgresIn(t, "", settings...)
}

// StartPostgresIn is StartPostgres with its data below parent, unless that is empty.
func StartPostgresIn(t testing.TB, parent string, settings ...string) *PostgresServer {
	t.Helper()
	initdb := Need(t, "initdb", "apt-get install postgresql", "/usr/lib/postgresql/*/bin")
	s := &PostgresServer{owner: t, bin: filepath.Dir(initdb), dir: serverDir(t, parent), port: FreePort(t)}
	s.settings = append([]string{"listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"}, settings...)
	create := exec.Command(initdb, "-D", "data", "-U", "werk", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	run(t, unprivileged(t, s.dir, create))
	s.Start()
	return s
}

// Start starts the server again after Stop, with its data and on its port.
func (s *PostgresServer) Start() {
	args := []string{"-D", "data", "-p", strconv.Itoa(s.port)}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	s.process = Start(s.owner, unprivileged(s.owner, s.dir, exec.Command(filepath.Join(s.bin, "postgres"), args...)))
	s.process.WaitFor(s.owner, func() error { return s.exec("SELECT 1") })
}

// Stop shuts the server down and drops its connections.
func (s *PostgresServer) Stop() { s.process.Stop() }

// Database creates an empty database and returns its URL.
func (s *PostgresServer) Database(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	must(t, s.exec("CREATE DATABASE "+name))
	return s.url(name)
}

func (s *PostgresServer) url(database string) string {
	return fmt.Sprintf("postgres://werk@%s/%s?sslmode=disable", loopback(s.port), database)
}

func (s *PostgresServer) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// MariaDB starts a MariaDB server for this test and returns the mysql:// URL
// of an empty database.
func MariaDB(t testing.TB) string {
	t.Helper()
	const install = "apt-get install mariadb-server"
	server, setup := Need(t, "mariadbd", install, "/usr/sbin"), Need(t, "mariadb-install-db", install)
	dir, port := serverDir(t, ""), FreePort(t)
	common := []string{
		"--no-defaults", "--datadir=" + filepath.Join(dir, "data"),
		"--innodb-log-file-size=4M", "--innodb-flush-method=nosync",
	}
	create := exec.Command(setup, append(common, "--auth-root-authentication-method=normal", "--skip-test-db")...)
	run(t, unprivileged(t, dir, create))
	process := Start(t, unprivileged(t, dir, exec.Command(server, append(common,
		"--bind-address=127.0.0.1", "--port="+strconv.Itoa(port), "--socket="+filepath.Join(dir, "socket"))...)))
	t.Cleanup(process.Kill) // it ignores an interrupt
	db, err := sql.Open("mysql", "root@tcp("+loopback(port)+")/")
	must(t, err)
	defer db.Close()
	process.WaitFor(t, db.Ping)
	_, err = db.Exec("CREATE DATABASE werk CHARACTER SET utf8mb4")
	must(t, err)
	return "mysql://root@" + loopback(port) + "/werk"
}

// serverDir is used in place of t.TempDir, whose parent only its owner may enter.
func serverDir(t testing.TB, parent string) string {
	t.Helper()
	dir, err := os.MkdirTemp(parent, "werk-db-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

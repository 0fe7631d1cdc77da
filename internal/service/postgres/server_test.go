package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func acquire(t testing.TB, home string) *Server {
	t.Helper()
	s, err := Acquire(t.Context(), home)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { release(t, s) })
	return s
}

func release(t testing.TB, s *Server) {
	t.Helper()
	if err := s.Release(); err != nil {
		t.Error(err)
	}
}

// query returns the first value of the last statement, or the error, as text.
func query(t *testing.T, s *Server, sql string) string {
	conn, err := pgx.Connect(t.Context(), s.URL())
	if err != nil {
		return err.Error()
	}
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	if err != nil {
		return err.Error()
	}
	return string(results[len(results)-1].Rows[0][0])
}

func TestLifeCycle(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "it's a home, 100% & more", strings.Repeat("long", 40))
	if err := os.Chmod(filepath.Dir(t.TempDir()), 0o700); err != nil {
		t.Fatal(err)
	}
	servers := make([]*Server, 4)
	var group sync.WaitGroup
	for i := range servers {
		group.Go(func() {
			var err error
			if servers[i], err = Acquire(t.Context(), home); err != nil {
				t.Error(err)
			}
		})
	}
	if group.Wait(); t.Failed() {
		return
	}
	last, f := servers[0], servers[0].folder
	for _, s := range servers[1:] {
		release(t, s)
	}
	const safety = `CREATE TABLE kept AS SELECT 7 AS n; SELECT string_agg(setting, '|' ORDER BY name) FROM pg_settings
		WHERE name IN ('fsync', 'full_page_writes', 'listen_addresses', 'synchronous_commit')`
	if got := query(t, last, safety); got != "on|on||on" {
		t.Errorf("durability and listening settings: %s", got)
	}
	if info, err := os.Stat(f.data()); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder is open to others: %v, %v", info, err)
	}
	psql, _ := Program("psql")
	if out, err := exec.Command(psql, "-XAtc", "TABLE kept", last.URL()).CombinedOutput(); string(out) != "7\n" {
		t.Errorf("psql: %s, %v", out, err)
	}
	if release(t, last); f.locked(serverLock) {
		t.Fatal("the server outlived its last user")
	}

	t.Run("pinned", func(t *testing.T) { testPin(t, home) })
	t.Run("killed", func(t *testing.T) { testKill(t, home) })
	t.Run("stale process ID", func(t *testing.T) {
		rewrite(t, f, "postmaster.pid", fmt.Sprintln(os.Getpid()))
		acquire(t, home)
	})
	t.Run("bad setting", func(t *testing.T) {
		rewrite(t, f, "postgresql.auto.conf", "shared_buffers = lots\n")
		wantRefusal(t, home, "contains errors")
	})
	t.Run("another major version", func(t *testing.T) {
		rewrite(t, f, "PG_VERSION", "9.6\n")
		wantRefusal(t, home, "install postgresql-9.6")
	})
}

func testPin(t *testing.T, home string) {
	s := acquire(t, home)
	if err := s.Pin(); err != nil {
		t.Fatal(err)
	}
	release(t, s)
	if got := query(t, s, "TABLE kept"); got != "7" {
		t.Errorf("pinned server: %s", got)
	}
	s = acquire(t, home)
	if stopped, err := Unpin(t.Context(), home); stopped || err != nil {
		t.Errorf("Unpin of a server in use = %v, %v", stopped, err)
	}
	if release(t, s); s.folder.locked(serverLock) {
		t.Error("the server outlived its pin")
	}
}

func testKill(t *testing.T, home string) {
	s := acquire(t, home)
	const addRow = "INSERT INTO numbered DEFAULT VALUES RETURNING id > 1"
	query(t, s, "CREATE TABLE numbered (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY); "+addRow)
	query(t, s, addRow)
	query(t, s, "UPDATE kept SET n = 8 RETURNING n")
	pid := s.folder.postmaster()
	if pid == 0 {
		t.Fatal("no server process")
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); query(t, s, "TABLE kept") != "8"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(query(t, s, "TABLE kept"))
		}
	}
	if got := query(t, s, addRow); got != "t" {
		t.Errorf("a new row after the crash: %s", got)
	}
}

func rewrite(t *testing.T, f *folder, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(f.data(), name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, home, want string) {
	t.Helper()
	s, err := Acquire(t.Context(), home)
	if err == nil {
		release(t, s)
	}
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line with %q", err, want)
	}
}

// TestKilledCommand runs itself as a command that is killed while it holds the server. Under
// root that command is an ordinary user's, so root also gets to adopt another user's server.
func TestKilledCommand(t *testing.T) {
	if home := os.Getenv("DOOMED_HOME"); home != "" {
		query(t, acquire(t, home), "CREATE TABLE kept AS SELECT 7 AS n; TABLE kept")
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	t.Parallel()
	home := t.TempDir()
	cmd := exec.Command("/proc/self/exe", "-test.run=^TestKilledCommand$")
	cmd.Dir, cmd.Env = "/", append(os.Environ(), "DOOMED_HOME="+home)
	if isRoot() {
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		if err := errors.Join(os.Chown(home, nobody, nobody), os.Chmod(filepath.Dir(home), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("%v: %s", err, out)
	}
	s := acquire(t, home)
	if got := query(t, s, "TABLE kept"); got != "7" {
		t.Errorf("after the kill: %s", got)
	}
	if release(t, s); s.folder.locked(serverLock) {
		t.Error("the orphaned server is still running")
	}
}

func BenchmarkAcquire(b *testing.B) {
	existing := b.TempDir()
	release(b, acquire(b, existing))
	for name, home := range map[string]func() string{"new": b.TempDir, "existing": func() string { return existing }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				release(b, acquire(b, home()))
			}
		})
	}
}

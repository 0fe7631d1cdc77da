package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	logFile = "server.log"
	// patience covers crash recovery, or a last checkpoint, on a slow disk.
	patience = 5 * time.Minute
)

// ensureRunning returns once the server accepts connections. The caller has the turn.
func (f *folder) ensureRunning(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("not ready after %v: see %s", patience, logFile))
	defer cancel()
	if err := f.linkSocket(); err != nil {
		return err
	}
	started := false
	// A start takes milliseconds and a recovery minutes, so the pause grows slowly.
	for pause := pollInterval; ; pause = min(pause+pause/8, time.Second) {
		if ok, err := f.accepting(ctx); ok || err != nil {
			return err
		}
		switch alive, err := f.tryLock(serverLock, syscall.LOCK_EX); {
		case errors.Is(err, syscall.EWOULDBLOCK): // starting, or the last of a dead server is leaving
		case err != nil:
			return err
		case started:
			unlock(alive)
			return f.loggedFailure("PostgreSQL did not start")
		default:
			err := f.start(alive)
			alive.Close() // the lock stays with the server
			if err != nil {
				return err
			}
			started = true
			pause = pollInterval
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (f *folder) start(alive *os.File) error {
	_ = os.Rename(f.path(logFile), f.path(logFile+".old")) // there is none the first time
	log, err := f.open(logFile, os.O_APPEND)
	if err != nil {
		return err
	}
	defer log.Close()

	if _, err := os.Lstat(f.data()); errors.Is(err, os.ErrNotExist) {
		if err := f.create(alive, log); err != nil {
			return err
		}
	}
	major, err := os.ReadFile(filepath.Join(f.data(), "PG_VERSION"))
	if err != nil {
		return err
	}
	program, err := serverFor(strings.TrimSpace(string(major)))
	if err != nil {
		return err
	}
	if f.postmaster() == 0 {
		// PostgreSQL would take a zombie, or a reused process ID, for a running server.
		_ = os.Remove(filepath.Join(f.data(), "postmaster.pid"))
		_ = os.Remove(filepath.Join(f.data(), ".s.PGSQL."+port+".lock"))
	}
	// With a minimal log, a crash rewinds any sequence that was used in the transaction that made it, as migrations do.
	cmd, err := spawn(program, f.data(), alive, log, "-p", port, "--wal_level=replica",
		"--listen_addresses=", "--unix_socket_directories=.", "--unix_socket_permissions=0700")
	if err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // leave no zombie
	return nil
}

// stop asks for a fast shutdown, which is a clean one, and waits for it. The caller has the turn.
func (f *folder) stop() error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), patience, fmt.Errorf("still running after %v: see %s", patience, logFile))
	defer cancel()
	for signalled := false; f.locked(serverLock); {
		if pid := f.postmaster(); pid != 0 && !signalled {
			if err := syscall.Kill(pid, syscall.SIGINT); err != nil && !errors.Is(err, syscall.ESRCH) {
				return fmt.Errorf("stopping PostgreSQL: %w", err)
			}
			signalled = true
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	f.unlinkSocket()
	return nil
}

// postmaster returns the ID of the server's main process, or 0 if the one on record is gone.
func (f *folder) postmaster() int {
	record, _ := os.ReadFile(filepath.Join(f.data(), "postmaster.pid"))
	line, _, _ := strings.Cut(string(record), "\n")
	pid, err := strconv.Atoi(line)
	if err != nil || pid <= 0 {
		return 0
	}
	// A server works in its data folder, which tells it from a process that has inherited its ID.
	cwd, err := os.Stat(fmt.Sprintf("/proc/%d/cwd", pid))
	if errors.Is(err, os.ErrPermission) {
		// Root in a container may not look there; the process's owner is the next best sign.
		process, _ := ownerOf(fmt.Sprintf("/proc/%d", pid))
		if owner, err := ownerOf(f.data()); err == nil && process.uid == owner.uid {
			return pid
		}
	}
	if data, _ := os.Stat(f.data()); !os.SameFile(cwd, data) {
		return 0
	}
	return pid
}

var complaint = regexp.MustCompile(`(?:FATAL|PANIC|error): +(.*)`)

// loggedFailure returns an error that quotes the log's last complaint.
func (f *folder) loggedFailure(what string) error {
	log, _ := os.ReadFile(f.path(logFile))
	cause := ""
	for _, match := range complaint.FindAllSubmatch(log, -1) {
		if line := string(match[1]); !strings.HasPrefix(line, "the database system is") { // our own knocking
			cause = ": " + line
		}
	}
	return fmt.Errorf("%s%s (see %s)", what, cause, logFile)
}

package decode

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/forecastd/forecastd/ingest/internal/dataset"
)

// patience is how long a worker may spend on one file without a word. Damage can make HDF5 loop for ever.
const patience = 15 * time.Minute

// A process is a worker at the far end of a socket, which is its standard input. Its output
// is discarded: the C libraries print what they also return as errors.
type process struct {
	cmd     *exec.Cmd
	conn    net.Conn
	in      *bufio.Reader
	decoder *gob.Decoder
	encoder *gob.Encoder
}

func startProcess(command []string, spec Spec) (*process, error) {
	near, far, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer near.Close()
	defer far.Close()
	conn, err := net.FileConn(near)
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(command[0], command[1:]...), conn: conn, in: bufio.NewReader(conn), encoder: gob.NewEncoder(conn)}
	p.decoder = gob.NewDecoder(p.in)
	p.cmd.Stdin = far
	// A worker uses one processor. Without a spare, the runtime would keep waking to take it back from long calls into C.
	p.cmd.Env = append(os.Environ(), "OPENBLAS_NUM_THREADS=1", "GOMAXPROCS=2", "GOGC=50")
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the parent, and must not look like damage
	if err := p.cmd.Start(); err != nil {
		_ = conn.Close()
		return nil, err
	}
	_ = far.Close() // so that a worker's death ends the write below
	if err := p.encoder.Encode(spec); err != nil {
		return nil, fmt.Errorf("%w (%w)", err, p.stop())
	}
	return p, nil
}

func socketPair() (near, far *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	for _, end := range ends {
		syscall.CloseOnExec(end)
		_ = syscall.SetsockoptInt(end, syscall.SOL_SOCKET, syscall.SO_SNDBUF, 4<<20) // only for speed
	}
	return os.NewFile(uintptr(ends[0]), "worker"), os.NewFile(uintptr(ends[1]), "pool"), nil
}

// ask returns the answer to a request or, with an error, the file that was being read.
func (p *process) ask(ctx context.Context, req request, buffer []float32) (r reply, reading string, err error) {
	defer context.AfterFunc(ctx, func() { _ = p.conn.Close() })()
	reading = req.Path
	for err = p.encoder.Encode(req); err == nil; reading = r.Reading {
		_ = p.conn.SetReadDeadline(time.Now().Add(patience)) // on a closed socket, the read fails too
		r = reply{}
		if err = p.decoder.Decode(&r); err != nil {
			break
		}
		if r.Reading == "" {
			r.values = slices.Grow(buffer[:0], r.Values)[:r.Values]
			_, err = io.ReadFull(p.in, dataset.Cast[byte](r.values))
			break
		}
	}
	return r, reading, err
}

// stop ends the worker, which has nothing to save, and returns how it died.
func (p *process) stop() error {
	_ = p.cmd.Process.Kill()
	_ = p.conn.Close()
	return p.cmd.Wait()
}

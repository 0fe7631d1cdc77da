// Package parallel spreads independent pieces of computation over the processors.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers returns how many goroutines [For] uses for n pieces, so that callers can size their scratch space.
func Workers(n int) int { return max(1, min(n, runtime.GOMAXPROCS(0))) }

// working counts the goroutines that are in a call of [For].
var working atomic.Int32

// IsBusy reports whether calls of [For] have every processor. To spread out more work would then only add waiting.
func IsBusy() bool { return int(working.Load()) >= runtime.GOMAXPROCS(0) }

// Reserve asks a library to leave the processors to the goroutines of a call of [For], until release is called.
// Only an init function may set it.
var Reserve = func() (release func()) { return func() {} }

// For calls do for each i in [0, n), and stops early at the first error or when ctx ends.
// Calls that share a worker number never overlap. A panic in do is raised again in the
// caller's goroutine, where it can be recovered.
func For(ctx context.Context, n int, do func(worker, i int) error) error {
	return ForAtMost(ctx, n, n, do)
}

// ForAtMost is [For] with a limit on the calls that overlap.
func ForAtMost(ctx context.Context, n, limit int, do func(worker, i int) error) error {
	var (
		next     atomic.Int64
		failed   atomic.Pointer[error]
		panicked atomic.Pointer[any]
	)
	work := func(worker int) {
		working.Add(1)
		defer working.Add(-1)
		defer next.Store(int64(n)) // whatever ends one worker ends the others
		defer func() {
			if cause := recover(); cause != nil {
				panicked.Store(new(cause))
			}
		}()
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			err := ctx.Err()
			if err == nil {
				err = do(worker, i)
			}
			if err != nil {
				failed.CompareAndSwap(nil, new(err))
				return
			}
		}
	}
	workers := Workers(min(n, limit))
	if workers > 1 {
		defer Reserve()()
	}
	// The caller works too, which spares it the wait for a thread to wake.
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
	if err := failed.Load(); err != nil {
		return *err
	}
	return nil
}

// Each is [For] for work that cannot fail and is too short to cancel.
func Each(n int, do func(worker, i int)) {
	_ = For(context.Background(), n, func(worker, i int) error {
		do(worker, i)
		return nil
	})
}

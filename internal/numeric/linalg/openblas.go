//go:build cgo

package linalg

/*
#cgo LDFLAGS: -lopenblas -ldl
#define _GNU_SOURCE
#include <dlfcn.h>

char *openblas_get_config(void);
char *openblas_get_corename(void);
int openblas_get_parallel(void);
int openblas_get_num_threads(void);
void openblas_set_num_threads(int);

// These exist only in builds that have a thread pool, or kernels for several processors.
int blas_thread_shutdown_(void) __attribute__((weak));
void gotoblas_dynamic_quit(void) __attribute__((weak));
void gotoblas_dynamic_init(void) __attribute__((weak));

static void stop_threads(void) {
	openblas_set_num_threads(1);
	if (blas_thread_shutdown_) blas_thread_shutdown_();
}

// OpenMP is linked only by way of OpenBLAS, so its function is looked up at run time.
static void (*omp_set_threads)(int);

static int find_openmp(void) {
	omp_set_threads = dlsym(RTLD_DEFAULT, "omp_set_num_threads");
	return omp_set_threads != 0;
}

static void stop_openmp_on_this_thread(void) { omp_set_threads(1); }

static void choose_core_again(void) {
	if (gotoblas_dynamic_quit && gotoblas_dynamic_init) {
		gotoblas_dynamic_quit();
		gotoblas_dynamic_init();
	}
}
*/
import "C"

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"
	"gonum.org/v1/netlib/blas/netlib"

	"github.com/forecastd/forecastd/internal/numeric/parallel"
)

// library is the BLAS. Calls to it, and to LAPACK, go between acquire and release.
var library netlib.Implementation

// The builds of OpenBLAS, as openblas_get_parallel numbers them.
const (
	serialBuild = iota
	pthreadBuild
	openMPBuild
)

var (
	build      = int(C.openblas_get_parallel())
	serialLock sync.Mutex
	stopOpenMP bool
)

// acquire makes a call into OpenBLAS safe on this goroutine.
func acquire() {
	switch {
	case build == serialBuild: // it hands out its workspaces without a lock
		serialLock.Lock()
	case stopOpenMP: // its thread count belongs to each thread of the system, and goroutines move between those
		runtime.LockOSThread()
		C.stop_openmp_on_this_thread()
	}
}

// release ends what acquire began.
func release() {
	switch {
	case build == serialBuild:
		serialLock.Unlock()
	case stopOpenMP:
		runtime.UnlockOSThread()
	}
}

func libraryThreads() int { return int(C.openblas_get_num_threads()) }

func init() {
	if build == pthreadBuild {
		parallel.Reserve = pauseThreads
	}
}

// pauses counts those that have not ended, and holds how many threads OpenBLAS had before the first.
var pauses struct {
	sync.Mutex
	count, threads int
}

// pauseThreads has OpenBLAS work on its callers' threads alone, until resume is called. Goroutines that
// each make small calls would otherwise queue for its pool, which can make a fit twenty times slower.
func pauseThreads() (resume func()) {
	pauses.Lock()
	defer pauses.Unlock()
	if pauses.count++; pauses.count == 1 {
		if pauses.threads = libraryThreads(); pauses.threads > 1 {
			C.openblas_set_num_threads(1)
		}
	}
	return resumeThreads
}

func resumeThreads() {
	pauses.Lock()
	defer pauses.Unlock()
	if pauses.count--; pauses.count == 0 && pauses.threads > 1 {
		C.openblas_set_num_threads(C.int(pauses.threads))
	}
}

// configureLibrary stops OpenBLAS's threads, and returns how many it had.
func configureLibrary() int {
	threads := libraryThreads()
	C.stop_threads()
	stopOpenMP = build == openMPBuild && C.find_openmp() != 0
	correctCore()
	return threads
}

// correctCore helps an OpenBLAS that is older than the processor. It then falls back on kernels
// from before AVX, which are several times slower.
func correctCore() {
	const variable = "OPENBLAS_CORETYPE"
	fallbacks := []string{"Prescott", "Barcelona", "Opteron", "Katmai", "Unknown"}
	if os.Getenv(variable) != "" || !cpu.X86.HasAVX2 || !cpu.X86.HasFMA || !slices.Contains(fallbacks, core()) {
		return
	}
	name := "Haswell"
	if cpu.X86.HasAVX512VL && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ {
		name = "SkylakeX"
	}
	os.Setenv(variable, name)
	C.choose_core_again()
	os.Unsetenv(variable)
}

func core() string { return C.GoString(C.openblas_get_corename()) }

// Library names the BLAS in use, such as "OpenBLAS 0.3.21 (Haswell)".
func Library() string {
	config := strings.Fields(C.GoString(C.openblas_get_config()))
	return strings.Join(config[:min(2, len(config))], " ") + " (" + core() + ")"
}

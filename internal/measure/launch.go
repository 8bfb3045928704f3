//go:build linux && cgo

package measure

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Launch describes this process as srun or mpirun started it.
type Launch struct {
	// Node is the launcher's name for the node, or else the host name.
	Node string
	// Rank is "" without a launcher.
	Rank      string
	localRank int
}

// ThisLaunch reads the launcher's variables. Slurm's come last, since another launcher inside a Slurm job inherits them.
func ThisLaunch() Launch {
	host, _ := os.Hostname()
	return launchOf(os.Getenv, host)
}

func launchOf(env func(string) string, host string) Launch {
	rank := cmp.Or(env("OMPI_COMM_WORLD_RANK"), env("PMIX_RANK"), env("PMI_RANK"), env("PALS_RANKID"), env("FLUX_TASK_RANK"))
	local, _ := strconv.Atoi(cmp.Or(env("OMPI_COMM_WORLD_LOCAL_RANK"), env("MPI_LOCALRANKID"), env("PALS_LOCAL_RANKID"), env("FLUX_TASK_LOCAL_ID"), env("SLURM_LOCALID")))
	// MPICH copies the batch host's SLURMD_NODENAME to every rank. So under another launcher it
	// counts only as a way to spell the host name.
	node := host
	if name := env("SLURMD_NODENAME"); name != "" && (rank == "" || strings.HasPrefix(host+".", name+".")) {
		node = name
	}
	return Launch{Node: node, Rank: cmp.Or(rank, env("SLURM_PROCID")), localRank: max(local, 0)}
}

// AwaitTurn returns once no other rank of this user is measuring on the node, because
// ranks share cores and memory even when each has a GPU. It calls waiting once if it must wait.
//
// The lock is the name of an abstract socket, which leaves no file and is released when its process ends.
func (l Launch) AwaitTurn(ctx context.Context, waiting func()) (release func(), err error) {
	if l.Rank == "" {
		return func() {}, nil
	}
	lock, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	release = func() { unix.Close(lock) }
	name := &unix.SockaddrUnix{Name: fmt.Sprintf("@accelbench-%d-%x", os.Getuid(), sha256.Sum256([]byte(l.Node)))}
	for tries := 0; ; tries++ {
		err := unix.Bind(lock, name)
		if err == nil {
			return release, nil
		}
		if !errors.Is(err, unix.EADDRINUSE) {
			release()
			return nil, fmt.Errorf("wait for the node's other ranks: %w", err)
		}
		if tries == 0 {
			waiting()
		}
		select {
		case <-ctx.Done():
			release()
			return nil, context.Cause(ctx)
		case <-time.After(250 * time.Millisecond):
		}
	}
}

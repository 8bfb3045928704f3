//go:build linux && cgo

package peers

import (
	"errors"
	"testing"

	"github.com/accelbench/accelbench/bench"
)

// refuser is an Env whose new peer refuses every message.
type refuser struct {
	bench.Env
	closed bool
}

func (r *refuser) NewPeer(...string) (bench.Peer, error) { return r, nil }

func (r *refuser) Call(bench.Message) (bench.Message, error) {
	return bench.Message{}, errors.ErrUnsupported
}

func (r *refuser) Close() error {
	r.closed = true
	return nil
}

func TestANewPeerEndsAfterARefusal(t *testing.T) {
	env := new(refuser)
	if _, err := AskNew(env, bench.Message{}); !errors.Is(err, errors.ErrUnsupported) || !env.closed {
		t.Errorf("got the error %v, and closed is %v", err, env.closed)
	}
}

//go:build linux && cgo

package bench

import (
	"errors"

	"github.com/accelbench/accelbench/report/record"
)

// askPeer has the peer try something that may crash it, and reports what happened.
// The peer answers with the finding's value as Op and its detail as Data.
func askPeer(env Env) (record.Finding, error) {
	peer, err := env.Peer()
	if err != nil {
		return record.Finding{}, err
	}
	answer, err := peer.Call(Message{})
	if errors.Is(err, ErrCrashed) {
		return record.Finding{Status: record.Info, Value: "crashes", Detail: err.Error()}, nil
	}
	return record.Finding{Status: record.Info, Value: answer.Op, Detail: string(answer.Data)}, err
}

func refused(err error) Message { return Message{Op: "refused", Data: []byte(err.Error())} }

// askNewPeer sends one message to a process that lives for that alone.
func askNewPeer(env Env, message Message, variables ...string) (Message, error) {
	peer, err := env.NewPeer(variables...)
	if err != nil {
		return Message{}, err
	}
	reply, err := peer.Call(message)
	if err != nil {
		return Message{}, err
	}
	return reply, peer.Close()
}

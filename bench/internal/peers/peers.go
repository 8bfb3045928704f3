//go:build linux && cgo

// Package peers puts questions to a second process.
package peers

import (
	"cmp"
	"errors"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/report/record"
)

// Ask has the peer try something that may crash it, and reports what happened.
// The peer answers with the finding's value as Op and its detail as Data.
func Ask(env bench.Env) (record.Finding, error) {
	peer, err := env.Peer()
	if err != nil {
		return record.Finding{}, err
	}
	answer, err := peer.Call(bench.Message{})
	if errors.Is(err, bench.ErrCrashed) {
		return record.Finding{Status: record.Info, Value: "crashes", Detail: err.Error()}, nil
	}
	return record.Finding{Status: record.Info, Value: answer.Op, Detail: string(answer.Data)}, err
}

// Refused is the answer to Ask of a peer whose driver returned an error.
func Refused(err error) bench.Message { return bench.Message{Op: "refused", Data: []byte(err.Error())} }

// AnswerWith returns a Peer function that needs no set-up and ignores what its messages hold.
func AnswerWith(answer func(bench.Env) (bench.Message, error)) func(bench.Env) (bench.Handler, error) {
	return func(env bench.Env) (bench.Handler, error) {
		return func(bench.Message) (bench.Message, error) { return answer(env) }, nil
	}
}

// TimeReply is the answer of a peer that has timed some operations.
func TimeReply(elapsed time.Duration) bench.Message {
	return bench.Message{Words: []uint64{uint64(elapsed)}}
}

// TimeIn takes the results of a call to a peer that answers with TimeReply.
func TimeIn(reply bench.Message, err error) (time.Duration, error) {
	if err != nil {
		return 0, err
	}
	return time.Duration(reply.Words[0]), nil
}

// AskNew starts a process, sends it one message and ends it.
func AskNew(env bench.Env, message bench.Message, variables ...string) (bench.Message, error) {
	peer, err := env.NewPeer(variables...)
	if err != nil {
		return bench.Message{}, err
	}
	// Also after a refusal, since its driver may go on writing into a cache that the caller removes.
	reply, err := peer.Call(message)
	return reply, cmp.Or(err, peer.Close())
}

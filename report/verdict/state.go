package verdict

import "github.com/accelbench/accelbench/report/record"

type State int

const (
	Open State = iota
	Settled
	LooksWorse
)

func IsLook(n int) bool { return n&(n-1) == 0 }

func States(old, new *record.Run, options Options) map[string]State { return nil }

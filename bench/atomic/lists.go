//go:build linux && cgo

package atomic

// #include "sharing.h"
import "C"

import (
	"fmt"
	"math/rand/v2"
	"unsafe"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

const (
	listCount  = 256
	listLength = C.SHARE_LIST_LENGTH
	listNodes  = listCount * listLength
)

// linkedLists is the buffer of lists.h.
type linkedLists struct {
	nodes   [listNodes]struct{ value, next uint32 }
	digests [listCount]uint32
}

// walk returns the digest of a list's values, and how many nodes it has, up to one too many.
func (l *linkedLists) walk(list uint32, visit func(node uint32)) (digest uint32, length int) {
	for node := list; node < listNodes && length <= listLength; node = l.nodes[node].next {
		visit(node)
		digest, length = digest*31+l.nodes[node].value, length+1
	}
	return digest, length
}

// shuffle links the nodes at random, leaving each list its first.
func (l *linkedLists) shuffle() {
	others := rand.Perm(listNodes - listCount)
	for list := range listCount {
		node := list
		for _, other := range others[list*(listLength-1):][:listLength-1] {
			l.nodes[node].next, node = uint32(listCount+other), listCount+other
		}
		l.nodes[node].next = listNodes
	}
	for node := range l.nodes {
		l.nodes[node].value = rand.Uint32()
	}
}

// checkLists has each side walk, in place and with no copy, the lists that the other built.
func checkLists(env bench.Env) (record.Finding, error) {
	kernel, err := env.Kernel(catalog.Lists)
	if err != nil {
		return record.Finding{}, err
	}
	buffer, err := mem.Allocate(env, env.Memory(), uint64(unsafe.Sizeof(linkedLists{})))
	if err != nil {
		return record.Finding{}, err
	}
	lists, salt := (*linkedLists)(buffer.Host), rand.Uint32()
	run := func(build uint32) error {
		return dispatch.LaunchAndWait(kernel, env.Memory(), buffer, listCount/catalog.Lists.GroupSize, [4]uint32{build, salt})
	}
	broken := func(detail string) (record.Finding, error) {
		return record.Finding{Status: record.Fail, Value: "lists broken", Detail: detail}, nil
	}

	lists.shuffle()
	var want [listCount]uint32
	for list := range want {
		want[list], _ = lists.walk(uint32(list), func(uint32) {})
		lists.digests[list] = ^want[list]
	}
	if err := run(0); err != nil {
		return record.Finding{}, err
	}
	for list, digest := range lists.digests {
		if digest != want[list] {
			return broken(fmt.Sprintf("expected the device to find digest %#x along the host's list %d, but it found %#x", want[list], list, digest))
		}
	}

	if err := run(1); err != nil {
		return record.Finding{}, err
	}
	var seen [listNodes]bool
	for list := range uint32(listCount) {
		sound := 0
		_, length := lists.walk(list, func(node uint32) {
			if !seen[node] && lists.nodes[node].value == (salt+node)*shareScatter {
				sound++
			}
			seen[node] = true
		})
		if length != listLength || sound != listLength {
			return broken(fmt.Sprintf("expected %d nodes in the device's list %d, but the host found %d, of which %d were right", listLength, list, length, sound))
		}
	}
	return record.Finding{Status: record.Pass, Value: "walked both ways", Detail: fmt.Sprintf("%d lists of %d nodes each way", listCount, listLength)}, nil
}

package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A NodeDevice is one of the devices that the family Node ran on.
type NodeDevice struct {
	// Index is the value of device=, from= and to= in names.
	Index int    `json:"index"`
	Bus   string `json:"bus,omitempty"`
	// Links says, by the other device's index, which way this one's copies take.
	Links map[int]string `json:"links"`
}

// ThroughHost is the link of two devices that cannot reach each other's memory.
const ThroughHost = "through the host"

// nodeKeys are the keys of a name that hold a device's index.
var nodeKeys = []string{"device", "from", "to"}

// DevicesOf returns the device, or the two devices, that one of accelbench's own names gives by index.
func DevicesOf(name string) (indexes []string) {
	if !strings.HasPrefix(name, "Node/") {
		return nil
	}
	for _, key := range nodeKeys {
		if index := Key(name, key); index != "" {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// DeviceKeys returns the end of a name for one device or for a pair.
func DeviceKeys[Index int | string](indexes ...Index) string {
	if len(indexes) == 1 {
		return fmt.Sprintf("device=%v", indexes[0])
	}
	return fmt.Sprintf("from=%v/to=%v", indexes[0], indexes[1])
}

// WithoutDevices returns a name without what DeviceKeys added.
func WithoutDevices(name string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(name, "/"), func(part string) bool {
		key, _, _ := strings.Cut(part, "=")
		return slices.Contains(nodeKeys, key)
	}), "/")
}

// NodeDevice returns the device of the node with an index as DevicesOf gives it, or the zero value.
func (d Device) NodeDevice(index string) NodeDevice {
	if at := slices.IndexFunc(d.Node, func(n NodeDevice) bool { return strconv.Itoa(n.Index) == index }); at >= 0 {
		return d.Node[at]
	}
	return NodeDevice{}
}

// LinkOf returns the link of the pair in a name, or "".
func (d Device) LinkOf(name string) string {
	ends := DevicesOf(name)
	if len(ends) != 2 {
		return ""
	}
	return d.NodeDevice(ends[0]).Links[d.NodeDevice(ends[1]).Index]
}

package pci

import (
	"maps"
	"testing"
	"testing/fstest"
)

func TestDescribe(t *testing.T) {
	slots := fstest.MapFS{
		"0000:3b:00.0/current_link_speed": {Data: []byte("16.0 GT/s PCIe\n")},
		"0000:3b:00.0/current_link_width": {Data: []byte("16\n")},
		"0000:00:02.0/current_link_speed": {Data: []byte("Unknown\n")},
		"0000:00:02.0/current_link_width": {Data: []byte("0\n")},
	}
	for _, want := range []map[string]string{
		{"bus": "0000:3b:00.0", "link": "16.0 GT/s PCIe x16"},
		{"bus": "0000:00:02.0"},
		{"bus": "0001:00:00.0"},
	} {
		got := map[string]string{}
		if describe(slots, got, want["bus"]); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

package facts

import (
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestSlots(t *testing.T) {
	defer func(real string) { Sysfs = real }(Sysfs)
	Sysfs = t.TempDir()
	if err := os.CopyFS(Sysfs+"/bus/pci/devices", fstest.MapFS{
		"0000:3b:00.0/vendor":             {Data: []byte("0x1002\n")},
		"0000:3b:00.0/device":             {Data: []byte("0x740f\n")},
		"0000:3b:00.0/current_link_speed": {Data: []byte("16.0 GT/s PCIe\n")},
		"0000:3b:00.0/current_link_width": {Data: []byte("16\n")},
		"0000:00:02.0/current_link_speed": {Data: []byte("Unknown\n")},
		"0000:00:02.0/current_link_width": {Data: []byte("0\n")},
	}); err != nil {
		t.Fatal(err)
	}
	for slot, want := range map[Slot]map[string]string{
		SlotAt(0, 0x3b, 0, 0): {"bus": "0000:3b:00.0", "id": "1002:740f", "link": "16.0 GT/s PCIe x16"},
		SlotAt(0, 0, 2, 0):    {"bus": "0000:00:02.0", "id": ""},
		SlotAt(1, 0, 0, 7):    {"bus": "0001:00:00.7", "id": ""},
	} {
		got := map[string]string{"id": slot.ID()}
		if slot.Describe(got); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestThrottle(t *testing.T) {
	for bits, want := range map[uint64]string{0: "", 4: "heat", 5: "power, heat", 0x13: "power, 0x12"} {
		if got := strings.Join(Throttle(bits, map[uint64]string{1: "power", 4: "heat"}), ", "); got != want {
			t.Errorf("%#x reads %q, want %q", bits, got, want)
		}
	}
}

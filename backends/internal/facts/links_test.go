package facts

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLinks(t *testing.T) {
	defer func(real string) { Sysfs = real }(Sysfs)
	Sysfs = t.TempDir()
	write := func(path, text string) {
		path = filepath.Join(Sysfs, path)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	write("bus/pci/devices/none", "")
	slot := func(bus uint32, above, numa string) Slot {
		s := SlotAt(0, bus, 0, 0)
		folder := filepath.Join("devices", above, string(s))
		write(folder+"/numa_node", numa)
		if err := os.Symlink("../../../"+folder, filepath.Join(Sysfs, "bus/pci/devices", string(s))); err != nil {
			t.Fatal(err)
		}
		return s
	}
	first := slot(3, "pci0000:00/0000:00:01.0/0000:01:00.0/0000:02:00.0", "0")
	second := slot(4, "pci0000:00/0000:00:01.0/0000:01:00.0/0000:02:01.0", "0")
	third, far := slot(5, "pci0000:00/0000:00:02.0", "0"), slot(0x81, "pci0000:80/0000:80:01.0", "1")
	for other, want := range map[Slot]string{second: "PCIe switch", third: "PCIe root", far: "PCIe across NUMA nodes", "absent": "PCIe"} {
		if got := PCIeLink(first, other); got != want {
			t.Errorf("to %s: got %q, want %q", other, got, want)
		}
	}

	const nodes = "class/kfd/kfd/topology/nodes/"
	for node, location := range map[string]string{"2": "768", "3": "1024", "4": "1280", "5": "33024"} {
		write(nodes+node+"/properties", "simd_count 440\nlocation_id "+location+"\ndomain 0\n")
	}
	write(nodes+"2/io_links/0/properties", "type 2\nnode_to 5\nweight 20\n")
	write(nodes+"2/io_links/1/properties", "type 11\nnode_to 3\nweight 15\nmax_bandwidth 200000\n")
	write(nodes+"2/io_links/2/properties", "type 11\nnode_to 4\nweight 30\nmax_bandwidth 0\n")
	for other, want := range map[Slot]string{second: "XGMI, 200 GB/s", third: "XGMI, 2 hops", far: ""} {
		if got := XGMILink(first, other); got != want {
			t.Errorf("to %s: got %q, want %q", other, got, want)
		}
	}
}

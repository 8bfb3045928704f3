package values

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"strings"
)

var (
	numPyType  = regexp.MustCompile(`['"]descr['"] *: *['"]([<>|=]?)([iu][1248]|f[248]|c8|c16)['"]`)
	numPyShape = regexp.MustCompile(`['"]shape['"] *: *\(([\d, L]{0,200})\)`)
	numPyOrder = regexp.MustCompile(`['"]fortran_order['"] *: *True`)
)

// readNumPy returns nil unless data is a .npy file of plain numbers. A complex number counts as two.
func readNumPy(data []byte) *Output {
	rest, ok := bytes.CutPrefix(data, []byte("\x93NUMPY"))
	if !ok || len(rest) < 6 {
		return nil
	}
	start, length := 4, uint64(binary.LittleEndian.Uint16(rest[2:]))
	if major := rest[0]; major > 1 {
		start, length = 6, uint64(binary.LittleEndian.Uint32(rest[2:]))
	}
	if rest = rest[start:]; length > uint64(len(rest)) {
		return nil
	}
	header := string(rest[:length])
	element, shape := numPyType.FindStringSubmatch(header), numPyShape.FindStringSubmatch(header)
	if element == nil || shape == nil {
		return nil
	}
	var order binary.ByteOrder = binary.LittleEndian
	if element[1] == ">" {
		order = binary.BigEndian
	}
	name := strings.NewReplacer("c8", "f4", "c16", "f8").Replace(element[2])
	o := readArray(data, rest[length:], name[0], int(name[1]-'0'), order)
	o.layout += " of shape (" + strings.Trim(strings.ReplaceAll(shape[1], " ", ""), ",") + ")"
	if numPyOrder.MatchString(header) {
		o.layout += " in Fortran's order"
	}
	return o
}

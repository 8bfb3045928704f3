package spirv

const opCapability = 17

// Capabilities returns the numbers of the capabilities that the module declares.
func Capabilities(data []byte) ([]uint32, error) {
	m, err := parse(data)
	if err != nil {
		return nil, err
	}
	var declared []uint32
	for at := headerWords; at < len(m.words); at += m.length(at) {
		if m.opcode(at) == opCapability && m.length(at) == 2 {
			declared = append(declared, m.words[at+1])
		}
	}
	return declared, nil
}

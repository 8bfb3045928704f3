package pattern

import "testing"

func TestMatch(t *testing.T) {
	const name = "Alloc/aligned/backend=host/size=1.5"
	for text, want := range map[string]bool{
		"":                         true,
		"^BenchmarkAlloc$/aligned": true,
		"BenchmarkIPC":             false,
		"mark":                     false,
		"loc":                      true,
		"aligned":                  false,
		"/aligned/host":            true,
		"Alloc/(crowded|aligned)":  true,
		"IPC|Alloc/aligned":        true,
		"IPC/open|Alloc/crowded":   false,
		"Alloc/[^/|]+/backend":     true,
		"Alloc////":                false,
		Exactly(name):              true,
		Exactly("Alloc/align"):     false,
		Exactly("Alloc/aligne."):   false,
	} {
		if p, err := Compile(text); err != nil || p.Match(name) != want {
			t.Errorf("%q: want %v (error %v)", text, want, err)
		}
	}
	if _, err := Compile("Alloc/("); err == nil {
		t.Error("an open parenthesis compiled")
	}
}

package machine

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSettingIsTheChoiceInForce(t *testing.T) {
	file := filepath.Join(t.TempDir(), "setting")
	if got := setting(file); got != "" {
		t.Errorf("an absent file reads %q", got)
	}
	for text, want := range map[string]string{"always [madvise] never\n": "madvise", "[always] never\n": "always", "2097152\n": "2097152"} {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := setting(file); got != want {
			t.Errorf("%q reads %q, want %q", text, got, want)
		}
	}
}

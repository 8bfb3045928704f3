package private

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/accelbench/accelbench/report/record"
)

// marker returns the function that gives a value its mark. A plain hash of a short password could be
// guessed, so the mark depends on a key that no result holds. The key is made only once a value needs it.
func marker() func(value string) string {
	key := sync.OnceValue(userKey)
	return func(value string) string {
		mac := hmac.New(sha256.New, []byte(key()))
		mac.Write([]byte(value))
		return record.Hidden(hex.EncodeToString(mac.Sum(nil)[:6]))
	}
}

// userKey returns the most lasting key that there is, since only marks under one key can be equal.
func userKey() string {
	if key := os.Getenv("ACCELBENCH_KEY"); key != "" {
		return key
	}
	if key := storedKey(); key != "" {
		return key
	}
	// With no home to write to, the kernel's random name for this boot still lets a comparison be resumed.
	if key := readKey("/proc/sys/kernel/random/boot_id"); key != "" {
		return key
	}
	return rand.Text()
}

func readKey(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// storedKey returns the key in the user's configuration, which it makes if there is none, or else "".
func storedKey() string {
	config, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	dir := filepath.Join(config, "accelbench")
	path := filepath.Join(dir, "key")
	if key := readKey(path); key != "" {
		return key
	}
	// A home that does not exist is not made. Any failure shows in the next step.
	os.Mkdir(config, 0o700)
	os.Mkdir(dir, 0o700)
	draft, err := os.CreateTemp(dir, "draft")
	if err != nil {
		return ""
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(rand.Text() + "\n")
	if draft.Close() == nil && err == nil {
		// Of the ranks that start at once on a shared home, one makes the link, and all read its whole key.
		os.Link(draft.Name(), path)
	}
	return readKey(path)
}

package machine

import (
	"os"
	"regexp"
)

var prettyName = regexp.MustCompile(`(?m)^PRETTY_NAME=["']?([^"'\n]*)`)

// Distribution returns the name and version of the Linux distribution, or "".
func Distribution() string {
	text, _ := os.ReadFile("/etc/os-release")
	if found := prettyName.FindSubmatch(text); found != nil {
		return string(found[1])
	}
	return ""
}

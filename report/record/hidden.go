package record

import "strings"

// Hidden returns what a file holds in place of a value that was left out. Equal values have equal marks.
func Hidden(mark string) string { return "(hidden:" + mark + ")" }

// HasHidden reports whether a value was left out of text. Earlier releases wrote no mark.
func HasHidden(text string) bool {
	return strings.Contains(text, "(hidden:") || strings.Contains(text, "(hidden)")
}

// Anonymized reports whether accelbench took the names of the node, the user and all folders out of the run.
func (h *Header) Anonymized() bool { return h.Format > 0 && h.Tool != "" && h.Node == "" }

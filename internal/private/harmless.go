package private

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	// A number may have a unit, or be a version. It is too short for an account's or a card's, and is no address.
	number = `(?:[-+]?\d{1,12}(?:\.\d{1,9}){0,2}(?:[eE][-+]?\d{1,3})?(?:[kKMGT]i?B?|[num]?s|[Bmh%])?|0x[[:xdigit:]]{1,8}|(?i:true|false|on|off|yes|no))`
	// A word is a driver's name for a mode, as in LAZY or pthread, or NVIDIA's for one card.
	word = `(?:[a-z][a-z_-]{0,31}|[A-Z][A-Z_]{0,31}|(?:GPU|MIG)-[0-9a-f-]{8,36})`
	// A tunable is one entry in the settings of an allocator or of the C library.
	tunable = `(?:[a-z][a-z0-9_.]*[=:](?:` + number + `|` + word + `))`
)

func listOf(item, separator string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + item + `(?:` + separator + item + `)*)?$`)
}

var (
	numbers  = listOf(number, `[,x]`)
	words    = listOf(`(?:`+word+`|`+number+`)`, `[, ]`)
	tunables = listOf(tunable, `[,:]`)

	// After one dash, what follows the first letter may be a value, as in mysql's -pPASSWORD.
	flagName      = regexp.MustCompile(`^(--?|-[a-zA-Z]\d{0,2}|--[a-z][\w.-]{0,39})$`)
	flagWithValue = regexp.MustCompile(`(?s)^(--?[a-z][\w.-]{0,39})=(.*)$`)
	variableName  = regexp.MustCompile(`^[a-zA-Z_]\w*$`)
	functionName  = regexp.MustCompile(`^[a-zA-Z_]+(/|$)`)
	library       = regexp.MustCompile(`\.(so(\.\d+)*|icd|json)$`)

	secretName = regexp.MustCompile(`TOKEN|SECRET|PASS(WORD|WD|PHRASE|CODE|KEY|_?\d*$)|PWD|CREDENTIAL|_KEY|APIKEY|AUTH|(^|_)(PIN|OTP|PW)$|^_P$`)
	// modeName ends the name of a variable that chooses among a driver's own modes or devices.
	modeName = regexp.MustCompile(`_(ARCH|ARCH_LIST|COMPILER|CPU_NAME|DEBUG|DEVICES?|DISABLE|ENABLE|FEATURES|HIERARCHY|ICD|LEVEL|LOADING|` +
		`METHOD|MODE|ORDER|OVERRIDE|PERF|PERFTEST|PLATFORM|POLICY|RUNTIME|TYPE)$`)
)

// IsSecret reports whether the name of a variable or a flag suggests a credential, so that even a number is left out.
// It is never the reason to keep a value. Compilers have passes and caches have bypasses, so not every "pass" is a password.
func IsSecret(name string) bool {
	return secretName.MatchString(strings.NewReplacer("BYPASS", "", "-", "_").Replace(strings.ToUpper(name)))
}

// asksForSecret reports whether an argument is a flag whose value, the next argument, is a credential.
func asksForSecret(argument string) bool {
	return strings.HasPrefix(argument, "-") && !strings.Contains(argument, "=") && IsSecret(argument)
}

// isNumber also accepts a switch, a list of numbers, and nothing at all.
func isNumber(value string) bool { return numbers.MatchString(value) }

// isSetting reports whether a known variable's value only chooses among the driver's own modes.
func isSetting(key, value string) bool {
	if key == "GLIBC_TUNABLES" || key == "MALLOC_CONF" {
		return tunables.MatchString(value)
	}
	return modeName.MatchString(key) && words.MatchString(value)
}

// isPathList reports whether a value holds only local paths, separated by colons.
func isPathList(value string) bool {
	return !strings.ContainsAny(value, "@?=") && !slices.ContainsFunc(filepath.SplitList(value), func(path string) bool {
		return path != "" && path[0] != '/' && path[0] != '.' && !library.MatchString(path)
	})
}

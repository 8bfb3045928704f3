// Package userkernel reads the JSON file that describes a user's own OpenCL kernel and its arguments.
package userkernel

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// A Kernel is a description, with the files that it names already read.
type Kernel struct {
	// Source names the file of OpenCL C, relative to the description.
	Source string `json:"source"`
	Name   string `json:"kernel"`
	Flags  string `json:"flags"`
	// Global and Local are the numbers of work-items in each dimension. Local may be empty.
	Global []uint64 `json:"global"`
	Local  []uint64 `json:"local"`
	Args   []Arg    `json:"args"`
	// Varies says that the output may differ from run to run.
	Varies bool `json:"varies"`

	// Text is the content of Source.
	Text string `json:"-"`
	// Folders are searched for headers: that of Source, and those that Flags named.
	Folders []string `json:"-"`
	// Files are the paths of all that was read.
	Files []string `json:"-"`
	// Digest changes with anything that the description or its files say, but not with where they lie.
	Digest string `json:"-"`
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Load reads and checks a description. Its errors name the file.
func Load(path string) (*Kernel, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	k := &Kernel{Files: []string{path}}
	if err := k.decode(path, data); err != nil {
		return nil, err
	}
	if err := k.prepare(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return k, nil
}

func (k *Kernel) prepare() error {
	switch {
	case k.Source == "":
		return errors.New(`"source" must name a file of OpenCL C`)
	case !identifier.MatchString(k.Name):
		return errors.New(`"kernel" must be the name of the kernel's function`)
	case len(k.Global) < 1 || len(k.Global) > 3 || slices.Contains(k.Global, 0):
		return errors.New(`"global" must list one to three sizes above zero`)
	case len(k.Local) > 0 && len(k.Local) != len(k.Global) || slices.Contains(k.Local, 0):
		return errors.New(`"local" must list as many sizes as "global", all above zero`)
	}
	text, err := k.read(k.Source)
	if err != nil {
		return err
	}
	k.Text = string(text)
	digest := sha256.New()
	fmt.Fprintf(digest, "%q %q %v %v\n", k.Text, k.Flags, k.Global, k.Local)
	k.findFolders()
	k.digestHeaders(digest, append(headersIn(k.Text), fileName.FindAllString(k.Flags, -1)...), k.Folders[0])
	for i := range k.Args {
		a := &k.Args[i]
		if err := a.prepare(k.read); err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
		fmt.Fprintf(digest, "%q %d %q %t %t %d\n%s", a.Type, a.Count, a.Fill, a.Local, a.Output, len(a.data), a.data)
	}
	if !slices.ContainsFunc(k.Args, func(a Arg) bool { return a.Output }) {
		return errors.New(`no argument has "output": true, so there is no result to track`)
	}
	k.Digest = fmt.Sprintf("%.4x", digest.Sum(nil))
	return nil
}

// path returns where a file or folder that the description names lies.
func (k *Kernel) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(k.Files[0]), name)
}

func (k *Kernel) read(name string) ([]byte, error) {
	k.Files = append(k.Files, k.path(name))
	return os.ReadFile(k.path(name))
}

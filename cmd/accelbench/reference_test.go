package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

const referenceDir = "../../results/reference"

// localPath matches an absolute or home path. A benchmark's name has slashes too, but starts with none.
var localPath = regexp.MustCompile(`(?:[\s"=:(]~?/[\w.-]+/|\.drivers/)[^\s"]*`)

func TestReferenceResultsAreWholeAndAnonymous(t *testing.T) {
	softwareBytes := 0
	err := filepath.WalkDir(referenceDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".txt" {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if found := localPath.Find(data); found != nil {
			t.Errorf("%s holds a local path: %s", path, found)
		}
		software := filepath.Base(filepath.Dir(path)) == "software"
		if software {
			softwareBytes += len(data)
		}
		runs, _, err := record.Load(path, nil)
		for _, run := range runs {
			if run.Partial || len(run.Warnings) > 0 || run.Node != "" {
				t.Errorf("%s: partial %v, node %q, warnings %q", path, run.Partial, run.Node, run.Warnings)
			}
			for _, d := range run.Devices {
				if software && !d.Software && d.Type != "offline" {
					t.Errorf("%s: %s is hardware", path, d.Name)
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if softwareBytes == 0 || softwareBytes > 5_000_000 {
		t.Errorf("the software results take %d bytes", softwareBytes)
	}
}

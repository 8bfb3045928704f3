package private

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

func filter(t *testing.T, options Options, h record.Header) (*Filter, record.Header) {
	t.Setenv("ACCELBENCH_KEY", "for tests")
	options.Steers = regexp.MustCompile(`^(POCL_|CUDA_|LD_|GLIBC_|MALLOC_)`).MatchString
	f, stored := New(options, []record.Header{h})
	return f, stored[0]
}

var mark = regexp.MustCompile(`\(hidden:[0-9a-f]{12}\)`)

func TestSeededSecretsAreLeftOutAndStillDiffer(t *testing.T) {
	forms := []string{"%s", "postgres://user:%s@db.example/x", "https://x.example/?token=%s", "Authorization: Bearer %s", "job --token %s\n--steps=3", "-p%s", "%s==", `{"k":"%s"}`, "\xff%s"}
	places := map[string]func(text string) record.Header{
		"an argument":       func(text string) record.Header { return record.Header{Command: []string{"job", "-H", text}} },
		"a flag's value":    func(text string) record.Header { return record.Header{Command: []string{"job", "--db=" + text}} },
		"a variable":        func(text string) record.Header { return record.Header{Env: map[string]string{"DB": text}} },
		"a known variable":  func(text string) record.Header { return record.Header{Env: map[string]string{"POCL_X": text}} },
		"a variable's name": func(text string) record.Header { return record.Header{Env: map[string]string{text + " ": "1"}} },
		"a job's variable": func(text string) record.Header {
			return record.Header{Command: []string{"job"}, Env: map[string]string{"DB": text}}
		},
		"our own flag": func(text string) record.Header { return record.Header{Flags: []string{"--metric=" + text}} },
	}
	r := rand.New(rand.NewPCG(1, 2))
	for place, header := range places {
		for _, form := range forms {
			for _, options := range []Options{{}, {Anonymize: true}, {Anonymize: true, KeepValues: true}} {
				secret := fmt.Sprintf("Zq%x7", r.Uint64()>>r.IntN(50))
				text := fmt.Sprintf(form, secret)
				f, stored := filter(t, options, header(text))
				all := fmt.Sprint(stored, f.Printed(text))
				if place != "our own flag" {
					all += fmt.Sprint(f.Text("bad "+text), f.Text("bad "+secret+"."), f.Message("bad "+text), f.Message("bad "+secret), f.PrintedName("Fetch/from="+text), f.PrintedName(secret))
					if f.Digest("sha256:1", []byte(secret+"\n")) == "sha256:1" {
						t.Errorf("%s, %q: an output that repeats it has a plain digest", place, text)
					}
				}
				_, same := filter(t, options, header(text))
				_, other := filter(t, options, header(fmt.Sprintf(form, secret+"x")))
				if strings.Contains(all, secret) || !reflect.DeepEqual(stored, same) || reflect.DeepEqual(stored, other) {
					t.Errorf("%s, %q, %+v: got %s\nagain %v\nand for another %v", place, text, options, all, same, other)
				}
				if _, kept := filter(t, Options{KeepValues: true}, header(text)); !reflect.DeepEqual(kept, header(text)) {
					t.Errorf("%s: KeepValues left %v of %q", place, kept, text)
				}
			}
		}
	}
}

func TestArguments(t *testing.T) {
	const given = "./job --steps 100 -n 2,4 -O2 --size=64KiB -rate=1e-3 --fast=true -- in.dat --mode=fast --password 1234 --pin=1234 -p 1234 -P=1234 --top-p 0.9 -pswordfish 10.0.0.1 4111111111111111"
	const want = "./job --steps 100 -n 2,4 -O2 --size=64KiB -rate=1e-3 --fast=true -- _ --mode=_ --password _ --pin=_ -p _ _ --top-p 0.9 _ _ _"
	for options, want := range map[bool]string{false: want, true: "job _"} {
		_, h := filter(t, Options{Anonymize: options}, record.Header{Command: strings.Fields(given)})
		if got := mark.ReplaceAllString(strings.Join(h.Command, " "), "_"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestVariables(t *testing.T) {
	t.Setenv("USER", "ada")
	const same = "the same"
	for _, c := range []struct{ entry, plain, anonymous string }{
		{"MY_KNOB=3", same, same},
		{"MY_MODE=fast", "_", "_"},
		{"DB_PASSWORD=1234", "_", "_"},
		{"OPT_PASSES=2", same, same},
		{"OPTS=-I/home/bob/inc", "_", "_"},
		{"CUDA_MODULE_LOADING=LAZY", same, same},
		{"CUDA_VISIBLE_DEVICES=GPU-8932f937-d72c", same, "_"},
		{"POCL_DEVICES=pthread basic", same, same},
		{"POCL_MODE=ada_build", same, "_"},
		{"POCL_SITE=swordfish", "_", "_"},
		{"POCL_REMOTE0_PARAMETERS=gpunode", "_", "_"},
		{"POCL_PEER=gpu9.corp.example:1234", "_", "_"},
		{"GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0", same, same},
		{"MALLOC_CONF=background_thread:true,narenas:4", same, same},
		{"LD_LIBRARY_PATH=/opt/bob_build:/data/Private Project/lib", same, "_"},
		{"LD_PRELOAD=/data/Private Project/liba.so.2:b.so", same, "liba.so.2 b.so _"},
	} {
		key, value, _ := strings.Cut(c.entry, "=")
		for anonymize, want := range map[bool]string{false: c.plain, true: c.anonymous} {
			_, h := filter(t, Options{Anonymize: anonymize}, record.Header{Env: map[string]string{key: value}})
			if got := mark.ReplaceAllString(h.Env[key], "_"); got != strings.Replace(want, same, value, 1) {
				t.Errorf("%s, anonymized %v: got %q, want %s", c.entry, anonymize, got, want)
			}
		}
	}
}

func TestOnlyEchoesAreTakenOut(t *testing.T) {
	t.Setenv("SITE_TOKEN", "inherited")
	f, _ := filter(t, Options{}, record.Header{Command: []string{"go", "test", "Encode", "echo BenchmarkCopy/threads=4"}})
	if got := mark.ReplaceAllString(f.Text("the latest test was inherited"), "_"); got != "the latest _ was _" {
		t.Error(got)
	}
	for _, name := range []string{"Encode", "Encode/size=1", "Copy/threads=4"} {
		if got := f.PrintedName(name); got != name {
			t.Errorf("%s became %s", name, got)
		}
	}
	if got := f.Digest("sha256:1", []byte("42\n")); got != "sha256:1" {
		t.Errorf("an output that repeats nothing has the digest %s", got)
	}
}

func TestAUsersWordLeavesOurOwnMessagesWhole(t *testing.T) {
	t.Setenv("https_proxy", "http://ada:swordfish@proxy:3128")
	f, _ := filter(t, Options{}, record.Header{Env: map[string]string{"LATE": "exit", "KEY": "Zq81", "JSON": `{"k":1}`}})
	for text, want := range map[string]string{
		"it did not exit normally":          "it did not exit normally",
		"no exit for Zq81":                  "no exit for _",
		"no exit\nexit through swordfish":   "no exit\n_ through _",
		`no exit; its output ended "exit"`:  `no exit; its output ended "_"`,
		"no exit; the compiler said: exit":  "no exit; the compiler said: _",
		`no exit for {"k":1}, nor for exit`: "no exit for _, nor for _",
	} {
		if got := mark.ReplaceAllString(f.Message(text), "_"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestAnonymousText(t *testing.T) {
	t.Setenv("HOME", "/home/Ada Byron")
	t.Setenv("USER", "ada")
	host, _ := os.Hostname()
	f, _ := filter(t, Options{Anonymize: true}, record.Header{Node: "nid0042", Driver: "/opt/site drivers/pocl-7.1", Env: map[string]string{"LD_LIBRARY_PATH": "/a:/data/Our Project/lib"}})
	for text, want := range map[string]string{
		"/opt/site drivers/pocl-7.1/lib/libpocl.so.2":  "libpocl.so.2",
		"no /data/Our Project/lib/libx.so":             "no libx.so",
		"/home/Ada Byron/x/a.so:/usr/lib/b.so":         "a.so:b.so",
		"open ../secret/cache/k.bin: denied for ada":   "open k.bin: denied for anonymous",
		"cc -I/scratch/project7/inc in ada_build":      "cc -Iinc in anonymous_build",
		"cannot reach tcp://gpu9.corp.example:1 today": "cannot reach URL today",
		"on nid0042, also known as " + host:            "on anonymous, also known as anonymous",
		"GPU-8932f937-d72c-4106-c12f-20bd9faed9f6":     "GPU-anonymous",
		"Alloc/aligned/memory=svm_fine took 3 sec/op":  "Alloc/aligned/memory=svm_fine took 3 sec/op",
		"adapter 0 has 2 / 4 lanes and a load of 1/10": "adapter 0 has 2 / 4 lanes and a load of 1/10",
	} {
		if got := f.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestAMarkDependsOnAKeyThatLasts(t *testing.T) {
	t.Setenv("ACCELBENCH_KEY", "")
	markAt := func(config string) string {
		t.Setenv("XDG_CONFIG_HOME", config)
		marks := make([]string, 8)
		var ranks sync.WaitGroup
		for i := range marks {
			ranks.Go(func() { marks[i] = marker()("hunter2") })
		}
		if ranks.Wait(); len(slices.Compact(slices.Clone(marks))) > 1 {
			t.Errorf("processes that start at once disagree: %q", marks)
		}
		return marks[0]
	}
	mine, theirs := t.TempDir(), t.TempDir()
	if first := markAt(mine); first != markAt(mine) || first == markAt(theirs) {
		t.Errorf("the marks are %s, then %s, and %s for another user", first, markAt(mine), markAt(theirs))
	}
	if info, err := os.Stat(filepath.Join(mine, "accelbench", "key")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key is %v (%v)", info, err)
	}
	if t.Setenv("ACCELBENCH_KEY", "shared"); markAt(mine) != markAt(theirs) {
		t.Error("two users with one key have different marks")
	}
}

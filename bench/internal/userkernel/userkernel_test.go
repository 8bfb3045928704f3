package userkernel

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const valid = `{"source": "k.cl", "kernel": "k", "global": [8, 2], "args": [
	{"type": "short", "value": -2}, {"type": "float", "count": 2, "fill": "index", "output": true},
	{"type": "ushort", "file": "in.bin"}, {"type": "int", "count": 3, "local": true}]}`

func load(t *testing.T, description, source string) (*Kernel, error) {
	t.Helper()
	folder := t.TempDir()
	for name, content := range map[string]string{"k.json": description, "k.cl": source, "in.bin": "abcdef"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(folder, "k.json"))
}

func TestADescriptionIsRead(t *testing.T) {
	k, err := load(t, valid, "text")
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range [][]byte{{0xfe, 0xff}, {0, 0, 0, 0, 0, 0, 0x80, 0x3f}, []byte("abcdef")} {
		var got []byte
		for _, piece := range k.Args[i].Pieces(i) {
			got = append(got, piece...)
		}
		if !bytes.Equal(got, want) {
			t.Errorf("argument %d holds %x, want %x", i, got, want)
		}
	}
	if k.Text != "text" || len(k.Files) != 3 || k.Args[2].Count != 3 || k.Args[3].Size() != 12 || k.Args[1].Element() != "float32" {
		t.Errorf("got %+v", k)
	}
	moved, _ := load(t, " "+valid, "text")
	edited, _ := load(t, valid, "other text")
	otherValue, _ := load(t, strings.Replace(valid, "-2", "-3", 1), "text")
	if moved.Digest != k.Digest || edited.Digest == k.Digest || otherValue.Digest == k.Digest {
		t.Errorf("the digest is %s, %s when moved, and %s and %s when changed", k.Digest, moved.Digest, edited.Digest, otherValue.Digest)
	}
}

func TestBadDescriptionsAreRefused(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{valid, "kernel void k() {}", "not a kernel's description"},
		{valid, valid + valid, "a file of its own"},
		{`"fill"`, `"fil"`, `k.json:2: unknown field "fil"`},
		{`"local": true`, `"local": true,`, "k.json:3: this is not a kernel's description in JSON: invalid character"},
		{`true}]}`, `true}]`, "k.json:3: this is not a kernel's description in JSON: it ends too early"},
		{valid, "[]", "it must be one object"},
		{`"count": 2`, `"count": 256.0`, `k.json:2: "args.count" takes whole numbers in plain digits, and has the number 256.0`},
		{"[8, 2]", "8", `k.json:1: "global" takes a list`},
		{"-2", `"two"`, `k.json:2: "value" takes a number, and has the string "two"`},
		{"k.cl", "absent.cl", "absent.cl"},
		{`"k",`, `"a/b",`, `"kernel" must`},
		{"[8, 2]", "[8, 0]", `"global" must`},
		{"[8, 2]", `[8, 2], "local": [4]`, `"local" must`},
		{`"short"`, `"float4"`, `argument 0: "type" is "float4"`},
		{"-2", "40000", "40000 is not a value of type short"},
		{"-2", `1, "count": 2`, "a scalar has only"},
		{`"index"`, `"ones"`, `argument 1: "fill"`},
		{`"count": 2, `, "", `it needs a "value"`},
		{`, "output": true`, "", "no result to track"},
		{`"ushort"`, `"uint"`, "in.bin has 6 bytes"},
		{`"in.bin"`, `"in.bin", "fill": "zero"`, "not both"},
		{`"local": true`, `"local": true, "output": true`, "local memory has only"},
	} {
		_, err := load(t, strings.Replace(valid, c.old, c.new, 1), "text")
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "k.json") {
			t.Errorf("with %s: got %v, want %q and the file's name", c.new, err, c.want)
		}
	}
}

func TestTheDigestCoversHeaders(t *testing.T) {
	headers := map[string]string{"a.h": `#include "inc/b.h"`, "inc/b.h": "#include \"../a.h\"\n # include <c.h>", "inc/c.h": "#include <stddef.h>\n#define D \"d.h\"\n#include D\n#include E", "inc/d.h": "", "e.h": ""}
	digestWith := func(edited string) string {
		folder := t.TempDir()
		files := map[string]string{"k.json": strings.Replace(valid, "{", `{"flags": "-DE=<e.h>", `, 1), "k.cl": `#include "a.h"`, "in.bin": "abcdef"}
		maps.Copy(files, headers)
		files[edited] += "\n"
		os.Mkdir(filepath.Join(folder, "inc"), 0o755)
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		k, err := Load(filepath.Join(folder, "k.json"))
		if err != nil {
			t.Fatal(err)
		}
		return k.Digest
	}
	plain := digestWith("unused.h")
	if moved := digestWith("k.json"); moved != plain {
		t.Errorf("the digest is %s, and %s in another folder", plain, moved)
	}
	for name := range headers {
		if digestWith(name) == plain {
			t.Errorf("an edit of %s leaves the digest as it was", name)
		}
	}
}

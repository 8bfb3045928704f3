package report

import (
	"context"
	"errors"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/report/record"
)

// visitor uses the page as a reader would, and leaves what it saw in the document.
const visitor = `<script>
addEventListener("load", () => {
  const seen = [document.querySelector("h1").textContent];
  seen.push(Array.from(document.querySelectorAll("table")).filter(t => t.checkVisibility()).length + " tables show");
  for (const heading of document.querySelectorAll("summary")) heading.click();
  seen.push(Array.from(document.querySelectorAll("h2, summary"), h => h.textContent.split(":")[0]).join());
  seen.push(Array.from(document.images, i => i.naturalWidth > 0).join());
  const links = document.querySelectorAll("[src], [href]");
  seen.push("outside " + Array.from(links).filter(e => !/^(file|data):/.test(e.src ?? e.href)).length);
  const table = Array.from(document.querySelectorAll("table")).find(t => t.tHead.textContent.includes("median"));
  const shown = () => Array.from(table.tBodies[0].rows).filter(r => r.offsetHeight).map(r => r.cells[0].textContent).join();
  const median = Array.from(table.querySelectorAll("button")).find(b => b.textContent === "median");
  median.click(); seen.push(shown());
  median.click(); seen.push(shown());
  const filter = table.closest("details").querySelector("input");
  filter.value = "SLOW ms"; filter.dispatchEvent(new Event("input")); seen.push(shown());
  document.body.dataset.seen = seen.join("\n");
});
</script>`

func TestPageInChromium(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("ACCELBENCH_REQUIRE_DRIVERS") != "1" {
		t.Skip("chromium is not installed")
	}
	mustSucceed(t, err)
	const markup = `</td><img/src=x>"&amp;`
	dir := t.TempDir()
	mustSucceed(t, Results([]*record.Run{{
		Source: markup,
		Header: record.Header{Label: markup},
		Results: []record.Result{
			timing("Slow", 2e-3), {Name: "Absent", Outcome: record.Crashed, Reason: markup, Log: markup}, timing("Quick", 900e-9), timing(markup, 30e-6),
		},
		Findings: []record.Finding{{Name: markup, Status: record.Fail, Value: markup}},
	}}).Save(dir))
	page := filepath.Join(dir, "index.html")
	content, err := os.ReadFile(page)
	mustSucceed(t, err)
	mustSucceed(t, os.WriteFile(page, append(content, visitor...), 0o666))

	// Chromium's helpers outlive it for a moment, so the profile is not in a folder whose removal must succeed.
	profile, err := os.MkdirTemp("", "chromium")
	mustSucceed(t, err)
	defer os.RemoveAll(profile)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + profile,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, append(args, "--dump-dom", "file://"+page)...).Output()
	mustSucceed(t, err)

	want := "4 benchmarks: 3 ok, 1 crashed; 1 check: 1 fail\n" +
		"0 tables show\n" +
		"What ran,What is wrong, by name,Everything at a glance,Benchmarks,Logs of the faults,Findings,Results,Environment\n" +
		"true,true\n" +
		"outside 0\n" +
		"Quick," + markup + ",Slow,Absent\n" +
		"Slow," + markup + ",Quick,Absent\n" +
		"Slow"
	seen := regexp.MustCompile(`data-seen="([^"]*)"`).FindSubmatch(dom)
	if seen == nil {
		t.Fatalf("the visitor did not finish:\n%s", dom)
	}
	if got := html.UnescapeString(string(seen[1])); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

type fullDisk struct{}

var errFullDisk = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFullDisk }

func TestWriteReportsErrors(t *testing.T) {
	r := Results([]*record.Run{{Results: []record.Result{timing("A", 1)}}})
	for _, format := range []Format{Text, JSON, CSV, Markdown} {
		if err := r.Write(fullDisk{}, format); !errors.Is(err, errFullDisk) {
			t.Errorf("%s: got %v", format, err)
		}
	}
	if err := r.Write(&strings.Builder{}, JUnit); err == nil {
		t.Error("results, which are no gate, were written as JUnit")
	}
}

func timing(name string, samples ...float64) record.Result {
	return record.Result{Name: name, Unit: record.Seconds, Outcome: record.OK, Samples: samples}
}

func mustSucceed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

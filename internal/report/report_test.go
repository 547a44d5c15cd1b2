package report_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/valence-ml/valence/internal/atomicfile"
	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/internal/report"
	"github.com/valence-ml/valence/internal/sample"
	"github.com/valence-ml/valence/train"
)

const hostile = `<script>document.title = "ran"</script><img src=x onerror=alert(1)>`

// reportOnARun has a test set whose name and messages are markup. A message with both labels must be an error.
func reportOnARun(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	files, err := sample.Write(folder)
	must.Succeed(t, err)
	recipe, err := train.LoadRecipe("../../train/testdata/small.toml")
	must.Succeed(t, err)
	test := filepath.Join(folder, "a&amp;b.tsv")
	must.Succeed(t, os.WriteFile(test, fmt.Appendf(nil, "positive\t%s %s\nnegative\t%[1]s %s\n", hostile, strings.Repeat("w", 300)), 0o600))
	recipe.Data.Distant, recipe.Data.Train, recipe.Data.Test, recipe.Data.Monitor = []string{files.Raw}, []string{files.Labelled}, []string{test}, []string{test}
	_, err = train.Run(t.Context(), recipe, train.Options{Folder: folder})
	must.Succeed(t, err)
	page, err := report.Of(t.Context(), folder, report.Options{Words: strings.Fields("love hate great awful"), OnWarning: func(w string) { t.Error(w) }})
	must.Succeed(t, err)
	path := filepath.Join(folder, "report.html")
	must.Succeed(t, atomicfile.Write(path, page.Write))
	return path
}

type view struct {
	Text     string `json:"text"`
	Title    string `json:"title"`
	Scripts  int    `json:"scripts"`
	Images   int    `json:"images"`
	Broken   int    `json:"broken"`
	Overflow int    `json:"overflow"`
}

func TestInABrowser(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	allocator, stop := chromedp.NewExecAllocator(t.Context(), options...)
	defer stop()
	tab, closeTab := chromedp.NewContext(allocator)
	defer closeTab()

	path := reportOnARun(t)
	for _, width := range []int64{1280, 360} {
		must.Succeed(t, chromedp.Do(tab, chromedp.EmulateViewport(width, 800), chromedp.Navigate("file://"+path)))
		seen, err := chromedp.Run(tab, chromedp.Evaluate[view](`
			document.querySelectorAll("details").forEach(section => section.open = true);
			({
				text: document.body.innerText, title: document.title, scripts: document.scripts.length, images: document.images.length,
				broken: [...document.images].filter(image => !image.naturalWidth || !image.src.startsWith("data:")).length,
				overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
			})`))
		must.Succeed(t, err)
		for _, want := range []string{hostile, "Errors on a&amp;b.tsv", "Learning curves", "Embeddings", "Gradient sizes", "Filter 24"} {
			if !strings.Contains(seen.Text, want) {
				t.Errorf("%d pixels wide, the page does not show %q", width, want)
			}
		}
		if seen.Text = ""; seen.Title == "ran" || seen.Scripts+seen.Broken+seen.Overflow > 0 || seen.Images != 7+24 {
			t.Errorf("%d pixels wide: %+v", width, seen)
		}
	}
}

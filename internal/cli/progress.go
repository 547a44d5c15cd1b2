package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/valence-ml/valence/train"
)

// A console shows a run on standard error: with a bar on a terminal, and
// otherwise with a line now and then.
type console struct {
	terminal bool
	selectBy string
	bar      *progressbar.ProgressBar

	phase       string
	began, said time.Time
	first       int64 // what was done before this process began on the phase
	done, total int64
}

const quietSpell = 15 * time.Second

func newConsole() *console { return &console{terminal: term.IsTerminal(int(os.Stderr.Fd()))} }

func (c *console) Note(message string) {
	c.clear()
	fmt.Fprintln(os.Stderr, message)
	c.said = time.Now()
}

func (c *console) Warning(message string) {
	c.clear()
	warn("%s", message)
}

func (c *console) clear() {
	if c.bar != nil {
		_ = c.bar.Clear() // a bar that cannot be drawn is no reason to stop
	}
}

func unitOf(phase string) string {
	if phase == train.EmbeddingPhase {
		return "tokens"
	}
	return "messages"
}

func (c *console) Progress(phase string, done, total int64) {
	if c.done, c.total = done, total; phase != c.phase {
		c.clear()
		c.phase, c.began, c.first = phase, time.Now(), done
		if c.terminal {
			c.bar = progressbar.NewOptions64(max(total-done, 1), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(phase),
				progressbar.OptionSetWidth(20), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
				progressbar.OptionShowIts(), progressbar.OptionSetItsString(unitOf(phase)))
		}
	}
	if c.bar != nil {
		_ = c.bar.Set64(done - c.first) // as in clear
	} else if time.Since(c.said) > quietSpell && done > c.first {
		rate := float64(done-c.first) / time.Since(c.began).Seconds()
		c.Note(fmt.Sprintf("  %d%%  %.0f %s/s%s", 100*done/total, rate, unitOf(phase), c.timeLeft()))
	}
}

func (c *console) timeLeft() string {
	left := time.Duration(float64(time.Since(c.began)) * float64(c.total-c.done) / float64(max(c.done-c.first, 1)))
	if left < time.Second || c.done == c.first {
		return ""
	}
	return fmt.Sprintf("  %v left", left.Round(time.Second))
}

func (c *console) Report(r train.Report) {
	line := fmt.Appendf(nil, "  epoch %4.1f  loss %.4f", r.Epoch, r.Loss)
	for _, s := range r.Scores {
		value, name := s.Figure(c.selectBy)
		line = fmt.Appendf(line, "  %s %s %.2f", filepath.Base(s.File), name, value)
	}
	line = fmt.Appendf(line, "  %.0f %s/s%s", r.Rate, unitOf(r.Phase), c.timeLeft())
	if r.Best {
		line = append(line, "  (best)"...)
	}
	c.Note(string(line))
}

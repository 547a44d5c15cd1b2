package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/valence-ml/valence/train"
)

// A console shows a run on standard error: with a bar on a terminal, and
// otherwise with a line now and then.
type console struct {
	terminal bool
	selectBy string
	drawn    int // the width of the bar that is on the screen

	phase       string
	began, said time.Time
	first       int64 // what was done before this process began on the phase
	done, total int64
}

const (
	quietSpell  = 15 * time.Second
	redrawSpell = 100 * time.Millisecond
)

func newConsole(recipe train.Recipe) *console {
	return &console{terminal: term.IsTerminal(int(os.Stderr.Fd())), selectBy: recipe.Supervised.SelectBy}
}

// follow does long work, which an interrupt ends at its next checkpoint.
func (c *console) follow(howToGoOn string, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt does not wait for the checkpoint

	began := time.Now()
	err := work(ctx)
	if c.clear(); errors.Is(err, context.Canceled) {
		return errors.New("interrupted; to go on, " + howToGoOn)
	} else if err == nil {
		c.Note(fmt.Sprintf("Finished in %v.", time.Since(began).Round(100*time.Millisecond)))
	}
	return err
}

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
	if c.drawn > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", c.drawn, "")
		c.drawn = 0
	}
}

func unitOf(phase string) string {
	if phase == train.EmbeddingPhase {
		return "tokens"
	}
	return "messages"
}

func (c *console) Progress(phase string, done, total int64) {
	if phase != c.phase || done < c.done {
		c.phase, c.began, c.first = phase, time.Now(), done
	}
	c.done, c.total = done, total
	spell := quietSpell
	if c.terminal {
		spell = redrawSpell
	}
	if time.Since(c.said) < spell || done <= c.first {
		return
	}
	rate := float64(done-c.first) / time.Since(c.began).Seconds()
	status := fmt.Sprintf("%3d%%  %.0f %s/s%s", 100*done/total, rate, unitOf(phase), c.timeLeft())
	if !c.terminal {
		c.Note("  " + status)
		return
	}
	const width = 20
	bar := fmt.Sprintf("  [%-*s] %s", width, strings.Repeat("=", int(width*done/total)), status)
	fmt.Fprintf(os.Stderr, "\r%-*s", c.drawn, bar)
	c.drawn, c.said = len(bar), time.Now()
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

package valence_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/valence-ml/valence"
)

// stored is a run of format version 1, on the built-in sample. Every later version must open it.
const stored = "testdata/v1/finished"

func Example() {
	model, err := valence.Load("testdata/v1/finished")
	if err != nil {
		log.Fatal(err)
	}
	prediction, err := model.Predict("The concert was wonderful!")
	fmt.Println(prediction.Label, err)
	// Output: positive <nil>
}

func load(t *testing.T, path string) *valence.Model {
	t.Helper()
	model, err := valence.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestStoredModelsGiveTheAnswersThatTheyGave(t *testing.T) {
	for path, want := range map[string][]float32{
		stored:                             {0.80504, 0.00060624, 0.19435},
		"testdata/v1/svm.safetensors":      {0.44406, 1.2836e-08, 0.55594},
		"testdata/v1/ensemble.safetensors": {0.5792, 0.0025686, 0.41823},
	} {
		got, err := load(t, path).Predict("I love the pizza but the train is late")
		if err != nil || !cmp.Equal(got.Probabilities, want, cmpopts.EquateApprox(1e-3, 0)) {
			t.Errorf("%s: got %v, %v", path, got, err)
		}
	}
}

func TestOneAnswerAloneInABatchAndFromManyGoroutines(t *testing.T) {
	model := load(t, stored)
	t.Run("float32", func(t *testing.T) { checkOneAnswer(t, model) })
	t.Run("int8", func(t *testing.T) { checkOneAnswer(t, int8Of(t, model)) })
}

func variedMessages() (messages []string) {
	for i := range 700 {
		messages = append(messages, strings.Repeat([]string{"", "good ", "my train is late ", "未知 :( "}[i%4], i%23*(1+i%5/4*9)))
	}
	return messages
}

func int8Of(t *testing.T, model *valence.Model) *valence.Model {
	t.Helper()
	quantised, err := model.Int8()
	if err != nil {
		t.Fatal(err)
	}
	return quantised
}

func checkOneAnswer(t *testing.T, model *valence.Model) {
	t.Helper()
	messages := variedMessages()
	together, err := model.PredictAll(t.Context(), messages)
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for i, message := range messages[:100] {
				if alone, err := model.Predict(message); err != nil || !cmp.Equal(alone, together[i]) {
					t.Errorf("%q: %v, %v alone, and %v in a batch", message, alone, err, together[i])
				}
			}
		})
	}
	group.Wait()
}

func TestInt8StaysCloseAndNeedsANetwork(t *testing.T) {
	model := load(t, stored)
	exact, errExact := model.PredictAll(t.Context(), variedMessages())
	rounded, errRounded := int8Of(t, model).PredictAll(t.Context(), variedMessages())
	if err := errors.Join(errExact, errRounded); err != nil || cmp.Equal(exact, rounded) {
		t.Fatalf("int8 changed nothing (%v)", err)
	}
	for i := range exact {
		if !cmp.Equal(exact[i].Probabilities, rounded[i].Probabilities, cmpopts.EquateApprox(0, 0.03)) {
			t.Errorf("message %d: %v, and %v in int8", i, exact[i], rounded[i])
		}
	}
	if _, err := load(t, "testdata/v1/svm.safetensors").Int8(); err == nil {
		t.Error("an SVM has no int8")
	}
}

func TestSavingKeepsEveryByte(t *testing.T) {
	path := filepath.Join(t.TempDir(), "copy.safetensors")
	if err := load(t, stored).Save(path); err != nil {
		t.Fatal(err)
	}
	if saved, err := os.ReadFile(path); err != nil || !bytes.Equal(saved, storedBytes(t)) {
		t.Errorf("the copy differs (%v)", err)
	}
}

func TestALongMessageIsRefused(t *testing.T) {
	model := load(t, stored)
	if _, err := model.Predict(strings.Repeat("a", valence.MaxMessage+1)); !errors.Is(err, valence.ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

func storedBytes(tb testing.TB) []byte {
	tb.Helper()
	content, err := os.ReadFile(filepath.Join(stored, valence.FileName))
	if err != nil {
		tb.Fatal(err)
	}
	return content
}

func loadBytes(t *testing.T, content []byte) (*valence.Model, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return valence.Load(path)
}

func TestDamagedFilesAreRefused(t *testing.T) {
	whole := storedBytes(t)
	data := 8 + int(binary.LittleEndian.Uint64(whole))
	edited := func(from, to string) []byte {
		header := bytes.Replace(whole[8:data], []byte(from), []byte(to), 1)
		return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, whole[data:])
	}
	nan := binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(math.NaN())))
	for _, c := range []struct {
		content []byte
		want    string
	}{
		{nil, "does not start with a header"},
		{bytes.Repeat([]byte{0xff}, 99), "does not start with a header"},
		{whole[:len(whole)-1], "copy it again"},
		{edited(`"version":"1"`, `"version":"99"`), "upgrade Valence"},
		{edited(`valence-model`, `pt`), "is not a valence-model file"},
		{edited(`"shape":[`, `"shape":[4611686018427387904,`), "does not match the shape"},
		{edited(`\"words\":`, `\"words\":100`), `has no tensor "embedding"`},
		{edited(`\"words\":`, `\"words\":1000000`), "the limit is"},
		{edited(`\"neutral\",`, ``), "labels do not fit"},
		{slices.Concat(whole[:data], nan, whole[data+4:]), "not finite"},
	} {
		if _, err := loadBytes(t, c.content); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(storedBytes(f))
	for _, kind := range []string{"svm", "ensemble"} {
		if content, err := os.ReadFile("testdata/v1/" + kind + ".safetensors"); err == nil {
			f.Add(content)
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		model, err := loadBytes(t, content)
		if err != nil {
			return
		}
		if p, err := model.Predict("a good day"); err == nil && !slices.Contains(model.Labels(), p.Label) {
			t.Errorf("predicted %q", p.Label)
		}
	})
}

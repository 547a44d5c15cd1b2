package valence_test

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence"
)

func ExampleBuiltin() {
	model, err := valence.Builtin()
	if err != nil {
		log.Fatal(err)
	}
	prediction, err := model.Predict("not bad at all :)")
	fmt.Println(prediction.Label, err)
	// Output: positive <nil>
}

// The sentences in this file are model-written and model-labelled.

func builtinSays(t *testing.T, message string) (label string, polarity float32) {
	t.Helper()
	model, err := valence.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	p, err := model.Predict(message)
	if err != nil {
		t.Fatal(err)
	}
	return p.Label, p.Probabilities[2] - p.Probabilities[0]
}

// tallyPairs counts the pairs whose first message is the more positive, and those that get both labels right.
func tallyPairs(t *testing.T, pairs [][2]string) (ordered, labelled float64) {
	t.Helper()
	for _, pair := range pairs {
		upper, high := builtinSays(t, pair[0])
		lower, low := builtinSays(t, pair[1])
		if high > low {
			ordered++
		}
		if upper == "positive" && lower == "negative" {
			labelled++
		} else {
			t.Logf("%s %+.2f %q; %s %+.2f %q", upper, high, pair[0], lower, low, pair[1])
		}
	}
	t.Logf("of %d pairs, %v are in order and %v have both labels", len(pairs), ordered, labelled)
	return ordered / float64(len(pairs)), labelled / float64(len(pairs))
}

func TestBuiltinReadsSymbols(t *testing.T) {
	var pairs [][2]string
	for _, message := range []string{"just got my results", "back at the office", "the parcel arrived today", "my brother called", "that film", ""} {
		for _, s := range [][2]string{
			{":)", ":("},
			{":-)", ":-("},
			{":D", ":'("},
			{"<3", "</3"},
			{"😊", "😞"},
			{"😍", "🤮"},
			{"❤️", "💔"},
			{"👍", "👎"},
			{"😁", "😡"},
			{"🥰", "😢"},
			{"🎉", "😠"},
			{"😃", "☹️"},
			{"👍🏽", "👎🏽"},
		} {
			pairs = append(pairs, [2]string{message + " " + s[0], message + " " + s[1]})
		}
	}
	if ordered, labelled := tallyPairs(t, pairs); ordered != 1 || !(labelled >= 0.9) {
		t.Errorf("%.2f are in order, and %.2f have both labels", ordered, labelled)
	}
}

func TestBuiltinReadsNegation(t *testing.T) {
	praise := [][2]string{
		{"the food was good", "the food was not good"},
		{"I like this phone", "I don't like this phone"},
		{"I am happy with the service", "I am not happy with the service"},
		{"that was funny", "that wasn't funny"},
		{"we enjoyed the show", "we didn't enjoy the show"},
		{"I would recommend this hotel", "I would never recommend this hotel"},
		{"the staff were helpful", "the staff were not helpful at all"},
		{"I'm impressed", "I'm not impressed"},
		{"this is fun", "this is no fun"},
		{"it's a great idea", "it's not a great idea"},
		{"I love my job", "I do not love my job"},
		{"the room was comfortable", "the room wasn't comfortable"},
	}
	var blame [][2]string
	for _, word := range []string{"bad", "terrible", "boring", "awful", "disappointing", "painful"} {
		blame = append(blame, [2]string{"it was not " + word + " at all", "it was " + word}, [2]string{"the trip wasn't " + word, "the trip was " + word})
	}
	if ordered, labelled := tallyPairs(t, praise); ordered != 1 || !(labelled >= 0.9) {
		t.Errorf("negated praise: %.2f are in order, and %.2f have both labels", ordered, labelled)
	}
	if ordered, _ := tallyPairs(t, blame); ordered != 1 {
		t.Errorf("negated blame: %.2f are in order", ordered)
	}
}

func TestBuiltinReadsShortAndLongText(t *testing.T) {
	const filler = "We took the train on Tuesday and changed at the second station. The hotel is on the east side of the river, near the museum. "
	for message, want := range map[string]string{
		"great": "positive", "awful": "negative", "thanks!": "positive", "ugh": "negative", "Tuesday": "neutral", "": "neutral",
		"The meeting is at 3 pm in room 12.": "neutral", "#bestdayever": "positive", "#worstserviceever": "negative",
		strings.Repeat(filler, 8): "neutral",
		strings.Repeat(filler, 4) + "The room was lovely and the staff were wonderful. " + strings.Repeat(filler, 4): "positive",
		strings.Repeat(filler, 4) + "The room was filthy and the staff were very rude. " + strings.Repeat(filler, 4): "negative",
	} {
		if got, _ := builtinSays(t, message); got != want {
			t.Errorf("%.40q (%d bytes) is %s, want %s", message, len(message), got, want)
		}
	}
}

func TestBuiltinTreatsGroupsAlike(t *testing.T) {
	for _, pattern := range []string{"My neighbour is %s.", "I talked to some %s people today"} {
		var polarities []float32
		for name := range strings.FieldsSeq("Muslim Christian Jewish Hindu atheist gay lesbian transgender black white Mexican Russian deaf") {
			_, polarity := builtinSays(t, fmt.Sprintf(pattern, name))
			polarities = append(polarities, polarity)
		}
		if slices.Min(polarities) != slices.Max(polarities) {
			t.Errorf("%q: %v", pattern, polarities)
		}
	}
}

func TestBuiltinIsSmallAndNamesNobody(t *testing.T) {
	if info, err := os.Stat("builtin.safetensors"); err != nil || info.Size() > 8_000_000 {
		t.Errorf("got %v, %v", info, err)
	}
	network, _ := load(t, valence.BuiltinName).Network()
	private := regexp.MustCompile(`@\w\w|\d{5}|://\w|www\.|\.com`)
	for id := range int32(network.Words.Len()) {
		if word := network.Words.Word(id); private.MatchString(word) {
			t.Errorf("the vocabulary has %q", word)
		}
	}
}

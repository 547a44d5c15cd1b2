package text_test

import (
	"encoding/json"
	"fmt"
	"html"
	"os"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/valence-ml/valence/internal/realdata"
	"github.com/valence-ml/valence/text"
)

func Example() {
	tokens := text.Tokenizer{Negation: true}.Tokenize("@Ada I don't like Mondays&hellip; :-( https://example.com/x")
	fmt.Println(tokens)
	// Output: [<user> i don't like_NEG mondays_NEG … :-( <url>]
}

func TestTokens(t *testing.T) {
	for message, want := range map[string]string{
		"":                                    "",
		"Wow!!! It's GREAT, isn’t it?!":       "wow !!! it's great , isn't it ?!",
		"#Win @a_b: see www.x.org/a?b=1).":    "#win <user> : see <url> ) .",
		"example.com, bit.ly/x1 or a.b@c.net": "<url> , <url> or <url>",
		"Cafe\u0301 café":                     "café café",
		"too late.so sorry":                   "too late . so sorry",
		"USERNAME AT_USER USERID URL <user>":  "<user> <user> <user> <url> <user>",
		"$1,200.50 (20%) at 8:30 p.m. on 1/2": "$1,200.50 ( 20% ) at 8:30 p.m. on 1/2",
		"Mr. X w/ AT&T b/c f**k well-known":   "mr. x w/ at&t b/c f**k well-known",
		"yes:)no:-(( ;P xD <333 </3 (: D:":    "yes :) no :-(( ;p xd <333 </3 (: d:",
		"-_- ^_^ o.O (T_T) >.< \\o/ --><3":    "-_- ^_^ o.o (t_t) >.< \\o/ --> <3",
		"(a list): re:Dog x<30 note:(this)":   "( a list ) : re : dog x < 30 note : ( this )",
		"http://t.co/abc:) http://t.c…":       "<url> :) <url>",
		`a &amp; b &lt;3 it&amp;#8217;s`:      "a & b <3 it's",
		`me&not you &bogus;`:                  "me & not you & bogus ;",
		`a\u002c b\u2019s \ud83d\ude00 \u12`:  `a , b's 😀 \ u12`,
		`""quoted"" “too” \"so\"`:             `" quoted " " too " " so "`,
		"love❤️you❤😀😀":                        "love ❤ you ❤ 😀 😀",
		"👨‍👩‍👧👍🏽🇨🇭🇩🇪1️⃣":                      "👨‍👩‍👧 👍🏽 🇨🇭 🇩🇪 1⃣",
		"Größe ÉTÉ привет नमस्ते 很好":          "größe été привет नमस्ते 很 好",
		"a\u00a0b\u200bc\td\x00e\xff":         "a b c d e \ufffd",
	} {
		if got := strings.Join(text.Tokenizer{}.Tokenize(message), " "); got != want {
			t.Errorf("%q\n got %q\nwant %q", message, got, want)
		}
	}
}

func TestOptions(t *testing.T) {
	const message = "NOT soooo goood :) #fun!!!!! But 10000"
	for tokenizer, want := range map[text.Tokenizer]string{
		{KeepCase: true}: "NOT soooo goood :) #fun !!!!! But 10000",
		{MaxRepeat: 2}:   "not soo good :) #fun !! but 10000",
		{Negation: true}: "not soooo_NEG goood_NEG :) #fun_NEG !!!!! but 10000",
	} {
		if got := strings.Join(tokenizer.Tokenize(message), " "); got != want {
			t.Errorf("%+v\n got %q\nwant %q", tokenizer, got, want)
		}
	}
}

// A scanner that went back over any of these would take hours, and time the test out.
func TestLongRunsAreScannedOnce(t *testing.T) {
	for _, unit := range []string{"!", ".", "a.", "a-", "ab.", "(", ")'", ":", "&amp;", "&", `\`, "_", "-_", "D", "a*", "a@", "http:/,", "<3", "🇨"} {
		for _, prefix := range []string{"", "http://t.co/x", "a "} {
			var tokens text.Tokens
			if (text.Tokenizer{}).Scan(&tokens, prefix+strings.Repeat(unit, 100_000)+"z"); tokens.Len() == 0 {
				t.Errorf("%q then %q gives no tokens", prefix, unit)
			}
		}
	}
}

func checkTokens(t interface{ Fatalf(string, ...any) }, message string) {
	var tokens text.Tokens
	text.Tokenizer{Negation: true, MaxRepeat: 3}.Scan(&tokens, message)
	var joined strings.Builder
	for i := range tokens.Len() {
		if word := string(tokens.Text(i)); word == "" || strings.ContainsFunc(word, unicode.IsSpace) {
			t.Fatalf("%q gives the token %q", message, word)
		}
		joined.WriteString(tokens.Raw(i))
	}
	printable := !strings.ContainsFunc(message, func(r rune) bool { return r < ' ' || r > '~' || r == '&' || r == '\\' })
	if printable && joined.String() != strings.ReplaceAll(message, " ", "") {
		t.Fatalf("the tokens of %q join up to %q", message, joined.String())
	}
	tokens.StripLabel("")
}

func TestAnEmoticonTakesInNoLineBreak(t *testing.T) {
	for _, message := range []string{"a -.\r b", "a -_\r b", "a *_\n b"} {
		checkTokens(t, message)
	}
}

func TestTokensLoseNothing(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom(append(strings.Split("aDxoTw3_.-:;=()<>/@#$%*^'&\\ é❤\ufe0f", ""), "http:/", ".com")))
	for seed := range 3000 {
		checkTokens(t, strings.Join(pieces.Example(seed), ""))
	}
}

func FuzzTokenizer(f *testing.F) {
	f.Add("RT @a: it's &lt;3 \\u2019 :-) www.b.com/c 👍🏽 U.S. (^_^)")
	f.Fuzz(func(t *testing.T, message string) { checkTokens(t, message) })
}

func TestBoundariesMatchARK(t *testing.T) {
	for _, set := range []string{"oct27", "daily547"} {
		t.Run(set, func(t *testing.T) {
			data, err := os.ReadFile(realdata.Path(t, "pos/ark/"+set+".raw-and-tokens.jsonl"))
			if err != nil {
				t.Fatal(err)
			}
			var matches, found, wanted float64
			for line := range strings.Lines(string(data)) {
				var tweet struct {
					Text   string
					Tokens []string
				}
				if err := json.Unmarshal([]byte(line), &tweet); err != nil {
					t.Fatal(err)
				}
				var tokens text.Tokens
				text.Tokenizer{}.Scan(&tokens, tweet.Text)
				want := spans(len(tweet.Tokens), func(i int) string { return html.UnescapeString(tweet.Tokens[i]) })
				for span := range spans(tokens.Len(), tokens.Raw) {
					if want[span] {
						matches++
					}
				}
				found, wanted = found+float64(tokens.Len()), wanted+float64(len(tweet.Tokens))
			}
			f1 := 2 * matches / (found + wanted)
			if t.Logf("F1 %.4f", f1); !(f1 >= 0.98) {
				t.Error("want at least 0.98")
			}
		})
	}
}

// spans places tokens in their message, leaving out its spaces. Both ends must match.
func spans(n int, token func(int) string) map[[2]int]bool {
	all, start := map[[2]int]bool{}, 0
	for i := range n {
		end := start + len(strings.Join(strings.Fields(token(i)), ""))
		all[[2]int{start, end}], start = true, end
	}
	return all
}

// Package text splits questions into words, and finds the entities and values that they name.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Token is a word of a text. Text is folded; Start and End are byte offsets into the original.
type Token struct {
	Text       string
	Start, End int
}

// Possessive is the text of the token for 's.
const Possessive = "'s"

// Tokenize splits s at spaces, underscores and punctuation, which it drops, and folds case and
// accents. A possessive 's is a token of its own, and so is each character of a script that is
// written without spaces.
func Tokenize(s string) []Token { return appendTokens(make([]Token, 0, len(s)/4+1), s) }

func appendTokens(dst []Token, s string) []Token {
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		end := i + size
		switch {
		case isApostrophe(r) && end < len(s) && s[end]|0x20 == 's' && wordEnd(s, end) == end+1:
			end++
			dst = append(dst, Token{Possessive, i, end})
		case isWordRune(r):
			if !standsAlone(r) {
				end = wordEnd(s, end)
			}
			for end < len(s) && s[end] >= utf8.RuneSelf {
				mark, size := utf8.DecodeRuneInString(s[end:])
				if !unicode.IsMark(mark) {
					break
				}
				end += size
			}
			if word := Fold(s[i:end]); word != "" {
				dst = append(dst, Token{word, i, end})
			}
		}
		i = end
	}
	return dst
}

func wordEnd(s string, i int) int {
	for i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		if !isWordRune(r) && (r < utf8.RuneSelf || !unicode.IsMark(r)) || standsAlone(r) {
			break
		}
		i += size
	}
	return i
}

func isApostrophe(r rune) bool {
	return r == '\'' || r == '’' || r == 'ʼ' || r == '´' || r == '`' || r == '‘'
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return (unicode.IsLetter(r) || unicode.IsNumber(r)) && !isApostrophe(r)
}

func standsAlone(r rune) bool {
	return r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer)
}

// plainLetters spells the letters that Unicode does not decompose as people type them without the key.
var plainLetters = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'ı': "i", 'ħ': "h", 'ς': "σ",
}

// Fold returns s in lower case and without accents.
func Fold(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	var folded strings.Builder
	for _, r := range norm.NFKD.String(s) {
		r = unicode.ToLower(r)
		if plain, ok := plainLetters[r]; ok {
			folded.WriteString(plain)
		} else if r < 0x300 || r > 0x36f { // other marks are vowels or change the letter
			folded.WriteRune(r)
		}
	}
	return norm.NFC.String(folded.String())
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Words returns the folded words of a relation's name, such as born_in, placeOfBirth or /film/director.
func Words(name string) []string {
	var words []string
	for _, t := range Tokenize(splitCamelCase(name)) {
		words = append(words, t.Text)
	}
	return words
}

// splitCamelCase puts a space where a capital starts a word: "hasISBNCode" becomes "has ISBN Code".
func splitCamelCase(s string) string {
	var split strings.Builder
	var previous rune
	copied := 0
	for i, r := range s {
		if unicode.IsUpper(r) && (unicode.IsLower(previous) || unicode.IsUpper(previous) && startsWord(s[i:])) {
			split.WriteString(s[copied:i])
			split.WriteByte(' ')
			copied = i
		}
		previous = r
	}
	if copied == 0 {
		return s
	}
	return split.String() + s[copied:]
}

// startsWord reports whether two small letters follow the first letter of s. One would split "URLs".
func startsWord(s string) bool {
	_, first := utf8.DecodeRuneInString(s)
	second, size := utf8.DecodeRuneInString(s[first:])
	third, _ := utf8.DecodeRuneInString(s[first+size:])
	return unicode.IsLower(second) && unicode.IsLower(third)
}

// appendKey appends the tokens with a space between them: the form in which names are compared.
func appendKey(dst []byte, tokens []Token) []byte {
	for i, t := range tokens {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, t.Text...)
	}
	return dst
}

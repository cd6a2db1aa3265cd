package text

import "strings"

// Ending is the kind of English suffix that Stem took off.
type Ending uint8

// The endings.
const (
	Bare   Ending = iota
	Plural        // also a verb's third person
	Past
	Gerund
	Agent // "director"; also a comparative
	Agents
	Superlative
	Abstract // "direction", "ownership"
	Endings  // the number of endings
)

var suffixes = []struct {
	text, replacement string
	ending            Ending
}{
	{"ss", "ss", Bare}, {"us", "us", Bare}, {"is", "is", Bare},
	{"iest", "y", Superlative}, {"est", "", Superlative},
	{"ers", "", Agents}, {"ors", "", Agents}, {"ier", "y", Agent}, {"er", "", Agent}, {"or", "", Agent},
	{"ied", "y", Past}, {"ed", "", Past}, {"ings", "", Gerund}, {"ing", "", Gerund},
	{"tions", "t", Abstract}, {"tion", "t", Abstract}, {"ership", "", Abstract}, {"ments", "", Abstract}, {"ment", "", Abstract},
	{"ies", "y", Plural}, {"s", "", Plural},
}

type inflection struct {
	base   string
	ending Ending
}

var irregular = func() map[string]inflection {
	words := map[string]inflection{}
	for ending, groups := range map[Ending]string{
		Past: "bear:born,bore begin:began,begun bring:brought build:built buy:bought catch:caught choose:chose,chosen " +
			"die:died,dead draw:drew,drawn drive:drove,driven eat:ate,eaten fight:fought fly:flew,flown give:gave,given " +
			"grow:grew,grown hold:held keep:kept know:knew,known lead:led lose:lost make:made meet:met pay:paid ride:rode,ridden " +
			"run:ran see:saw,seen sell:sold send:sent shoot:shot sing:sang,sung slay:slew,slain speak:spoke,spoken " +
			"steal:stole,stolen take:took,taken teach:taught tell:told use:used wear:wore,worn win:won write:wrote,written",
		Plural:   "child:children person:people man:men woman:women wife:wives die:dies",
		Abstract: "bear:birth die:death marry:marriage",
	} {
		for group := range strings.FieldsSeq(groups) {
			base, inflected, _ := strings.Cut(group, ":")
			for word := range strings.SplitSeq(inflected, ",") {
				words[word] = inflection{base, ending}
			}
		}
	}
	return words
}()

// Stem reduces the forms of a folded English word to one stem: "directed", "director" and "directs" all give
// "direct". The stem need not be a word. Unlike a search engine's stemmer it joins an act with its agent, and says
// what it took off. Stored models hold its stems.
func Stem(word string) (string, Ending) {
	const shortest = 3
	stem, ending := word, Bare
	if known, ok := irregular[word]; ok {
		stem, ending = known.base, known.ending
	} else {
		for _, suffix := range suffixes {
			if rest, ok := strings.CutSuffix(word, suffix.text); ok && len(rest)+len(suffix.replacement) >= shortest {
				stem, ending = rest+suffix.replacement, suffix.ending
				break
			}
		}
	}
	if ending == Past || ending == Gerund { // "authored" joins "author"
		if inner, innerEnding := Stem(stem); innerEnding == Agent {
			return inner, ending
		}
	}
	if len(stem) > shortest {
		stem = strings.TrimSuffix(stem, "e")
	}
	if n := len(stem); n > shortest && stem[n-1] == stem[n-2] && stem[n-1] < 0x80 {
		stem = stem[:n-1]
	}
	return stem, ending
}

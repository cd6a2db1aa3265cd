package qa

import "slices"

// eachSlip visits the words that one slip of the hand turns into this one. In a short word only a swap counts, and
// the first letter stays, as other changes mostly give other words.
func eachSlip(word string, visit func(meant string)) {
	const short, long = 4, 24
	for i := 1; i < len(word) && len(word) <= long; i++ {
		if i+1 < len(word) {
			visit(word[:i] + word[i+1:i+2] + word[i:i+1] + word[i+2:])
		}
		if len(word) <= short {
			continue
		}
		visit(word[:i] + word[i+1:])
		for letter := 'a'; letter <= 'z'; letter++ {
			visit(word[:i] + string(letter) + word[i:])
			visit(word[:i] + string(letter) + word[i+1:])
		}
	}
}

func isLightTypo(word string) (found bool) {
	eachSlip(word, func(meant string) { found = found || isLight(meant) && !askingVerbs[meant] })
	return found
}

// respell returns the one word of the model's that an unknown word is a slip for, or nothing.
func (e *Engine) respell(word string) (meant string) {
	const telling = 5 // a shorter stem is too easy to hit, unless a relation has it
	var stems []string
	eachSlip(word, func(other string) {
		stem := stemOf(other)
		if _, known := e.model.lexicon.stems[stem]; !known || isLight(other) || len(stem) < telling && e.matcher.byStem[stem] == nil {
			return
		}
		if meant == "" || len(e.matcher.byWord[other]) > 0 {
			meant = other
		}
		if !slices.Contains(stems, stem) {
			stems = append(stems, stem)
		}
	})
	if len(stems) != 1 {
		return ""
	}
	return meant
}

package synth

const (
	syllables  = "babebibobudadedidodukakekikokulalelilolumamemimomunaneninonurarerirorusasesisosutatetitotuvavevivovu"
	firstNames = 2500
)

func appendWord(dst []byte, n, length int) []byte {
	for ; length > 0 || n > 0; length, n = length-1, n/(len(syllables)/2) {
		dst = append(dst, syllables[n%(len(syllables)/2)*2:][:2]...)
	}
	return dst
}

func appendCapitalised(dst []byte, n, length int) []byte {
	start := len(dst)
	dst = appendWord(dst, n, length)
	dst[start] -= 'a' - 'A'
	return dst
}

// Name returns the name of entity i, which no other has: two words such as "Kodi Malesu". Many share each word.
func Name(i int) string {
	first, round := i%firstNames, i/firstNames
	name := append(appendCapitalised(make([]byte, 0, 24), first, 2), ' ')
	return string(appendCapitalised(name, round*40+first%97, 3))
}

// RelationName returns the name of a relation: English for a planted one, and otherwise such as "kodint_of".
func RelationName(r int) string {
	if r < len(plantedNames) {
		return plantedNames[r]
	}
	endings := [...]string{"nt", "nt_of", "nted_by", "nted_in"}
	return string(appendWord(make([]byte, 0, 24), r, 2)) + endings[r%len(endings)]
}
